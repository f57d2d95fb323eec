import numpy as np
import pytest

from articulens.core.estimation.viterbi import (
    ArcTransitions,
    decode_phone_loop,
    find_best_path,
    run_length_encode,
)


def run_reference_viterbi(scores, transitions):
    totals, sources = scores[0], []
    for frame in scores[1:]:
        candidates = totals[:, None] + transitions
        sources.append(candidates.argmax(axis=0))
        totals = candidates.max(axis=0) + frame
    path = [totals.argmax()]
    for source in reversed(sources):
        path.append(source[path[-1]])
    return np.array(path[::-1])


def build_loop_transitions(phones, states, penalty):
    transitions = np.full((phones, states, phones, states), -np.inf)
    transitions[:, -1, :, 0] = -penalty
    for phone, state in np.ndindex(phones, states):
        transitions[phone, state, phone, state : state + 2] = 0
    return transitions.reshape(phones * states, -1)


@pytest.mark.parametrize("states", [1, 3])
@pytest.mark.parametrize("frames", [1, 2, 220, 221, 1000])
def test_batched_sections_find_the_path_of_the_reference_algorithm(frames, states):
    scores = np.random.default_rng(frames).normal(0, 2, (frames, 7, states)).astype(np.float32)
    expected = run_reference_viterbi(
        scores.reshape(frames, -1), build_loop_transitions(7, states, 2.5)
    )
    assert np.array_equal(decode_phone_loop(scores, 2.5), expected // states)


def test_runs_tile_the_path():
    assert run_length_encode(np.array([0, 0, 4, 1, 1])) == [(0, 0, 2), (4, 2, 3), (1, 3, 5)]


@pytest.mark.parametrize("frames", [1, 50, 700])
def test_a_graph_of_arcs_finds_the_path_of_the_reference_algorithm(frames):
    rng = np.random.default_rng(frames)
    allowed = (rng.random((30, 30)) < np.linspace(0, 0.7, 30)) | np.eye(30, dtype=bool)
    transitions = np.where(allowed, -3 * rng.random((30, 30)), -np.inf)
    scores = rng.normal(0, 2, (frames, 30)).astype(np.float32)
    graph = ArcTransitions(np.argwhere(allowed), transitions[allowed])
    assert np.array_equal(find_best_path(scores, graph), run_reference_viterbi(scores, transitions))
