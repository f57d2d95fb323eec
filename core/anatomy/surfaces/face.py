"""The skin of the head.

The base head is a stack of slices, each half an ellipse from the profile to the back. The side
view's relief over that base (nose, lips and chin) fades out laterally. The upper and the lower half
of the face are separate grids that meet at the mouth.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...base.easing import smoothstep
from ..key_points import CORNER_OPENING_FRACTION, FRONT_ORIGINS_MM
from ..morph_weights import MorphTargets, blend_morph_targets
from ..parts import PARTS
from ..side_morphs import compute_jaw_targets
from ..splines import evaluate_spline, project_onto_polyline
from ..tables import AnatomyView, expand_control_points, load_view_table
from .surface import (
    Surface,
    build_grid_surface,
    compute_arc_lengths,
    evaluate_gaussian,
    interpolate_table,
    pad_to_3d,
    sample_polyline,
    smooth_grid,
    stack_coordinates,
)

# fmt: off
_SLICES_MM = [
    # level (y at the back), front z and y of the base head, half width, lateral extent of relief
    [-92,   -53,  -92,  49,  30],
    [-80,   -51,  -80,  46,  30],
    [-66,   -48,  -66,  45,  20],
    [-48,   -40,  -55,  46,  30],
    [-35,   -22,  -50,  48,  30],
    [-26,    -5,  -46,  51,  22],
    [-19,     2,  -35,  55,  18],
    [-11,     3,  -18,  58,  20],
    [2,     4.5,    2,  62,  20],
    [20,      6,   20,  66,  14],
    [32,      6,   32,  69,  11.5],
    [48,      5,   48,  71,  9.5],
    [68,      4,   68,  72,  8.5],
    [86,     10,   86,  74,  25],
    [108,     7,  108,  73,  40],
    [130,    -4,  130,  64,  40],
    [148,   -25,  148,  47,  40],
    [158,   -46,  158,  27,  40],
    [163,   -82,  163,   0,  40],
]
_FEATURES_MM = [
    # x    y  width height z offset
    [31,   66,  17,  12,  -6.5],   # eye socket
    [32,   64,  12,   6,   5.0],   # closed eyelid
    [30,   81,  20,   6,   2.0],   # brow
    [44,   42,  18,  15,   4.0],   # cheekbone
    [32,   60,  10, 1.5,  -1.3],   # edge of the eyelid
    [14,   29,  4.2, 4.6,  5.5],   # ala of the nose
    [11,   32,   5,   5,   3.0],
    [7.5, 25.5, 3.2, 1.8, -4.5],   # nostril
    [10,   42,   8,  12,   2.5],   # side of the nose
    [4.5,  14,   2.5, 6,   0.7],   # edge of the philtrum
    [29,    3,   4,   6,  -0.8],   # corner of the mouth
]
# fmt: on
_SKULL_MM = [[11.6, 88], [8.5, 108], [-3, 134], [-35, 158], [-85, 166], [-140, 152], [-176, 112]]
_SKULL_MM += [[-182, 66], [-168, 28], [-152, 2], [-147, -30], [-151, -68], [-159, -92, 3]]
_CORNER_X_MM, SEAM_Y_MM = FRONT_ORIGINS_MM["LL"]
LIP_COLUMN_COUNT, _CHEEK_COLUMN_COUNT, _BACK_COLUMN_COUNT = 17, 22, 12
_LEVEL_SAMPLE_COUNT = 600

MorphGrid = tuple[np.ndarray, MorphTargets]
"""Points (row_count, column_count, 3), and morph targets of the same shape."""


@dataclass(frozen=True)
class FaceHalf:
    """The face above or below the mouth."""

    name: str
    sign: int
    """The sign of y in the direction away from the mouth."""

    def compute_morph_targets(self, points: np.ndarray) -> MorphTargets:
        """Return the side view's morph targets for `points` (..., 2), flattened."""
        return PARTS[f"{self.name}_face"].compute_morph_targets(points.reshape(-1, 2))

    def interpolate_lip_border(self, x: np.ndarray) -> np.ndarray:
        """Return the y of the front view's vermilion border at `x`."""
        half = expand_control_points(AnatomyView.FRONT, f"{self.name}_border")[:: self.sign]
        control_points = np.vstack([half[1:2] * (-1, 1), half, [[_CORNER_X_MM, SEAM_Y_MM]] * 3])
        return np.interp(x, *evaluate_spline(control_points, closed=False).T)

    @property
    def skin_profile(self) -> np.ndarray:
        """The midline (point_count, 2) from the vermilion border to the crown or the neck."""
        skin = self._trace_from_lip_border(self.sign)
        if self.sign < 0:
            return _truncate_at_bottom(skin)
        head = _evaluate_head_outline()
        return np.vstack([skin[: np.argmax(skin[:, 1] > 24.3)], head[: head[:, 1].argmax() + 1]])

    @property
    def lip_profile(self) -> np.ndarray:
        """The midline (point_count, 2) from the vermilion border to the inside of the lip."""
        lip = self._trace_from_lip_border(-self.sign)
        return lip[: np.argmax((lip[:, 1] - SEAM_Y_MM) * self.sign > 17) + 1]

    def _trace_from_lip_border(self, y_direction: int) -> np.ndarray:
        """Return the side-view outline, reordered to leave the border in `y_direction`."""
        outline = PARTS[f"{self.name}_face"].evaluate_outlines({})[0]
        z, y = outline.T
        border_y = self.interpolate_lip_border(np.array(0))
        outline = np.roll(outline, -np.where(z > 6, abs(y - border_y), np.inf).argmin(), axis=0)
        is_in_order = (outline[1, 1] - outline[0, 1]) * y_direction > 0
        return outline if is_in_order else np.roll(outline[::-1], 1, axis=0)


