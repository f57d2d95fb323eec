"""The mandible: the side view's section at the chin, swept back into the ramus."""

import numpy as np

from ...base.easing import smoothstep
from ..morph_weights import MorphTargets
from ..parts import PARTS
from ..splines import compute_signed_area
from .surface import (
    Surface,
    build_cap,
    build_grid_surface,
    compute_arc_lengths,
    compute_signed_power,
    interpolate_table,
    join_surfaces,
    sample_polyline,
    stack_coordinates,
)

# fmt: off
_SWEEP_MM = [
    # station x    z     top  bottom  thickness  tilt
    [-12,   -12,  -12.5, -11,  -42,   12,    0],
    [0,       0,  -10,   -11,  -42,   12,    0],
    [12,     12,  -12.5, -11,  -42,   12,    0],
    [26,     20,  -22,   -10.5, -41,  10.5,  1],
    [42,   26.5,  -37,   -10,  -38.5, 11,    2.5],
    [57,     32,  -51,   -8,   -35.5, 11,    3],
    [65,   35.5,  -58,    1,   -33.5, 8.5,   2],
    [71,     38,  -63,    20,  -32,   6,     0],
    [75,   39.5,  -67,    26,  -31,   5,     -1],
    [81,     41,  -72,    19,  -29.5, 4.5,   -1],
    [88,     43,  -79,    18,  -27,   4.5,   -1],
    [95,   44.5,  -86,    27,  -20,   5.5,   -2],
    [100,    45,  -90,    31,  -2,    7,     -2],
    [104,    46,  -94,    29,   21,   4,     0],
    [105,    46,  -94.5,  25,   25,   0,     0],
]
# fmt: on
_BODY_RING_COUNT = 20
_RING_ANGLES = np.linspace(0, 2 * np.pi, 37)


def build_jaw_body() -> Surface:
    """Build the body of the mandible, capped at the midline and behind the last tooth."""
    rings = _compute_rings()[: _BODY_RING_COUNT + 1]
    caps = (build_cap(ring, _compute_morph_targets(ring)) for ring in rings[[0, -1]])
    return join_surfaces([build_grid_surface(rings, _compute_morph_targets(rings)), *caps])


def build_ramus() -> Surface:
    """Build the ramus, from behind the last tooth to the joint."""
    rings = _compute_rings()[_BODY_RING_COUNT:]
    return build_grid_surface(rings, _compute_morph_targets(rings))


def _compute_morph_targets(points: np.ndarray) -> MorphTargets:
    return PARTS["jaw"].compute_morph_targets(points[..., :2].reshape(-1, 2))


def _compute_rings() -> np.ndarray:
    """Return the cross-sections from the chin to the joint, as (ring_count, angle_count, 3)."""
    body_stations = np.linspace(0, 56, _BODY_RING_COUNT, endpoint=False)
    stations = np.append(body_stations, np.linspace(56, 105, 36))[:, None]
    x, z, top, bottom, thickness, tilt = interpolate_table(_SWEEP_MM, stations)

    # The section blends from the side view's chin to a thin superelliptic plate.
    vertical = compute_signed_power(np.cos(_RING_ANGLES), 0.8)
    horizontal = compute_signed_power(np.sin(_RING_ANGLES), 0.75)
    plate_outward = horizontal * thickness / 2 - tilt * vertical
    plate_y = (top + bottom) / 2 + vertical * (top - bottom) / 2
    chin_z, chin_y = _resample_from_top(PARTS["jaw"].evaluate_outlines({})[0]).T
    plate_weight = smoothstep(stations, 0, 30)
    outward = (1 - plate_weight) * (chin_z - z[0]) + plate_weight * plate_outward
    y = (1 - plate_weight) * chin_y + plate_weight * plate_y

    heading = np.arctan2(-np.gradient(z, axis=0), np.gradient(x, axis=0))
    heading = np.minimum(heading * smoothstep(stations, 0, 6), 1.25)
    return stack_coordinates(z + outward * np.cos(heading), y, x + outward * np.sin(heading))


def _resample_from_top(outline: np.ndarray) -> np.ndarray:
    """Resample `outline` evenly and clockwise from its top, with one point for each ring angle."""
    ring = np.roll(outline, -outline[:, 1].argmax(), axis=0)
    ring = np.vstack([ring, ring[:1]])[:: -1 if compute_signed_area(ring) > 0 else 1]
    arc_lengths = compute_arc_lengths(ring)
    fractions = _RING_ANGLES / _RING_ANGLES[-1]
    indices = np.interp(fractions, arc_lengths / arc_lengths[-1], np.arange(len(ring)))
    return sample_polyline(ring, indices)
