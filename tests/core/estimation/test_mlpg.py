import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.estimation.mlpg import append_deltas, generate_mlpg_trajectory


@given(st.integers(1, 40), st.integers(0, 99), st.sampled_from([0.01, 1, 1000]))
def test_generation_equals_the_dense_least_squares_solution(frames, seed, delta_weight):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(frames, 2))
    precisions = rng.uniform(0.1, 10, (frames, 2)) * (1, delta_weight)
    window = np.vstack([np.eye(frames), (np.eye(frames, k=1) - np.eye(frames, k=-1))[1:-1] / 2])
    targets, weights = (np.append(array[:, 0], array[1:-1, 1]) for array in (means, precisions))
    expected = np.linalg.solve(window.T * weights @ window, window.T * weights @ targets)
    np.testing.assert_allclose(
        generate_mlpg_trajectory(means, precisions)[:, 0], expected, atol=1e-8
    )


def test_a_path_is_recovered_from_its_own_deltas():
    path = np.random.default_rng(0).normal(size=(50, 3))
    np.testing.assert_allclose(
        generate_mlpg_trajectory(append_deltas(path), np.ones((50, 6))), path
    )
