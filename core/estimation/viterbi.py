"""Viterbi decoding with no lexicon.

A loop over frames is slow in Python, so overlapping sections of a recording are decoded together
as one batch. Competing paths merge within one or two phones, well inside the overlap.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

_SECTION_FRAMES = 160
_OVERLAP_FRAMES = 30
_SECTIONS_PER_BATCH = 64


class TransitionModel(Protocol):
    """The transitions between states.

    `totals`, (state_count, section_count), is the score of the best path into each state.
    """

    def forward_step(self, totals: np.ndarray, out: np.ndarray) -> None:
        """Write each state's best total over its incoming arcs to `out`."""
        ...

    def backtrack_step(self, totals: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Return the best predecessor of each of `states`, (section_count,)."""
        ...


def decode_phone_loop(scores: np.ndarray, penalty: float) -> np.ndarray:
    """Return each frame's phone, where any phone may follow any other at a cost of `penalty`.

    `scores` are log likelihoods, (frame_count, phone_count, state_count). A phone passes through
    its states in order, so it lasts at least `state_count` frames.
    """
    frame_count, phone_count, state_count = scores.shape
    state_scores = scores.transpose(0, 2, 1).reshape(frame_count, state_count * phone_count)
    return find_best_path(state_scores, _PhoneLoopTransitions(phone_count, penalty)) % phone_count


def run_length_encode(path: np.ndarray) -> list[tuple[int, int, int]]:
    """Return the value, start index and stop index of each run of equal values in `path`."""
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    stops = np.append(starts, len(path))[1:]
    return list(zip(path[starts].tolist(), starts.tolist(), stops.tolist(), strict=True))


def find_best_path(scores: np.ndarray, transitions: TransitionModel) -> np.ndarray:
    """Return each frame's state for the log likelihoods `scores`, (frame_count, state_count).

    The path may start and end in any state.
    """
    frame_count = len(scores)
    length = min(frame_count, _SECTION_FRAMES + 2 * _OVERLAP_FRAMES)
    path = np.empty(frame_count, np.intp)
    starts = np.array([*range(0, frame_count - length, _SECTION_FRAMES), frame_count - length])
    for batch in np.array_split(starts, -(-len(starts) // _SECTIONS_PER_BATCH)):
        sections = _decode_sections(scores, batch, length, transitions)
        for start, section in zip(batch, sections, strict=True):
            overlap = _OVERLAP_FRAMES if start else 0
            path[start + overlap : start + length] = section[overlap:]
    return path


def _decode_sections(
    scores: np.ndarray, starts: np.ndarray, length: int, transitions: TransitionModel
) -> np.ndarray:
    """Return the states, (section_count, length), of the sections that begin at `starts`."""
    # Storing the totals is faster than computing a back-pointer for every state.
    totals = np.empty((length, scores.shape[1], len(starts)), np.float32)
    totals[0] = scores[starts].T
    for frame in range(1, length):
        transitions.forward_step(totals[frame - 1], totals[frame])
        totals[frame] += scores[starts + frame].T
    states = [totals[-1].argmax(axis=0)]
    for previous_totals in totals[-2::-1]:
        states.append(transitions.backtrack_step(previous_totals, states[-1]))
    return np.stack(states[::-1], axis=1)


@dataclass(frozen=True)
class _PhoneLoopTransitions:
    """A phone loop whose states are ordered as every phone's first, then every second, etc."""

    phone_count: int
    penalty: float

    def forward_step(self, totals: np.ndarray, out: np.ndarray) -> None:
        count = self.phone_count
        np.maximum(totals[:count], totals[-count:].max(axis=0) - self.penalty, out=out[:count])
        np.maximum(totals[count:], totals[:-count], out=out[count:])

    def backtrack_step(self, totals: np.ndarray, states: np.ndarray) -> np.ndarray:
        count, sections = self.phone_count, np.arange(len(states))
        is_first_state = states < count
        best_final_states = len(totals) - count + totals[-count:].argmax(axis=0)
        sources = np.where(is_first_state, best_final_states, states - count)
        source_totals = totals[sources, sections] - self.penalty * is_first_state
        return np.where(source_totals > totals[states, sections], sources, states)


class ArcTransitions:
    """A general `TransitionModel`, in which every state needs at least one incoming arc.

    `arcs`, (arc_count, 2), has source and target states, and `weights` their log probabilities.
    """

    def __init__(self, arcs: np.ndarray, weights: np.ndarray) -> None:
        order = np.argsort(arcs[:, 1], kind="stable")
        fan_in = np.bincount(arcs[:, 1])
        # One row for each state, padded with copies of its last arc.
        columns = np.minimum(np.arange(fan_in.max()), fan_in[:, None] - 1)
        arc_indices = order[(np.cumsum(fan_in) - fan_in)[:, None] + columns]
        self._sources = arcs[arc_indices, 0].astype(np.intp)
        self._weights = weights[arc_indices].astype(np.float32)
        # Most states have few arcs, so grouping states by their fan-in avoids most of the padding.
        widths = 2 ** np.ceil(np.log2(fan_in)).astype(int)
        self._groups = [
            (
                np.flatnonzero(widths == width),
                self._sources[widths == width, :width].T.copy(),
                self._weights[widths == width, :width].T[..., None].copy(),
            )
            for width in np.unique(widths)
        ]

    def forward_step(self, totals: np.ndarray, out: np.ndarray) -> None:
        """Write each state's best total over its incoming arcs to `out`."""
        for states, sources, weights in self._groups:
            candidates = totals.take(sources, axis=0)
            candidates += weights
            out[states] = candidates.max(axis=0)

    def backtrack_step(self, totals: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Return the best predecessor of each of `states`, (section_count,)."""
        sections, sources = np.arange(len(states)), self._sources[states]
        candidates = totals[sources, sections[:, None]] + self._weights[states]
        return sources[sections, candidates.argmax(axis=1)]
