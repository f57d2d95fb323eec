"""Viterbi training of one language's monophone, triphone and viseme HMMs within aligned phones."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.estimation.hmm import PAUSE
from ...core.phonetics.inventory import find_phone
from .mixtures import StateMixture
from .segments import STATES_PER_UNIT, AlignedSegments
from .tying import create_monophone_tying, fit_triphone_tying

CLOSURE_VISEME = find_phone("m").viseme

_PHONE_COMPONENT_COUNT = 8
_VISEME_COMPONENT_COUNT = 16


@dataclass(frozen=True, eq=False)
class HmmSet:
    """The HMMs of one set of units, with their training data."""

    segments: AlignedSegments
    visemes: np.ndarray
    """The viseme of each unit, shape (unit_count,)."""
    tying: np.ndarray
    """(previous unit, unit, next unit, position) -> state"""
    mixtures: list[StateMixture]
    """One for each state."""

    def get_segment_states(self) -> np.ndarray:
        """Return the tied states of each segment, shape (segment_count, 3)."""
        return self.tying[tuple(self.segments.contexts.T)]

    def get_frame_states(self) -> np.ndarray:
        """Return the tied state of each training frame, shape (frame_count,)."""
        return self.segments.expand_to_frames(self.get_segment_states())

    def compute_exit_probabilities(self) -> np.ndarray:
        """Return the probability of leaving each state after a frame, shape (state_count,)."""
        states = self.get_segment_states().ravel()
        visit_counts = np.bincount(states, minlength=len(self.mixtures))
        frame_counts = np.bincount(states, self.segments.durations.ravel(), len(self.mixtures))
        return (visit_counts + 1) / (frame_counts + 2)


def fit_monophones(segments: AlignedSegments, language: str) -> HmmSet:
    """Fit a context-independent HMM to each phone."""
    visemes = [PAUSE, *(find_phone(symbol, language).viseme for symbol in segments.symbols[1:])]
    models = _initialize_models(segments, np.array(visemes), create_monophone_tying(len(visemes)))
    for component_count in (1, 4, _PHONE_COMPONENT_COUNT):
        models = _grow_mixtures(_realign_states(models), component_count)
    return models


def fit_triphones(monophones: HmmSet, language: str) -> HmmSet:
    """Fit context-dependent HMMs with tied states, starting from the monophones' alignment."""
    segments = monophones.segments
    models = _initialize_models(
        segments, monophones.visemes, fit_triphone_tying(segments, language)
    )
    for component_count in (4, _PHONE_COMPONENT_COUNT):
        models = _grow_mixtures(_realign_states(models), component_count)
    return models


def fit_visemes(monophones: HmmSet) -> HmmSet:
    """Fit an HMM to each viseme. Each state starts with one component for each of its phones."""
    phones = monophones.segments
    visemes = phones.rename_units(
        dict(zip(phones.symbols, monophones.visemes.tolist(), strict=True))
    )
    frame_phones = phones.expand_to_frames(phones.contexts[:, [1] * STATES_PER_UNIT])
    tying = create_monophone_tying(len(visemes.symbols))
    models = _initialize_models(visemes, np.array(visemes.symbols), tying, frame_phones)
    models = _realign_states(_grow_mixtures(models, _VISEME_COMPONENT_COUNT))
    return _grow_mixtures(models, _VISEME_COMPONENT_COUNT)


def _initialize_models(
    segments: AlignedSegments,
    visemes: np.ndarray,
    tying: np.ndarray,
    frame_groups: np.ndarray | None = None,
) -> HmmSet:
    """Give each state a component for each of `frame_groups`, (frame_count,), among its frames."""
    if frame_groups is None:
        frame_groups = np.zeros(len(segments.features))
    models = HmmSet(segments, visemes, tying, [])
    for frames in _group_indices_by_state(models.get_frame_states()):
        membership = (frame_groups[frames] == np.unique(frame_groups[frames])[:, None]).astype("f4")
        mixture = StateMixture.from_responsibilities(segments.features[frames], membership)
        models.mixtures.append(mixture)
    return models


def _grow_mixtures(models: HmmSet, component_count: int) -> HmmSet:
    state_frames = _group_indices_by_state(models.get_frame_states())
    mixtures = [
        mixture.grow_components(models.segments.features[frames], component_count)
        for mixture, frames in zip(models.mixtures, state_frames, strict=True)
    ]
    return replace(models, mixtures=mixtures)


def _realign_states(models: HmmSet) -> HmmSet:
    segments = models.segments
    states = np.repeat(models.get_segment_states(), segments.durations.sum(axis=1), axis=0).ravel()
    scores = np.empty(len(states))
    for mixture, indices in zip(models.mixtures, _group_indices_by_state(states), strict=True):
        frames = segments.features[indices // STATES_PER_UNIT]
        scores[indices] = mixture.score_components(frames).max(axis=0)
    return replace(models, segments=segments.realign_states(scores.reshape(-1, STATES_PER_UNIT)))


def _group_indices_by_state(states: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(states.astype(np.uint16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(states))[:-1])
