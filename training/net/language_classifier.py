"""Fitting of the language classifier to the trained network's phone probabilities."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ...core.estimation.net import CnnEstimator, compute_language_features, exponentiate_logits
from .batches import EXAMPLE_FRAMES, BatchSampler

_EXAMPLE_COUNT, _SEGMENTS_PER_EXAMPLE = 2000, 4
_CLASS_WEIGHTS = {"en": 1.0, "zh": 1.8}
"""The English data includes Mandarin-speaking learners, which biases toward English."""


def fit_language_weights(estimator: CnnEstimator, sampler: BatchSampler) -> np.ndarray:
    """Return weights (feature_count, language_count), fitted to segments as short as a word."""
    batch, network = sampler.sample_batch(_EXAMPLE_COUNT), estimator.network
    rows, labels = [], []
    examples = zip(batch.languages, batch.log_mel, batch.classes, strict=True)
    for language, log_mel, classes in examples:
        logits = network.compute_output("phones", network.compute_hidden(log_mel), EXAMPLE_FRAMES)
        probabilities = exponentiate_logits(logits)
        for frames in np.split(np.arange(EXAMPLE_FRAMES), _SEGMENTS_PER_EXAMPLE):
            if (classes[frames] != 0).mean() > 0.25:
                rows.append(compute_language_features(probabilities[frames], estimator.languages))
                labels.append(language)
    features = np.array(rows)
    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.1 * features.std(axis=0).mean()
    classifier = LogisticRegression(C=0.03, class_weight=_CLASS_WEIGHTS, max_iter=1000)  # pyright: ignore[reportArgumentType]
    classifier.fit((features - mean) / scale, labels)
    weights = classifier.coef_ / scale
    weights[:, -1] += classifier.intercept_ - weights @ mean
    # For two classes, scikit-learn gives only the second's logit relative to the first.
    return np.vstack([0 * weights, weights])[-len(set(labels)) :].T.astype(np.float32)
