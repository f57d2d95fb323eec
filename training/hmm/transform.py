"""The feature transform: linear discriminant analysis (LDA), then a semi-tied covariance fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from .segments import STATES_PER_UNIT, AlignedSegments

_OUTPUT_FEATURE_COUNT = 39
_SEMI_TIED_ITERATIONS = 20
_RIDGE = 1e-3


def fit_feature_transform(corpora: Sequence[AlignedSegments]) -> np.ndarray:
    """Return a matrix (feature_count, 39) that gives unit variance within an average state."""
    lda = _fit_lda(corpora)
    return lda @ _fit_semi_tied(
        [replace(corpus, features=corpus.features @ lda) for corpus in corpora]
    )


def _fit_lda(corpora: Sequence[AlignedSegments]) -> np.ndarray:
    """Return Fisher's discriminants. A class is a unit's state with the neighbour on that side."""
    total = between_class = mean = np.zeros(1)
    frame_count = sum(len(segments.features) for segments in corpora)
    for segments in corpora:
        unit_pairs = segments.contexts * len(segments.symbols) + segments.contexts[:, [1]]
        classes = segments.expand_to_frames(
            STATES_PER_UNIT * unit_pairs + np.arange(STATES_PER_UNIT)
        )
        frames = np.arange(len(classes))
        membership = csr_array((np.ones(len(classes), np.float32), (classes, frames)))
        sums = (membership @ segments.features).astype(float)
        class_means = sums.T / np.maximum(np.bincount(classes), 1)
        between_class = between_class + class_means @ sums / frame_count
        total = total + segments.features.T @ segments.features / frame_count
        mean = mean + sums.sum(axis=0) / frame_count
    within_class = total - between_class + 1e-4 * np.eye(len(total))
    _, eigenvectors = eigh(between_class - np.outer(mean, mean), within_class)
    return eigenvectors[:, -_OUTPUT_FEATURE_COUNT:].astype(np.float32)


def _fit_semi_tied(corpora: Sequence[AlignedSegments]) -> np.ndarray:
    """Return the square transform after which diagonal covariances lose the least likelihood."""
    frame_counts, covariances = [], []
    for segments in corpora:
        states = segments.expand_to_frames(
            STATES_PER_UNIT * segments.contexts[:, [1]] + np.arange(STATES_PER_UNIT)
        )
        for state in np.unique(states):
            frames = segments.features[states == state]
            frame_counts.append(len(frames))
            covariances.append(np.cov(frames.T, bias=True))
    weights = np.array(frame_counts) / sum(frame_counts)
    mean_covariance = np.tensordot(weights, covariances, 1)
    covariances = np.array(covariances) + _RIDGE * np.diag(mean_covariance.diagonal() + _RIDGE)
    rows = np.eye(len(mean_covariance))
    for _, index in np.ndindex(_SEMI_TIED_ITERATIONS, len(rows)):
        variances = covariances @ rows[index] @ rows[index]
        scatter = np.tensordot(weights / variances, covariances, 1)
        row = np.linalg.solve(scatter, np.linalg.inv(rows)[:, index])
        rows[index] = row / np.sqrt(weights @ (covariances @ row @ row))
    return rows.T.astype(np.float32)