FACE_HALVES = FaceHalf("upper", 1), FaceHalf("lower", -1)


def build_skin() -> Surface:
    """Build the skin of the head and neck, without the lips."""
    (upper, upper_targets), (lower, lower_targets) = map(compute_skin_grid, FACE_HALVES)
    lower_row_count, column_count, _ = lower.shape
    points = np.vstack([lower[::-1], upper])
    morph_targets = {
        name: np.vstack(
            [
                lower_targets.get(name, np.zeros_like(lower))[::-1],
                upper_targets.get(name, np.zeros_like(upper)),
            ]
        )
        for name in lower_targets | upper_targets
    }
    cell_mask = np.ones((len(points) - 1, column_count - 1), bool)
    cell_mask[lower_row_count - 1] = False
    return build_grid_surface(points, morph_targets, cell_mask)


def get_full_head_control_points() -> np.ndarray:
    """Return the side view's head (point_count, 2), with the skull in place of the cropped edge."""
    (items,) = load_view_table(AnatomyView.SIDE)["parts"]["head"]["outlines"]
    index = items.index("window_back")
    items = [*items[: index - 1], *_SKULL_MM, *items[index + 1 :]]
    return expand_control_points(AnatomyView.SIDE, *items)


@cache
def compute_skin_grid(half: FaceHalf) -> MorphGrid:
    """Return the skin of `half`, with rows from the mouth outward and columns from the midline."""
    midline, lip_distance = _sample_midline(half.skin_profile)
    midline_levels, seam_level = _find_slice_levels(midline, lip_distance)
    angle, lateral = _compute_columns(seam_level)

    # Near the mouth, the rows bend to follow the vermilion border.
    border_height = half.interpolate_lip_border(lateral) - SEAM_Y_MM
    border_fraction = border_height / (half.interpolate_lip_border(np.array(0)) - SEAM_Y_MM)
    bend_weight = smoothstep(lip_distance, 17 if half.sign > 0 else 30, 0)
    levels = midline_levels + bend_weight * (1 - border_fraction) * (seam_level - midline_levels[0])

    relief_extent = interpolate_table(_SLICES_MM, midline_levels)[3]
    skin_falloff = np.exp(-((lateral / relief_extent) ** 2.4))
    lip_falloff = (1 - (np.minimum(lateral / _CORNER_X_MM, 1)) ** 2) ** 1.2
    lip_weight = smoothstep(lip_distance, 9, 0)
    relief_weight = lip_weight * lip_falloff + (1 - lip_weight) * skin_falloff
    relief_weight *= smoothstep(angle, np.pi / 2, 1)
    relief = midline - _evaluate_base_head(midline_levels, 0 * midline_levels)[:, 0, :2]

    points = _evaluate_base_head(levels, angle)
    points[..., :2] += relief_weight[..., None] * relief[:, None]
    points[..., 0] += _compute_feature_offsets(points, angle)
    smoothing_weight = (
        smoothstep(lateral, 0, 6) * smoothstep(lateral, 48, 30) * smoothstep(lip_distance, 110, 90)
    )
    points = smooth_grid(points, smoothing_weight, passes=3)
    return points, _compute_skin_targets(half, points, midline, lip_distance, lateral)


