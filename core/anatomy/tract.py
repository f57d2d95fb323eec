"""Walls of the vocal tract, the places of articulation on them, and the size of a constriction."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .key_points import Pose, get_channel_value
from .splines import compute_signed_distance, evaluate_spline
from .tables import AnatomyView, expand_control_points
from .tongue import evaluate_tongue_outline


@dataclass(frozen=True)
class PlaceOfArticulation:
    """The region of the palate between two z coordinates, in millimetres."""

    front: float
    back: float


PLACES = {
    "dental": PlaceOfArticulation(0, -6),
    "alveolar": PlaceOfArticulation(-7, -14),
    "postalveolar": PlaceOfArticulation(-15, -23),
    "palatal": PlaceOfArticulation(-26, -44),
    "velar": PlaceOfArticulation(-50, -66),
    "uvular": PlaceOfArticulation(-68, -78),
}


@lru_cache(maxsize=8)
def evaluate_palate(velum_opening: float = 0.0) -> np.ndarray:
    """Return the palate (point_count, 2) from the edge of the incisors to the uvula.

    `velum_opening` is 0 for a raised velum and 1 for a lowered one.
    """
    raised, lowered = (
        expand_control_points(AnatomyView.SIDE, [1.2, -0.1], "incisor_back", "hard_palate", velum)
        for velum in ("velum_shut", "velum_open")
    )
    return evaluate_spline(raised + velum_opening * (lowered - raised), closed=False)


def evaluate_pharyngeal_wall() -> np.ndarray:
    """Return the posterior pharyngeal wall (point_count, 2) from the uvula to the epiglottis."""
    return evaluate_spline(expand_control_points(AnatomyView.SIDE, "throat_wall"), closed=False)


def get_place_points(place: str, velum_opening: float = 0.0) -> np.ndarray:
    """Return the wall's points (point_count, 2) at `place`, a key of `PLACES` or "pharyngeal"."""
    if place == "pharyngeal":
        return evaluate_pharyngeal_wall()
    z = evaluate_palate()[:, 0]
    return evaluate_palate(velum_opening)[(z <= PLACES[place].front) & (z >= PLACES[place].back)]


def measure_constriction(pose: Pose, place: str) -> float:
    """Return the distance in mm from the tongue to `place` in one pose, negative on penetration."""
    wall_points = get_place_points(place, float(get_channel_value(pose, "velum")))
    return float(compute_signed_distance(wall_points, evaluate_tongue_outline(pose)).min())
