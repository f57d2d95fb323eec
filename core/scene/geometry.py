"""The anatomy's parts as the geometry of a scene description."""

from functools import cache

import numpy as np

from ..anatomy.airflow import AIRFLOW_PATHS, compute_airflow_morph_targets
from ..anatomy.parts import PARTS
from .description import PartGeometry

COLLIDER_NAMES = tuple(name for name, part in PARTS.items() if part.is_collider)

MAX_MORPH_WEIGHT = 40
"""Weights are clipped to this absolute value, which only impossible poses reach."""
PARTICLE_COUNT = 17
"""Copies of an airflow arrow on its path."""
PARTICLES_PER_SECOND = 5.0
"""The rate at which the copies pass a point of the path."""


@cache
def get_part_geometry(name: str) -> PartGeometry:
    """Return the geometry of the part `name` of `PARTS`."""
    part, particle_path = PARTS[name], None
    if (path := AIRFLOW_PATHS.get(name)) is not None:
        particle_path = PartGeometry((path,), compute_airflow_morph_targets(path), is_closed=False)
    return PartGeometry(
        control_points=part.outlines,
        morph_targets=part.compute_morph_targets(np.vstack(part.outlines)),
        is_closed=part.filled,
        resolution=part.resolution,
        colliders=COLLIDER_NAMES if part.has_collision else (),
        particle_path=particle_path,
    )
