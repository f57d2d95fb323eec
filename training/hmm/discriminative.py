"""Large-margin discriminative training of the states' mixtures.

Each step decodes some speech with a margin added to the wrong units. It then moves the components
on the reference path toward their frames, and those on the decoded path away from them.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ...core.estimation.hmm import DiagonalMixtures, expand_quadratic
from ...core.estimation.viterbi import ArcTransitions, find_best_path
from ..adam import AdamOptimizer
from .decoding_graph import build_decoding_graph
from .mixtures import stack_mixtures, unstack_mixtures
from .models import CLOSURE_VISEME, HmmSet

_BATCH_SIZE, _SEQUENCE_FRAMES, _LEARNING_RATE = 8, 500, 0.007
_UNIT_MARGIN, _VISEME_MARGIN, _CLOSURE_MARGIN = 1, 1, 2
"""Additive margins in log likelihood per frame, for a wrong unit, viseme and lip closure."""


def train_discriminatively(models: HmmSet, epoch_count: float) -> HmmSet:
    """Return `models` with mixtures that are tuned against their own recognition errors."""
    features, frame_states = models.segments.features, models.get_frame_states()
    graph = build_decoding_graph(models)
    transitions = ArcTransitions(graph["arcs"], graph["arc_weights"])
    node_states = graph["node_states"]
    margins = _compute_margins(models.visemes)[:, graph["node_units"]]
    state_units = np.empty(len(models.mixtures), int)
    state_units[node_states] = graph["node_units"]
    log_weights, means, stds = stack_mixtures(models.mixtures)
    log_stds, rng = np.log(stds), np.random.default_rng(0)
    step_count = int(epoch_count * len(frame_states) / (_BATCH_SIZE * _SEQUENCE_FRAMES))
    optimizer = AdamOptimizer([log_weights, means, log_stds], _LEARNING_RATE, step_count)
    for starts in rng.integers(len(frame_states), size=(step_count, _BATCH_SIZE, 1)):
        frames = (starts + np.arange(_SEQUENCE_FRAMES)).ravel() % len(frame_states)
        mixtures = DiagonalMixtures(log_weights, means, np.exp(log_stds))
        reference = frame_states[frames]
        scores = mixtures.compute_log_likelihoods(features[frames]).take(node_states, axis=1)
        path = find_best_path(scores + margins[state_units[reference]], transitions)
        predicted = node_states[path]
        is_error = predicted != reference
        error_features = expand_quadratic(features[frames[is_error]])
        moments = _accumulate_moments(mixtures, error_features, predicted[is_error])
        moments = moments - _accumulate_moments(mixtures, error_features, reference[is_error])
        sums, square_sums, counts = np.split(moments, [means.shape[2], -1], axis=2)
        scatter = square_sums - 2 * means * sums + counts * means**2
        precisions = np.exp(-2 * log_stds)
        optimizer.apply_gradients(
            [counts[..., 0], (sums - counts * means) * precisions, scatter * precisions - counts]
        )
    return replace(models, mixtures=unstack_mixtures(log_weights, means, np.exp(log_stds)))


def _compute_margins(visemes: np.ndarray) -> np.ndarray:
    """Return the margin for each pair of units, indexed by (reference, predicted)."""
    classes_and_margins = (
        (np.arange(len(visemes)), _UNIT_MARGIN),
        (visemes, _VISEME_MARGIN),
        (visemes == CLOSURE_VISEME, _CLOSURE_MARGIN),
    )
    terms = [margin * (classes[:, None] != classes) for classes, margin in classes_and_margins]
    return np.sum(terms, 0, np.float32)


def _accumulate_moments(
    mixtures: DiagonalMixtures, quadratic_features: np.ndarray, states: np.ndarray
) -> np.ndarray:
    """Sum frames by their state's best component, to (state_count, component_count, width)."""
    factors = np.ascontiguousarray(mixtures.factors.T)
    state_count, component_count, _ = factors.shape
    best_components = np.einsum("ntp,np->nt", factors[states], quadratic_features).argmax(axis=1)
    rows, columns = states * component_count + best_components, np.arange(len(states))
    assignment = csr_array(
        (np.ones(len(rows), np.float32), (rows, columns)),
        (state_count * component_count, len(rows)),
    )
    return (assignment @ quadratic_features).reshape(factors.shape)
