"""The 3D tongue: oval cross-sections that fan out from its underside to its upper surface.

Every point is a fixed blend of two points of the side view's outline, so the midline equals that
outline in any pose.
"""

import numpy as np

from ...base.easing import smoothstep
from ..key_points import rotate_90_degrees
from ..splines import project_onto_polyline
from ..tongue import TONGUE_MORPH_TARGETS, evaluate_tongue_basis
from .surface import (
    Surface,
    append_x,
    build_grid_surface,
    compute_arc_lengths,
    evaluate_gaussian,
    interpolate_table,
    sample_polyline,
)

# Approximate upper and lower ends of some cross-sections at rest, from the apex to the root.
_UPPER_ENDS_MM = [[-13, 4], [-23, 10], [-34, 14], [-57, 13], [-70, -5], [-70, -29], [-58, -42]]
_LOWER_ENDS_MM = [[-13, -9], [-18, -16], [-19, -24], [-24, -35], [-36, -40], [-50, -42], [-58, -42]]
# fmt: off
_HALF_WIDTHS_MM = [[0, 13], [0.1, 15.5], [0.25, 18.5], [0.45, 20.5], [0.65, 19], [0.85, 15],
                   [1, 12]]
"""The half width by the fraction of the upper surface's length, before the ends are rounded."""
# fmt: on
_TIP_ROUNDING_MM, _ROOT_ROUNDING_MM = 11.0, 30.0
_MARGIN_DEPTH_MM = 10.5
"""The depth below the upper surface of the lateral margin, where the tongue is widest."""
_SECTION_COUNT, _UPPER_COLUMN_COUNT, _LOWER_COLUMN_COUNT = 56, 16, 16


def build_tongue() -> Surface:
    """Build the tongue, with the side view's morph targets and the channels groove and lateral."""
    basis = evaluate_tongue_basis()
    basis = np.concatenate([basis, basis[:, :1]], axis=1)
    upper, lower = (
        sample_polyline(basis, indices)[:, :, None] for indices in _find_section_ends(basis[0])
    )
    top, bottom = upper[0, :, 0], lower[0, :, 0]
    from_apex = compute_arc_lengths(top)[:, None]
    heights = np.linalg.norm(top - bottom, axis=1)[:, None]
    depth_fraction, x = _compute_cross_sections(from_apex, heights)
    rest, *targets = upper + depth_fraction[..., None] * (lower - upper)

    normals = rotate_90_degrees(-np.gradient(top, axis=0))[:, None]
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    surface_weight = smoothstep(depth_fraction, 1, 0.1)

    def displace_surface(normal_mm: np.ndarray, x_mm: np.ndarray | float = 0.0) -> np.ndarray:
        return append_x((surface_weight * normal_mm)[..., None] * normals, x_mm)

    # The midline must not move, so a groove is made by raising the surface beside it.
    sulcus = 0.8 * (1 - evaluate_gaussian(x, 0, 2.2))
    sulcus = sulcus * smoothstep(from_apex, 3, 14) * smoothstep(from_apex, 85, 60)
    groove = 4.0 * (1 - evaluate_gaussian(x, 0, 5))
    groove = groove * smoothstep(from_apex, 0, 8) * smoothstep(from_apex, 75, 30)
    lateral_weight = smoothstep(from_apex, 0, 26) * smoothstep(from_apex, 85, 35)
    morph_targets = dict(zip(TONGUE_MORPH_TARGETS, targets, strict=True)) | {
        "groove": displace_surface(groove),
        "lateral": displace_surface(
            -5.5 * lateral_weight * (x / 17) ** 2, -0.26 * x * lateral_weight * surface_weight
        ),
    }
    return build_grid_surface(append_x(rest, x) + displace_surface(sulcus), morph_targets)


def _find_section_ends(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the fractional indices into `outline` of each section's upper and lower end."""
    upper = np.append(0, project_onto_polyline(np.array(_UPPER_ENDS_MM), outline)[0])
    lower = np.append(len(outline) - 1, project_onto_polyline(np.array(_LOWER_ENDS_MM), outline)[0])
    # Sections are densest at the apex, where the curvature is highest.
    upper_indices = np.linspace(0, 1, _SECTION_COUNT) ** 1.25 * upper[-1]
    return upper_indices, interpolate_table(np.stack([upper, lower], axis=1), upper_indices)[0]


def _compute_cross_sections(
    from_apex: np.ndarray, heights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's fractional depth in its section and its x in mm.

    The arguments are (section_count, 1) in mm, and both results are (section_count, column_count).
    """
    length = from_apex.max()
    half_width = interpolate_table(_HALF_WIDTHS_MM, from_apex / length)[0]
    for distance, rounding in (
        (from_apex, _TIP_ROUNDING_MM),
        (length - from_apex, _ROOT_ROUNDING_MM),
    ):
        # The outline itself curves around each end, so the width starts linearly.
        half_width = half_width * np.sin(np.pi / 2 * np.minimum(distance / rounding, 1))
    margin = 0.5 * np.tanh(2 * _MARGIN_DEPTH_MM / np.maximum(heights, 1e-6))
    upper_angles = np.linspace(0, 1, _UPPER_COLUMN_COUNT) ** 1.4 * np.pi / 2
    lower_angles = np.linspace(0, np.pi / 2, _LOWER_COLUMN_COUNT + 1)[1:]
    upper_depth = margin * (1 - np.cos(upper_angles))
    lower_depth = margin + (1 - margin) * np.sin(lower_angles) ** 1.3
    # Below its margin, the tongue narrows towards the genioglossus muscle.
    taper = 1 - 0.33 * smoothstep((lower_depth - margin) * heights, 0, 26)
    upper_width = np.broadcast_to(np.sin(upper_angles), upper_depth.shape)
    relative_x = np.hstack([upper_width, np.cos(lower_angles) ** 0.7 * taper])
    return np.hstack([upper_depth, lower_depth]), half_width * relative_x
