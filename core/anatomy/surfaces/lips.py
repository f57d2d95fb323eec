"""The lips. Each continues from the skin's first row, over its edge and into the mouth."""

from functools import cache
from typing import Any

import numpy as np

from ...base.easing import smoothstep
from ..morph_weights import blend_morph_targets
from .face import (
    FACE_HALVES,
    LIP_COLUMN_COUNT,
    SEAM_Y_MM,
    FaceHalf,
    MorphGrid,
    compute_mouth_corner_targets,
    compute_skin_grid,
    evaluate_aperture_profile,
)
from .surface import (
    Surface,
    build_cap,
    build_grid_surface,
    compute_arc_lengths,
    join_surfaces,
    pad_to_3d,
    sample_polyline,
    stack_coordinates,
)

_ROW_COUNT = 28
_VERMILION_ROW_COUNT = 22
"""The remaining rows lie against the gums, and belong to the lining."""


def build_lips() -> Surface:
    """Build both lips as closed surfaces, since a style may show them without the skin."""
    front_and_back = np.s_[:_VERMILION_ROW_COUNT], np.s_[[_VERMILION_ROW_COUNT - 1, 0]]
    sheets = [
        build_grid_surface(*_slice_lip_grid(half, rows))
        for half in FACE_HALVES
        for rows in front_and_back
    ]
    midline = np.s_[:_VERMILION_ROW_COUNT, 0]
    caps = [build_cap(*_slice_lip_grid(half, midline)) for half in FACE_HALVES]
    return join_surfaces(sheets + caps)


def build_lip_colliders() -> Surface:
    """Build both lips at a low resolution, for collision."""
    return join_surfaces(
        build_grid_surface(*_slice_lip_grid(half, np.s_[::3, ::4])) for half in FACE_HALVES
    )


def compute_inner_lip_grid() -> MorphGrid:
    """Return the inside of both lips, with columns from the top via the corner to the bottom."""
    (upper, upper_targets), (lower, lower_targets) = (
        _slice_lip_grid(half, np.s_[_VERMILION_ROW_COUNT - 1 :]) for half in FACE_HALVES
    )

    def join_at_corner(upper_grid: np.ndarray, lower_grid: np.ndarray) -> np.ndarray:
        return np.hstack([upper_grid, lower_grid[:, -2::-1]])

    zeros = np.zeros_like(upper)
    return join_at_corner(upper, lower), {
        name: join_at_corner(upper_targets.get(name, zeros), lower_targets.get(name, zeros))
        for name in upper_targets | lower_targets
    }


def _slice_lip_grid(half: FaceHalf, index: Any) -> MorphGrid:
    points, morph_targets = _compute_lip_grid(half)
    return points[index], {
        name: np.broadcast_to(offsets, points.shape)[index]
        for name, offsets in morph_targets.items()
    }


@cache
def _compute_lip_grid(half: FaceHalf) -> MorphGrid:
    """Return one lip, with rows from the vermilion border inward and columns from the midline."""
    skin, skin_targets = compute_skin_grid(half)
    border = skin[0, :LIP_COLUMN_COUNT]
    profile = half.lip_profile
    arc_lengths = compute_arc_lengths(profile)
    row_lengths = np.linspace(0, 1, _ROW_COUNT) ** 1.3 * arc_lengths[-1]
    midline = sample_polyline(profile, np.interp(row_lengths, arc_lengths, np.arange(len(profile))))
    z, y = midline.T[..., None]
    relative_x, corner_y = border[:, 2] / border[-1, 2], border[-1, 1]
    aperture = evaluate_aperture_profile(relative_x)

    # The edge row is the one that touches the other lip.
    edge_row = int(np.where(z > 3.5, y * half.sign, np.inf).argmin())
    rows_from_edge = np.arange(_ROW_COUNT)[:, None] - edge_row
    inner_weight = smoothstep(rows_from_edge, 0, 0.6 * (_ROW_COUNT - edge_row))
    inner_depth = inner_weight * abs(y - SEAM_Y_MM)

    outer_scale = (border[:, 1] - corner_y) / (border[0, 1] - corner_y)
    inner_scale = np.sqrt(np.maximum(1 - relative_x**2, 0))
    y_scale = (1 - inner_weight) * outer_scale + inner_weight * inner_scale
    x = border[:, 2] * (1 + inner_depth / 45)
    outer_z = border[:, 0] + (z - z[0]) * np.where(z > z[0], outer_scale, 0.55 + 0.45 * aperture)
    dental_arch_z = z - (x / 6.3) ** 2
    points = stack_coordinates(
        outer_z + smoothstep(inner_depth, 0, 8) * (dental_arch_z - outer_z),
        corner_y + y_scale * (y - corner_y),
        x,
    )

    midline_targets = {
        name: pad_to_3d(offsets)[:, None]
        for name, offsets in half.compute_morph_targets(midline).items()
    }
    # In a pout the lips thicken, and their sides close in to leave a round aperture.
    border_weight = ((y - y[edge_row]) / (y[0] - y[edge_row]) * (rows_from_edge < 0))[..., None]
    edge_weight = smoothstep(rows_from_edge, -edge_row, 0) * smoothstep(inner_depth, 12, 2)
    narrowing = -0.3 * x * edge_weight * (1 - relative_x**4)
    closing = -half.sign * 2.4 * aperture * smoothstep(relative_x, 0.15, 0.7) * edge_weight
    spread_weight = smoothstep(inner_depth, 22, 2)[..., None]
    lateral_targets = {
        "wider": skin_targets["wider"][:1, :LIP_COLUMN_COUNT] * spread_weight,
        "pout": skin_targets["pout"][:1, :LIP_COLUMN_COUNT] * border_weight,
        "pout_open": stack_coordinates(0 * x, closing, narrowing),
    }
    return points, blend_morph_targets(
        (aperture[:, None], midline_targets),
        (1 - aperture[:, None], compute_mouth_corner_targets()),
        (1, lateral_targets),
    )
