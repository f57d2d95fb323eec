import tracemalloc

import numpy as np
import pytest

from articulens.core.base.tasks import run_task
from articulens.core.features.dtw import find_warping_path
from articulens.core.features.smoothing import apply_low_pass


def compute_reference_cost(query, reference, step_penalty):
    totals = np.full((len(query) + 1, len(reference) + 1), np.inf)
    totals[0, 0] = 0
    for i, j in np.ndindex(len(query), len(reference)):
        best = min(totals[i, j], totals[i, j + 1] + step_penalty, totals[i + 1, j] + step_penalty)
        totals[i + 1, j + 1] = best + np.linalg.norm(query[i] - reference[j])
    return totals[-1, -1]


@pytest.mark.parametrize("lengths", [(1, 1), (1, 7), (7, 1), (12, 30), (25, 9)])
def test_the_path_costs_the_same_as_that_of_a_full_search(lengths):
    rng = np.random.default_rng(sum(lengths))
    query, reference = (rng.normal(size=(length, 3)) for length in lengths)
    path = run_task(find_warping_path(query, reference, 0.3))
    assert path[0].tolist() == [0, 0]
    assert (path[-1] + 1).tolist() == list(lengths)
    penalties = 0.3 * np.sum(np.diff(path, axis=0).sum(axis=1) == 1)
    cost = np.linalg.norm(query[path[:, 0]] - reference[path[:, 1]], axis=1).sum() + penalties
    assert cost == pytest.approx(compute_reference_cost(query, reference, 0.3))


def test_a_long_recording_is_aligned_in_little_memory():
    query = apply_low_pass(np.random.default_rng(0).normal(size=(4000, 6)), 6)
    frames = np.arange(5000)
    expected = (frames * 0.8 + 60 * np.sin(frames * np.pi / 500)).clip(0, 3999)
    tracemalloc.start()
    path = run_task(find_warping_path(query, query[expected.round().astype(int)], 0.05))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert abs(path[:, 0] - expected[path[:, 1]]).max() <= 2
    assert peak < 4000 * 5000 / 4
