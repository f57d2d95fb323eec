"""Conversion of a set of HMMs to the arrays that `HmmEstimator` decodes with."""

from itertools import product

import numpy as np

from .mixtures import StateMixture, stack_mixtures
from .models import CLOSURE_VISEME, HmmSet

_INSERTION_PENALTY = 10.0
"""Subtracted from the log probability for each decoded unit."""


def build_decoding_graph(models: HmmSet, closure_bonus: float = 0) -> dict[str, np.ndarray]:
    """Return a loop in which any unit may follow any other. `closure_bonus` favours p, b and m."""
    nodes, node_units, node_states = assign_nodes(models.tying)
    exit_probabilities = models.compute_exit_probabilities()[node_states]
    penalties = _INSERTION_PENALTY - closure_bonus * (models.visemes == CLOSURE_VISEME)
    arcs = {
        (node, node): np.log1p(-probability) for node, probability in enumerate(exit_probabilities)
    }
    for source, target in np.unique(nodes[..., [[0, 1], [1, 2]]].reshape(-1, 2), axis=0):
        arcs[source, target] = np.log(exit_probabilities[source])
    for unit, next_unit in product(range(len(nodes)), repeat=2):
        source, target = nodes[0, unit, next_unit, -1], nodes[unit, next_unit, 0, 0]
        arcs[source, target] = np.log(exit_probabilities[source]) - penalties[next_unit]
    return {
        "symbols": np.array(models.segments.symbols),
        "node_units": node_units.astype(np.int32),
        "node_states": node_states.astype(np.int32),
        "arcs": np.array(list(arcs), np.int32),
        "arc_weights": np.array(list(arcs.values()), np.float16),
        **export_mixtures(models.mixtures),
    }


def export_mixtures(mixtures: list[StateMixture]) -> dict[str, np.ndarray]:
    """Return the stacked parameters as float16, under their names in a model file."""
    arrays = zip(("log_weights", "means", "deviations"), stack_mixtures(mixtures), strict=True)
    return {name: array.astype(np.float16) for name, array in arrays}


def assign_nodes(tying: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the node of each triphone state, shaped like `tying`, and each node's unit and state.

    Two contexts share a first or last node only if they also share all middle states, so that
    every path through the graph is a valid sequence of triphones.
    """
    nodes, node_units, node_states = np.empty_like(tying, order="C"), [], []
    for unit in range(len(tying)):
        first, middle, last = tying[:, unit].transpose(2, 0, 1)
        signatures_and_shapes = (
            (np.column_stack([first[:, 0], middle]), (-1, 1)),
            (middle.reshape(-1, 1), middle.shape),
            (np.column_stack([last[0], middle.T]), (1, -1)),
        )
        for position, (signatures, shape) in enumerate(signatures_and_shapes):
            unique_signatures, indices = np.unique(signatures, axis=0, return_inverse=True)
            nodes[:, unit, :, position] = len(node_states) + indices.reshape(shape)
            node_units += [unit] * len(unique_signatures)
            node_states += unique_signatures[:, 0].tolist()
    return nodes, np.array(node_units), np.array(node_states)
