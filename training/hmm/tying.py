"""State tying of triphones by phonetic decision trees.

A tying is an array of state indices with the axes (previous unit, unit, next unit, position).
A first state may depend on the previous unit, a last state on the next unit, and a middle state on
both, so the decoder can enforce every context with a few thousand nodes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from ...core.phonetics.inventory import find_phone
from .segments import STATES_PER_UNIT, AlignedSegments

_MIN_LEAF_FRAMES = 800
_MIN_LOG_LIKELIHOOD_GAIN = 1500
_PREVIOUS, _NEXT = 0, 1
_CONTEXT_SIDES_BY_POSITION = ((_PREVIOUS,), (_PREVIOUS, _NEXT), (_NEXT,))


def create_monophone_tying(unit_count: int) -> np.ndarray:
    """Return a tying in which no state depends on the context."""
    states = np.arange(unit_count * STATES_PER_UNIT).reshape(1, unit_count, 1, STATES_PER_UNIT)
    return np.broadcast_to(states, (unit_count, unit_count, unit_count, STATES_PER_UNIT))


def fit_triphone_tying(segments: AlignedSegments, language: str) -> np.ndarray:
    """Return a tying with one decision tree for each unit and state position."""
    unit_count = len(segments.symbols)
    questions = _create_questions(segments.symbols, language)
    starts = (np.cumsum(segments.durations) - segments.durations.ravel()).astype(np.intp)
    sums = [np.add.reduceat(segments.features**power, starts) for power in (1, 2)]
    moments = np.column_stack([segments.durations.ravel(), *sums])
    moments = moments.reshape(len(segments.contexts), STATES_PER_UNIT, -1)
    tying = np.empty((unit_count, unit_count, unit_count, STATES_PER_UNIT), np.int32)
    state_indices = count()
    for unit, position in np.ndindex(unit_count, STATES_PER_UNIT):
        mask = segments.contexts[:, 1] == unit
        previous_units, _, next_units = segments.contexts[mask].T
        context_moments = np.zeros((unit_count, unit_count, moments.shape[2]))
        np.add.at(context_moments, (previous_units, next_units), moments[mask, position])
        tree = _DecisionTree(context_moments, questions, _CONTEXT_SIDES_BY_POSITION[position])
        for leaf in tree.iterate_leaves(np.ones((unit_count, unit_count), bool)):
            tying[:, unit, :, position][leaf] = next(state_indices)
    return tying


@dataclass(frozen=True, eq=False)
class _DecisionTree:
    moments: np.ndarray
    """The frame count, sums and sums of squares for each (previous unit, next unit)."""
    questions: np.ndarray
    sides: tuple[int, ...]

    def iterate_leaves(self, context_mask: np.ndarray) -> Iterator[np.ndarray]:
        """Split `context_mask` recursively by the best question, while the gain is sufficient."""
        moments = self.moments * context_mask[..., None]
        parent = moments.sum(axis=(0, 1))
        yes = np.stack([self.questions @ moments.sum(axis=1 - side) for side in self.sides])
        no = parent - yes
        gains = _compute_log_likelihood(yes) + _compute_log_likelihood(no)
        gains -= _compute_log_likelihood(parent)
        gains[np.minimum(yes[..., 0], no[..., 0]) < _MIN_LEAF_FRAMES] = 0
        if gains.max() < _MIN_LOG_LIKELIHOOD_GAIN:
            yield context_mask
            return
        side, question = np.unravel_index(gains.argmax(), gains.shape)
        answers = np.expand_dims(self.questions[question], 1 - self.sides[side])
        yield from self.iterate_leaves(context_mask & answers)
        yield from self.iterate_leaves(context_mask & ~answers)


def _compute_log_likelihood(moments: np.ndarray) -> np.ndarray:
    """Return the log likelihood of frames under their own Gaussian, up to a constant per frame."""
    means, squares = np.split(moments[..., 1:] / np.maximum(moments[..., :1], 1), 2, axis=-1)
    return -moments[..., 0] * np.log(np.maximum(squares - means**2, 1e-6)).sum(axis=-1) / 2


def _create_questions(symbols: tuple[str, ...], language: str) -> np.ndarray:
    """Return masks (question_count, unit_count) of phonetic classes, with and without pause."""
    phones = [find_phone(symbol, language) for symbol in symbols[1:]]
    attributes = np.array(
        [
            (p.symbol, p.place, p.manner, p.viseme, f"{p.voiced}", f"{p.voiced} {p.manner}")
            for p in phones
        ]
    )
    classes = np.vstack([values == np.unique(values)[:, None] for values in attributes.T])
    questions = [np.insert(classes, 0, has_pause, axis=1) for has_pause in (False, True)]
    return np.unique(np.vstack([*questions, np.arange(len(symbols)) == 0]), axis=0)
