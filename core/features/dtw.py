"""Dynamic time warping, in memory that is linear in the length of the sequences."""

from collections.abc import Callable

import numpy as np

from ..base.tasks import Progress, Task

_MAX_FULL_SEARCH_FRAMES = 600
"""Longer sequences are searched only in a band around the path of downsampled copies."""
_DOWNSAMPLING_FACTOR = 4
_BAND_RADIUS_FRAMES = 24
_ROWS_PER_STEP = 2000


def find_warping_path(
    query: np.ndarray, reference: np.ndarray, step_penalty: float
) -> Task[np.ndarray]:
    """Return the index pairs, (pair_count, 2), with the least total Euclidean distance.

    `query` is (m, feature_count) and `reference` is (n, feature_count). The path runs from both
    starts to both ends, and a step in only one sequence costs `step_penalty`.
    """
    rows = np.arange(len(query))
    if min(len(query), len(reference)) <= _MAX_FULL_SEARCH_FRAMES:
        starts, stops = np.zeros_like(rows), np.full_like(rows, len(reference))
    else:
        coarse_task = find_warping_path(
            _downsample_sequence(query), _downsample_sequence(reference), step_penalty
        )
        coarse_rows, coarse_columns = _DOWNSAMPLING_FACTOR * (yield from coarse_task).T
        radius = _BAND_RADIUS_FRAMES
        starts = coarse_columns[np.searchsorted(coarse_rows, rows - radius)] - radius
        stops = coarse_columns[np.searchsorted(coarse_rows, rows + radius, "right") - 1] + radius

    def compute_distances(row: int, start: int, stop: int) -> np.ndarray:
        difference = reference[start:stop] - query[row]
        return np.sqrt(np.einsum("nf,nf->n", difference, difference))

    starts, stops = starts.clip(0), stops.clip(0, len(reference))
    return (yield from _search_band(compute_distances, starts, stops, step_penalty))


def _downsample_sequence(sequence: np.ndarray) -> np.ndarray:
    starts = np.arange(0, len(sequence), _DOWNSAMPLING_FACTOR)
    return np.add.reduceat(sequence, starts) / _DOWNSAMPLING_FACTOR


def _search_band(
    compute_distances: Callable[[int, int, int], np.ndarray],
    starts: np.ndarray,
    stops: np.ndarray,
    step_penalty: float,
) -> Task[np.ndarray]:
    """Return the cheapest path in which row i uses the columns `starts[i]` up to `stops[i]`."""
    # Back-pointers: whether a cell is entered horizontally, and otherwise whether diagonally.
    is_horizontal, is_diagonal = [], []
    totals, previous_start = np.zeros(1), -1
    for row, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
        previous_row = np.full(stop - start + 1, np.inf)
        overlap = totals[max(0, start - 1 - previous_start) :]
        offset = max(0, previous_start - start + 1)
        previous_row[offset : offset + len(overlap)] = overlap
        diagonal, vertical = previous_row[:-1], previous_row[1:] + step_penalty
        costs = compute_distances(row, start, stop).astype(float)
        # A running minimum resolves all the horizontal steps of a row at once.
        cumulative_costs = np.cumsum(costs + step_penalty)
        entry_costs = np.minimum(diagonal, vertical) + costs - cumulative_costs
        min_entry_costs = np.minimum.accumulate(entry_costs)
        is_horizontal.append(min_entry_costs < entry_costs)
        is_diagonal.append(diagonal <= vertical)
        totals, previous_start = min_entry_costs + cumulative_costs, start
        if row % _ROWS_PER_STEP == 0:
            yield Progress("Aligning", row / len(starts))

    path, row, column = [], len(starts) - 1, int(stops[-1]) - 1
    while row >= 0:
        path.append((row, column))
        cell = column - starts[row]
        if is_horizontal[row][cell]:
            column -= 1
        else:
            row, column = row - 1, column - int(is_diagonal[row][cell])
    return np.array(path[::-1])
