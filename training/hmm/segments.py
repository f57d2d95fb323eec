"""One language's training frames, segmented into units and their three HMM states."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...core.base.track import Label
from ...core.estimation.hmm import PAUSE
from ..corpora.alignments import MIN_TRAINING_CONFIDENCE, get_label_frames

STATES_PER_UNIT = 3
_MAX_PAUSE_FRAMES = 40


@dataclass(frozen=True, eq=False)
class AlignedSegments:
    """A sequence of segments, each of which is one spoken unit: a phone, a viseme or a pause."""

    symbols: tuple[str, ...]
    """The symbol of each unit. Unit 0 is the pause."""
    contexts: np.ndarray
    """The previous unit, the unit and the next unit, shape (segment_count, 3)."""
    durations: np.ndarray
    """The frames in each state, shape (segment_count, STATES_PER_UNIT)."""
    features: np.ndarray
    """The concatenated frames of all segments, shape (frame_count, feature_count)."""

    @classmethod
    def from_utterances(cls, utterances: Iterable[tuple[np.ndarray, Sequence[Label]]]) -> Self:
        """Segment pairs of features and phones, dividing each segment evenly among its states."""
        units, contexts, segment_features = {PAUSE: 0}, [], []
        for features, phones in utterances:
            segments = _split_by_phone(features, phones)
            sequence = [0, *(units.setdefault(symbol, len(units)) for symbol, _ in segments), 0]
            for index, (_, frames) in enumerate(segments):
                if len(frames) >= STATES_PER_UNIT:
                    contexts.append(sequence[index : index + 3])
                    segment_features.append(frames)
        lengths = np.array([len(frames) for frames in segment_features])
        durations = (lengths[:, None] + [0, 2, 1]) // STATES_PER_UNIT
        result = cls(tuple(units), np.array(contexts), durations, np.vstack(segment_features))
        observed = {result.symbols[unit] for unit in np.unique(result.contexts[:, 1])}
        return result.rename_units({unit: unit if unit in observed else PAUSE for unit in units})

    def rename_units(self, new_symbols: Mapping[str, str]) -> Self:
        """Return a copy with `new_symbols`, merging the units that get the same symbol."""
        symbols = tuple(sorted(set(new_symbols.values())))
        new_units = np.array([symbols.index(new_symbols[symbol]) for symbol in self.symbols])
        return replace(self, symbols=symbols, contexts=new_units[self.contexts])

    def expand_to_frames(self, values: np.ndarray) -> np.ndarray:
        """Repeat `values`, (segment_count, STATES_PER_UNIT), to shape (frame_count,)."""
        return np.repeat(values.ravel(), self.durations.ravel())

    def realign_states(self, scores: np.ndarray) -> Self:
        """Return a copy with the best durations for log likelihoods `scores`, (frame_count, 3)."""
        lengths = self.durations.sum(axis=1)
        starts = np.cumsum(lengths) - lengths
        durations = np.empty_like(self.durations)
        for length in np.unique(lengths):
            mask = lengths == length
            totals = scores[starts[mask, None] + np.arange(length)].cumsum(axis=1)
            # These are the gains from ending the first and the second state after each frame.
            first_gains = totals[:, :-2, 0] - totals[:, :-2, 1]
            second_gains = totals[:, 1:-1, 1] - totals[:, 1:-1, 2]
            second_end = (np.maximum.accumulate(first_gains, axis=1) + second_gains).argmax(axis=1)
            is_allowed = np.arange(length - 2) <= second_end[:, None]
            first_end = np.where(is_allowed, first_gains, -np.inf).argmax(axis=1)
            boundaries = np.column_stack([first_end + 1, second_end + 2])
            durations[mask] = np.diff(boundaries, prepend=0, append=length)
        return replace(self, durations=durations)


def _split_by_phone(features: np.ndarray, phones: Sequence[Label]) -> list[tuple[str, np.ndarray]]:
    segments, previous_stop = [], 0
    for phone in phones:
        span = get_label_frames(phone)
        if span.start > previous_stop:
            segments.append((PAUSE, _subsample_pause(features[previous_stop : span.start])))
        # A low-confidence phone contributes no frames, but remains its neighbours' context.
        is_trusted = phone.confidence >= MIN_TRAINING_CONFIDENCE
        segments.append((phone.text, features[span] if is_trusted else features[:0]))
        previous_stop = span.stop
    return [*segments, (PAUSE, _subsample_pause(features[previous_stop:]))]


def _subsample_pause(frames: np.ndarray) -> np.ndarray:
    """Keep both ends and a sample of the middle, so that pauses do not outweigh speech."""
    if len(frames) <= _MAX_PAUSE_FRAMES:
        return frames
    edge_count = _MAX_PAUSE_FRAMES // 4
    middle = np.linspace(edge_count, len(frames) - edge_count - 1, 2 * edge_count).astype(int)
    return np.vstack([frames[:edge_count], frames[middle], frames[-edge_count:]])