def evaluate_aperture_profile(relative_x: np.ndarray) -> np.ndarray:
    """Return the relative height of the lip aperture, from 1 at `relative_x` 0 to 0 at 1."""
    return np.maximum(1 - relative_x**2, 0) ** 0.7


def compute_mouth_corner_targets() -> MorphTargets:
    """Return the morph targets (1, 3) of the corner of the mouth."""
    upper, lower = (half.compute_morph_targets(np.array([8.0, SEAM_Y_MM])) for half in FACE_HALVES)
    side_targets = blend_morph_targets(
        (1 - CORNER_OPENING_FRACTION, upper), (CORNER_OPENING_FRACTION, lower)
    )
    return {name: pad_to_3d(offsets) for name, offsets in side_targets.items()}


def _sample_midline(profile: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's point on `profile` (row_count, 2) and arc length (row_count, 1)."""
    arc_lengths = compute_arc_lengths(profile)
    # Rows are dense over the face, and sparse over the skull and the neck.
    row_spacing = 1.3 + 3.5 * smoothstep(arc_lengths[1:], 75, 130)
    row_positions = np.append(0, (np.diff(arc_lengths) / row_spacing).cumsum())
    rows = np.linspace(0, row_positions[-1], round(row_positions[-1]))
    indices = np.interp(rows, row_positions, np.arange(len(profile)))
    return sample_polyline(profile, indices), sample_polyline(arc_lengths[:, None], indices)


def _find_slice_levels(
    midline: np.ndarray, lip_distance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the base head's level for each row (row_count, 1), and for the seam of the lips."""
    samples = np.linspace(_SLICES_MM[0][0], _SLICES_MM[-1][0], _LEVEL_SAMPLE_COUNT)
    base_profile = interpolate_table(_SLICES_MM, samples)[:2].T
    nearest_indices, _ = project_onto_polyline(midline, base_profile)
    nearest_levels = np.interp(nearest_indices, np.arange(len(samples)), samples)[:, None]
    # Projection is unreliable around the nose, so above the chin the smoothed height is used.
    kernel_width = 0.1 + 9 * smoothstep(lip_distance, 0, 18) * smoothstep(lip_distance, 70, 40)
    kernel = evaluate_gaussian(lip_distance, lip_distance.T, kernel_width)
    height = kernel @ midline[:, 1:] / kernel.sum(axis=1, keepdims=True)
    levels = np.where(height > -12, np.interp(height, base_profile[:, 1], samples), nearest_levels)
    return levels, np.interp(SEAM_Y_MM, base_profile[:, 1], samples)


def _compute_columns(seam_level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's angle around the head, and its distance from the midline in mm."""
    half_width = interpolate_table(_SLICES_MM, seam_level)[2]
    corner_angle = np.arcsin(_CORNER_X_MM / half_width)
    cheek_fractions = np.linspace(0, 1, _CHEEK_COLUMN_COUNT + 1)[1:] ** 1.5
    angle = np.concatenate(
        [
            corner_angle * np.sin(np.linspace(0, 1.2, LIP_COLUMN_COUNT)) / np.sin(1.2),
            corner_angle + (np.pi / 2 - corner_angle) * cheek_fractions,
            np.linspace(np.pi / 2, np.pi, _BACK_COLUMN_COUNT + 1)[1:],
        ]
    )
    unrolled = np.sin(corner_angle) + angle - corner_angle
    return angle, half_width * np.where(angle > corner_angle, unrolled, np.sin(angle))


@cache
def _evaluate_head_outline() -> np.ndarray:
    """Return the head's outline, starting below the nose and running over the crown."""
    outline = evaluate_spline(get_full_head_control_points(), closed=True)
    return np.roll(outline, -np.linalg.norm(outline - (21, 25), axis=1).argmin(), axis=0)


def _truncate_at_bottom(polyline: np.ndarray) -> np.ndarray:
    """Return `polyline` up to its first point within 0.5 mm of its minimum y."""
    return polyline[: np.argmax(polyline[:, 1] < polyline[:, 1].min() + 0.5) + 1]


def _evaluate_base_head(level: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Return points of the slices at `level`, at `angle` radians from the front."""
    front_z, front_y, half_width, _ = interpolate_table(_SLICES_MM, level)
    outline = _evaluate_head_outline()
    back = _truncate_at_bottom(outline[outline[:, 1].argmax() :])[::-1]
    back_z = np.interp(level, back[:, 1], back[:, 0])
    depth_fraction = (1 - np.cos(angle)) / 2
    # A slice rises along the jawline to the ear, and is horizontal behind the ear.
    rise_fraction = 1 - (1 - depth_fraction) ** 3.2
    return stack_coordinates(
        front_z + depth_fraction * (back_z - front_z),
        front_y + rise_fraction * (level - front_y),
        np.maximum(half_width, 0) * np.sin(angle),
    )


def _compute_feature_offsets(points: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """Return the z offset of each point by `_FEATURES_MM`, which is zero on the midline."""
    _, y, x = np.moveaxis(points, -1, 0)
    centre_x, centre_y, width, height, z_offsets = np.array(_FEATURES_MM).T
    x_weights = evaluate_gaussian(x[..., None], centre_x, width)
    offsets = (x_weights * evaluate_gaussian(y[..., None], centre_y, height)) @ z_offsets
    return (offsets - offsets[:, :1] * evaluate_gaussian(x, 0, 8)) * smoothstep(angle, 1.6, 1.2)


def _compute_skin_targets(
    half: FaceHalf,
    points: np.ndarray,
    midline: np.ndarray,
    lip_distance: np.ndarray,
    lateral: np.ndarray,
) -> MorphTargets:
    """Move the midline as in the side view, and the cheek with the mouth corner and the jaw."""
    z, y, x = np.moveaxis(points, -1, 0)
    diffusion = smoothstep(lip_distance, 0, 25)
    relative_x = lateral / (_CORNER_X_MM + 22 * diffusion)
    midline_weight = evaluate_aperture_profile(relative_x) ** (1 + 1.5 * diffusion)
    corner_distance = np.hypot(np.maximum(lateral - _CORNER_X_MM, 0), 1.3 * (y - SEAM_Y_MM))
    corner_weight = smoothstep(corner_distance, 42, 0) * smoothstep(y, 30, 10)
    jaw_weight = smoothstep(y, 25, -35) * smoothstep(z, -110, -25) * smoothstep(y, -88, -48)

    midline_targets = {
        name: pad_to_3d(offsets)[:, None]
        for name, offsets in half.compute_morph_targets(midline).items()
    }
    jaw_targets = {
        name: pad_to_3d(offsets).reshape(points.shape)
        for name, offsets in compute_jaw_targets(points[..., :2].reshape(-1, 2)).items()
    }
    spread = corner_weight * np.minimum(x / _CORNER_X_MM, 1)
    lip_height = half.interpolate_lip_border(np.array(0)) - SEAM_Y_MM
    pout_y = np.sqrt(np.maximum(1 - (lateral / _CORNER_X_MM) ** 2, 0)) * lip_height + SEAM_Y_MM
    pout_growth = np.maximum(half.sign * (pout_y - half.interpolate_lip_border(lateral)), 0)
    pout_offset = half.sign * pout_growth * smoothstep(lip_distance, 12, 0)
    lateral_targets = {
        "wider": stack_coordinates(-0.6 * spread * (1 - midline_weight), 0 * x, spread),
        "pout": stack_coordinates(0 * x, pout_offset, 0 * x),
    }
    return blend_morph_targets(
        (midline_weight[..., None], midline_targets),
        (((1 - midline_weight) * corner_weight)[..., None], compute_mouth_corner_targets()),
        (((1 - midline_weight) * (1 - corner_weight) * jaw_weight)[..., None], jaw_targets),
        (1, lateral_targets),
    )
