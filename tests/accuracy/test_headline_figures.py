"""The README's accuracy figures, recomputed on the model card's complete test sets."""

import pytest

from articulens.core.estimation.registry import load_estimator
from articulens.training.evaluation.ema_metrics import score_estimator
from articulens.training.evaluation.held_out import load_held_out_ema, load_held_out_speech
from articulens.training.evaluation.model_card import EstimatorScorer
from articulens.training.evaluation.phone_metrics import compute_closure_f1

# The tolerances allow for rounding, and for differences between decoders and processors.
CORRELATION_TOLERANCE = 0.005
F1_TOLERANCE = 0.01


def test_correlation_with_measured_movement_has_not_fallen(corpora_directory):
    scores = score_estimator(load_estimator(), load_held_out_ema(corpora_directory))
    by_speaker = scores.group_by_speaker()
    assert scores.r >= 0.601 - CORRELATION_TOLERANCE
    # The rules were tuned on the third speaker, JJW.
    assert (by_speaker["CXY"].r + by_speaker["DP"].r) / 2 >= 0.579 - CORRELATION_TOLERANCE


@pytest.mark.parametrize(
    ("corpus", "published_f1"),
    [("librispeech", 0.905), ("speechocean762", 0.842)],
    ids=["adults", "children and learners"],
)
def test_closure_f1_has_not_fallen(corpora_directory, corpus, published_f1):
    scorer = EstimatorScorer(
        load_estimator(), {corpus: load_held_out_speech(corpora_directory, corpus)}
    )
    assert compute_closure_f1(scorer.get_reference_pairs(corpus)) >= published_f1 - F1_TOLERANCE
