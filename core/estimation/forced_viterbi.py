"""Forced alignment by the Viterbi algorithm, in a band of states that follows the best one.

Time and memory are linear in the frame count, and independent of the length of the text.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.tasks import Progress, Task
from .viterbi import run_length_encode

STATES_PER_PHONE = 3
"""A phone passes through this many states, so it lasts at least as many frames."""

PAUSE = ""
_MAX_PRONUNCIATION_COUNT = 4
_BAND_STATE_COUNT = 600
_FRAMES_PER_STEP = 50

Pronunciations = Sequence[Sequence[str]]


@dataclass(frozen=True)
class AlignedPhone:
    """A phone of the word with index `word`, or the `PAUSE` before that word.

    It lasts from frame `first` up to frame `stop`.
    """

    symbol: str
    word: int
    first: int
    stop: int


def find_forced_path(
    scores: np.ndarray, columns: Mapping[str, int], words: Sequence[Pronunciations]
) -> Task[list[AlignedPhone] | None]:
    """Return the most likely timing of `words`, or None if the frames end before the words.

    `scores` are log likelihoods, (frame_count, phone_count, STATES_PER_PHONE), and `columns` maps
    each symbol to its index on the second axis.
    """
    phones, predecessors, final_states = _build_state_graph(words)
    state_count = len(predecessors)
    phone_indices, substates = np.divmod(np.arange(state_count), STATES_PER_PHONE)
    state_columns = np.array([columns[symbol] for symbol, _ in phones])[phone_indices]
    width = min(_BAND_STATE_COUNT, state_count)
    totals = np.full(state_count + 1, -np.inf)
    totals[0] = 0
    band_start, rows = 0, np.arange(width)
    history, back_pointers = list[tuple[int, bytes]](), np.empty((_FRAMES_PER_STEP, width), np.int8)
    for start in range(0, len(scores), _FRAMES_PER_STEP):
        best_state = band_start + int(totals[band_start : band_start + width].argmax())
        previous_start = band_start
        band_start = min(max(band_start, best_state - width // 3), state_count - width)
        totals[previous_start:band_start] = -np.inf
        band = slice(band_start, band_start + width)
        step_scores = scores[start : start + _FRAMES_PER_STEP]
        arcs = predecessors[band]
        for frame, emissions in enumerate(step_scores[:, state_columns[band], substates[band]]):
            candidates = totals.take(arcs)
            back_pointers[frame] = best_arcs = candidates.argmax(axis=1)
            totals[band] = candidates[rows, best_arcs] + emissions
        # Uncompressed, the back-pointers of an hour take as much memory as its samples.
        history.append((band_start, zlib.compress(back_pointers[: len(step_scores)].tobytes(), 1)))
        yield Progress("Aligning", start / len(scores))

    state = max(final_states, key=lambda final_state: totals[final_state])
    if totals[state] == -np.inf:
        return None
    reversed_path = []
    for band_start, compressed in reversed(history):
        for row in np.frombuffer(zlib.decompress(compressed), np.int8).reshape(-1, width)[::-1]:
            reversed_path.append(state)
            state = predecessors[state, row[state - band_start]]
    runs = run_length_encode(phone_indices[reversed_path[::-1]])
    return [AlignedPhone(*phones[index], start, stop) for index, start, stop in runs]


def _build_state_graph(
    words: Sequence[Pronunciations],
) -> tuple[list[tuple[str, int]], np.ndarray, list[int]]:
    """Return each phone with its word's index, each state's predecessors, and the final states.

    A pause may come between any two words. Rows are padded with state -1, which is unreachable.
    """
    phones: list[tuple[str, int]] = []
    predecessors: list[list[int]] = []

    def append_phones(symbols: Sequence[str], word_index: int, previous_states: list[int]) -> int:
        for symbol in symbols:
            phones.append((symbol, word_index))
            for _ in range(STATES_PER_PHONE):
                predecessors.append([len(predecessors), *previous_states])
                previous_states = [len(predecessors) - 1]
        return previous_states[0]

    final_states = [0, append_phones([PAUSE], 0, [])]
    for word_index, pronunciations in enumerate(words):
        final_states = [
            append_phones(symbols, word_index, final_states)
            for symbols in pronunciations[:_MAX_PRONUNCIATION_COUNT]
        ]
        final_states.append(append_phones([PAUSE], word_index + 1, list(final_states)))
    width = max(map(len, predecessors))
    return phones, np.array([row + [-1] * (width - len(row)) for row in predecessors]), final_states
