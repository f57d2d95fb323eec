"""The lateral wall of the oral, pharyngeal and nasal cavities, as seen through the airway."""

import numpy as np

from ...base.easing import smoothstep
from ..morph_weights import blend_morph_targets
from ..parts import PARTS
from ..side_morphs import compute_jaw_targets, compute_lower_face_targets
from ..splines import compute_signed_distance, evaluate_spline
from ..tables import AnatomyView, expand_control_points
from .lips import compute_inner_lip_grid
from .surface import (
    Surface,
    build_grid_surface,
    compute_signed_power,
    interpolate_table,
    join_surfaces,
    pad_to_3d,
    smooth_grid,
    stack_coordinates,
)

_GRID_SPACING_MM = 1.3
# fmt: off
_MOUTH_OUTLINE_MM = [[0, 24], [-20, 24], [-50, 24], [-72, 23], [-82, 5], [-76, -30], [-55, -44],
                     [-20, -42], [-10, -30], [0, -10]]
_THROAT_FRONT_MM: list[list[float]] = [[-82, -130], [-64, -130], [-58, -72], [-60, -40], [-56, 24],
                                       [-70, 36], [-82, 33]]
_NASAL_FLOOR_MM = [[-84, 12], [-66, 20], [-48, 28], [6, 28.5], [21, 28.5], [20, 35], [6, 48]]
# The half width of the mouth by z, and of the throat by y.
_MOUTH_HALF_WIDTHS_MM = [[-90, 16], [-72, 21], [-60, 24], [-52, 30], [-42, 35], [-20, 36]]
_THROAT_HALF_WIDTHS_MM = [[-115, 9], [-85, 9], [-72, 7], [-55, 13], [-30, 18], [10, 18], [35, 15],
                          [70, 8]]
# fmt: on
_VESTIBULE_END_Z_MM = -36.0
"""The z at which the vestibule ends and the height field starts."""
_VESTIBULE_ROW_COUNT = 6


def build_lining() -> Surface:
    """Build the wall of all cavities, from the inside of the lips to the larynx."""
    return join_surfaces([_build_height_field(), _build_vestibule()])


def _build_height_field() -> Surface:
    """Build the wall as a lateral depth x for each point of a side-view grid."""
    z, y = np.meshgrid(np.arange(22, -92, -_GRID_SPACING_MM), np.arange(-92, 66, _GRID_SPACING_MM))
    side_points = np.stack([z.ravel(), y.ravel()], axis=1)

    def compute_cavity(outline: np.ndarray, rounding: float, margin: float = 1.0) -> np.ndarray:
        """Return relative depths that rise from 0, `margin` mm outside `outline`, towards 1."""
        minimum, maximum = outline.min(0) - margin, outline.max(0) + margin
        in_bounds = ((side_points > minimum) & (side_points < maximum)).all(axis=1)
        inset = np.zeros(len(side_points))
        distances = compute_signed_distance(side_points[in_bounds], outline)
        inset[in_bounds] = np.maximum(margin - distances, 0)
        return 1 - np.exp(-inset.reshape(z.shape) / rounding)

    throat_items = "throat_wall", "larynx_back", *_THROAT_FRONT_MM
    throat = compute_cavity(expand_control_points(AnatomyView.SIDE, *throat_items), 5)
    throat *= interpolate_table(_THROAT_HALF_WIDTHS_MM, y)[0]
    nose_outline = expand_control_points(AnatomyView.SIDE, "nasal_roof", *_NASAL_FLOOR_MM)
    nose = 16 * compute_cavity(nose_outline, 4)
    nose *= 1 - 0.6 * smoothstep(z, -10, 18)
    mouth_outline = evaluate_spline(np.array(_MOUTH_OUTLINE_MM), closed=True, resolution=4)
    mouth = compute_cavity(mouth_outline, 4.5)
    mouth *= interpolate_table(_MOUTH_HALF_WIDTHS_MM, z)[0] * (1 - 0.5 * smoothstep(y, -7, -21))
    depth = (throat**4 + nose**4 + mouth**4) ** (1 / 4)  # A smooth maximum.

    points = smooth_grid(stack_coordinates(z, y, depth + 0.3), smoothstep(depth, 2, 9), passes=14)
    for control_points in PARTS["nasal_cavity"].outlines:
        concha = compute_cavity(evaluate_spline(control_points, closed=True, resolution=2), 3, 1.2)
        points[..., 2] *= 1 - 0.42 * smoothstep(concha)

    jaw_weight = smoothstep(side_points[:, 1:], 8, -15) * smoothstep(side_points[:, :1], -84, -66)
    face_targets = blend_morph_targets((jaw_weight, compute_lower_face_targets(side_points)))
    jaw_targets = {name: face_targets[name] for name in ("jaw_sin", "jaw_cos")}
    has_depth = (depth[1:, 1:] + depth[:-1, 1:] + depth[1:, :-1] + depth[:-1, :-1]) > 0
    in_vestibule = (z > _VESTIBULE_END_Z_MM + 4) & (y < 25)
    return build_grid_surface(points, jaw_targets, has_depth & ~in_vestibule[1:, 1:])


def _build_vestibule() -> Surface:
    """Build the tube from the inside of the lips back around the teeth."""
    lip_points, lip_targets = compute_inner_lip_grid()
    angle = np.linspace(0, np.pi, lip_points.shape[1])
    vertical = compute_signed_power(np.cos(angle), 0.8)
    end_ring = stack_coordinates(
        np.array(_VESTIBULE_END_Z_MM), 26 * vertical - 3, 34.5 * abs(np.sin(angle)) ** 0.6
    )
    jaw_targets = {
        name: pad_to_3d(offsets) for name, offsets in compute_jaw_targets(end_ring[:, :2]).items()
    }
    # The rows after the lips' last one blend from that row to the end ring.
    rows = np.arange(len(lip_points) + _VESTIBULE_ROW_COUNT)
    lip_rows = np.minimum(rows, len(lip_points) - 1)
    end_weight = ((rows - lip_rows) / _VESTIBULE_ROW_COUNT)[:, None, None]
    bulge = 3 * np.sin(np.pi * end_weight) * stack_coordinates(0 * angle, 0 * angle, np.sin(angle))
    morph_targets = blend_morph_targets(
        (1 - end_weight, {name: offsets[lip_rows] for name, offsets in lip_targets.items()}),
        (end_weight * smoothstep(end_ring[:, 1:2], 8, -15), jaw_targets),
    )
    points = (1 - end_weight) * lip_points[lip_rows] + end_weight * end_ring + bulge
    return build_grid_surface(points, morph_targets)
