from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm

from articulens.core.base.track import Label
from articulens.core.estimation.hmm import DiagonalMixtures, load_hmm_estimator
from articulens.core.phonetics.inventory import find_phone
from articulens.training.hmm.decoding_graph import assign_nodes
from articulens.training.hmm.discriminative import train_discriminatively
from articulens.training.hmm.fit import fit_hmm
from articulens.training.hmm.mixtures import StateMixture, stack_mixtures
from articulens.training.hmm.models import HmmSet
from articulens.training.hmm.segments import AlignedSegments
from articulens.training.hmm.tying import create_monophone_tying, fit_triphone_tying

FORMANTS = {"m": (250, 1000), "b": (400, 700), "ɑ": (750, 1200), "i": (300, 2400)}


def synthesize_phones(symbols, rng):
    """Return samples and labels, where each phone is a pulse train with two formants."""
    time, harmonics = np.arange(2400) / 16000, np.arange(1, 30)[:, None] * 125
    parts = [
        sum(np.exp(-(((harmonics - f) / 150) ** 2)) for f in FORMANTS[symbol]).T
        @ np.sin(2 * np.pi * harmonics * time)
        for symbol in symbols
    ]
    samples = np.pad(np.concatenate(parts, axis=None) / 10, 4800)
    phones = [Label(s, 0.3 + 0.15 * index, 0.45 + 0.15 * index) for index, s in enumerate(symbols)]
    return (samples + rng.normal(0, 0.002, len(samples))).astype(np.float32), phones


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    return fit_hmm(
        {"en": [synthesize_phones(rng.permutation(list(FORMANTS)), rng) for _ in range(60)]}
    )


@pytest.mark.parametrize("units", ["triphones", "monophones", "visemes"])
def test_each_set_of_models_recognizes_an_unseen_phone_sequence(model, units):
    samples, phones = synthesize_phones("mɑbiɑ", np.random.default_rng(1))
    predicted, language = load_hmm_estimator(model, units).recognize(samples, None)
    reference = [find_phone(p.text).viseme if units == "visemes" else p.text for p in phones]
    assert ([label.text for label in predicted], language) == (reference, "en")
    np.testing.assert_allclose([p.start for p in predicted], [p.start for p in phones], atol=0.03)


def test_the_matrix_product_gives_the_density_of_the_best_component():
    rng = np.random.default_rng(0)
    weights, means, deviations = (
        rng.uniform(0.5, 2, (5, 3)),
        *rng.uniform(0.5, 2, (2, 5, 3, 4)),
    )
    frames = rng.normal(size=(300, 4)).astype(np.float32)
    expected = np.log(weights) + norm.logpdf(frames[:, None, None], means, deviations).sum(axis=3)
    scores = DiagonalMixtures(np.log(weights), means, deviations).compute_log_likelihoods(frames)
    np.testing.assert_allclose(scores - 2 * np.log(2 * np.pi), expected.max(axis=2), atol=1e-3)


def test_realigning_finds_the_best_of_all_paths_through_a_phone():
    scores = np.random.default_rng(0).normal(size=(9, 3))
    segments = AlignedSegments(("", "m"), np.array([[0, 1, 0]]), np.array([[3, 3, 3]]), scores)
    paths = [np.diff([0, *cuts, 9]) for cuts in combinations(range(1, 9), 2)]
    best = max(paths, key=lambda path: scores[np.arange(9), np.repeat(range(3), path)].sum())
    assert segments.realign_states(scores).durations.tolist() == [best.tolist()]


def test_triphones_split_only_where_the_context_changes_the_features():
    rng = np.random.default_rng(0)
    contexts = rng.integers(4, size=(12_000, 3))
    features = rng.normal(size=(12_000, 3, 2, 4))
    features[(contexts[:, 0] == 1) & (contexts[:, 1] == 2), 0] += 3
    durations = np.full((12_000, 3), 2)
    segments = AlignedSegments(("", "m", "ɑ", "i"), contexts, durations, features.reshape(-1, 4))
    tying = fit_triphone_tying(segments, "en")
    assert tying.max() + 1 == 4 * 3 + 1
    assert tying[1, 2, 0, 0] != tying[3, 2, 0, 0] == tying[0, 2, 1, 0]
    nodes, _, states = assign_nodes(tying)
    assert np.array_equal(states[nodes], tying)


def test_discrimination_moves_a_misplaced_boundary_between_two_phones():
    units = 1 + np.arange(30_000) % 2
    reference, contexts = units.repeat(12), np.column_stack([3 - units, units, 3 - units])
    features = np.random.default_rng(0).normal(2 * reference, 0.5)[:, None].astype(np.float32)
    segments = AlignedSegments(("", "m", "n"), contexts, np.full((len(units), 3), 4), features)
    means = np.repeat([99, 3, 5], 3)
    mixtures = [StateMixture(np.ones(1), np.array([[mean]]), np.ones((1, 1))) for mean in means]
    models = HmmSet(segments, np.array(["", "closed", "tip"]), create_monophone_tying(3), mixtures)

    def compute_accuracy(models):
        scores = DiagonalMixtures(*stack_mixtures(models.mixtures)).compute_log_likelihoods(
            features[:6000]
        )
        return np.mean(scores.argmax(axis=1) // 3 == reference[:6000])

    assert compute_accuracy(models) < 0.8
    assert compute_accuracy(train_discriminatively(models, epoch_count=3)) > 0.93
