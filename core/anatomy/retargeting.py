"""Retargeting, which preserves the tongue's contacts after it or the palate has been reshaped."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .key_points import (
    SIDE_ORIGINS_MM,
    TONGUE_UNIT_MM,
    TONGUE_Y_AXIS,
    compute_side_key_points,
    rotate_90_degrees,
)
from .morph_weights import MorphTargets
from .parts import PARTS
from .tongue import TONGUE_REGIONS

_PALATE_PARTS = ("palate", "velum")
RETARGETING_PARTS = ("tongue", *_PALATE_PARTS)
"""The parts whose shape determines the contact offsets."""
_RAY_START_DEPTH_MM = 8.0
"""Heights are measured along a ray that starts this far below each key point."""


@dataclass(frozen=True)
class ContactOffset:
    """The distance that reshaping has added between the tongue and the palate at a key point."""

    palate_raised_mm: float
    tongue_lowered_mm: float


def measure_contact_offsets(edges: Mapping[str, np.ndarray]) -> dict[str, ContactOffset]:
    """Return the contact offset of each tongue region, relative to the default anatomy.

    `edges` holds the rest outline (edge_count, 2 ends, 2) in mm of each of `RETARGETING_PARTS`.
    """

    def measure_rise(point: np.ndarray, part_names: tuple[str, ...]) -> float:
        origin = point - _RAY_START_DEPTH_MM * TONGUE_Y_AXIS
        names = [name for name in part_names if name in edges]
        reshaped = min((_cast_ray_up(origin, edges[name]) for name in names), default=np.inf)
        default = min(
            (_cast_ray_up(origin, _get_default_edges(name)) for name in names), default=np.inf
        )
        return reshaped - default if np.isfinite([reshaped, default]).all() else 0.0

    rest_points = compute_side_key_points({})
    return {
        region: ContactOffset(
            palate_raised_mm=measure_rise(SIDE_ORIGINS_MM[name], _PALATE_PARTS),
            tongue_lowered_mm=-measure_rise(rest_points[name], ("tongue",)),
        )
        for name, region in TONGUE_REGIONS.items()
    }


def retarget_morph_targets(
    morph_targets: MorphTargets, offsets: Mapping[str, ContactOffset]
) -> MorphTargets:
    """Return `morph_targets` plus the targets that compensate for the contact `offsets`.

    The DRD features are relative to the palate, so a raised palate shifts every pose. A lowered
    tongue keeps its rest shape, and covers the extra distance as it rises.
    """
    lift_per_mm = {region: morph_targets[f"{region}_up"] / TONGUE_UNIT_MM for region in offsets}
    palate_terms = [lift_per_mm[region] * offsets[region].palate_raised_mm for region in offsets]
    tongue_targets = {
        f"{region}_high": lift_per_mm[region] * offset.tongue_lowered_mm
        for region, offset in offsets.items()
    }
    return {**morph_targets, "always": np.sum(palate_terms, axis=0), **tongue_targets}


def _get_default_edges(part_name: str) -> np.ndarray:
    (outline,) = PARTS[part_name].evaluate_outlines({})
    return np.stack([outline, np.roll(outline, -1, axis=0)], axis=1)


def _cast_ray_up(origin: np.ndarray, edges: np.ndarray) -> float:
    """Return the distance from `origin` along the tongue's y axis to `edges`, or infinity."""
    across = (edges - origin) @ rotate_90_degrees(TONGUE_Y_AXIS)
    along = (edges - origin) @ TONGUE_Y_AXIS
    is_crossed = (across[:, 0] < 0) != (across[:, 1] < 0)
    across, along = across[is_crossed].T, along[is_crossed].T
    distances = along[0] + (along[1] - along[0]) * across[0] / (across[0] - across[1])
    return float(distances[distances > 0].min(initial=np.inf))
