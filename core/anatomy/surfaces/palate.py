"""The vault of the hard palate, and the velum with its uvula and arches."""

import numpy as np

from ...base.easing import smoothstep
from ..morph_weights import MorphTargets
from ..parts import PARTS
from ..splines import evaluate_spline
from ..tract import evaluate_palate
from .arches import GUM_STATION_COUNT, UPPER_ARCH
from .surface import (
    Surface,
    build_cap,
    build_grid_surface,
    compute_arc_lengths,
    join_surfaces,
    sample_polyline,
    stack_coordinates,
)

_UVULA_LENGTH_FRACTION = 0.26
_UVULA_HALF_WIDTH_MM = 6.0
_NASAL_FLOOR_Y_MM = 26.0


def build_hard_palate() -> Surface:
    """Build the hard palate and the upper gum as one surface, closed by the nasal floor."""
    stations = UPPER_ARCH.space_stations(GUM_STATION_COUNT)
    vault, gum = compute_vault_points(stations, 14), UPPER_ARCH.compute_gum_points(stations)
    z, y, x = np.moveaxis(gum[:, -1:], -1, 0)
    width_fraction, drop_fraction = (fractions[-2::-1] for fractions in _compute_vault_profile(6))
    z = z + (1 - width_fraction) * np.minimum(vault[:, :1, 0] - z, 0) * smoothstep(stations, 0, 30)
    nasal_floor = stack_coordinates(
        z, _NASAL_FLOOR_Y_MM + drop_fraction * (y - _NASAL_FLOOR_Y_MM), x * width_fraction
    )
    points = np.hstack([vault, gum[:, 1:], nasal_floor])
    midsagittal_face = build_grid_surface(points[:, [0, -1]])
    return join_surfaces([build_grid_surface(points), midsagittal_face, build_cap(points[0], {})])


def build_velum() -> Surface:
    """Build the velum, capped in the midsagittal plane."""
    points, morph_targets = compute_velum_grid(22, 22)
    midline_targets = {name: offsets[:, 0] for name, offsets in morph_targets.items()}
    cap = build_cap(points[:, 0], midline_targets)
    return join_surfaces([build_grid_surface(points, morph_targets), cap])


def compute_vault_points(stations: np.ndarray, column_count: int) -> np.ndarray:
    """Return arcs from the midline to the gum line, as (station_count, column_count, 3)."""
    gum_z, gum_y, gum_x = np.moveaxis(UPPER_ARCH.compute_gum_points(stations)[:, :1], -1, 0)
    z, y = evaluate_palate()[::-1].T
    top_y = np.interp(gum_z, np.maximum.accumulate(z), y)
    width_fraction, drop_fraction = _compute_vault_profile(column_count)
    return stack_coordinates(gum_z, top_y + drop_fraction * (gum_y - top_y), gum_x * width_fraction)


def compute_velum_grid(row_count: int, column_count: int) -> tuple[np.ndarray, MorphTargets]:
    """Return the oral and nasal faces (2 * row_count, column_count, 3), and their morph targets.

    Each column is the side view's outline, shortened beside the uvula and lowered laterally.
    """
    (control_points,) = PARTS["velum"].outlines
    side_targets = PARTS["velum"].compute_morph_targets(control_points)
    # Axis 0 holds the rest outline and then each morph target, which are all resampled alike.
    basis = evaluate_spline(np.stack([control_points, *side_targets.values()]), closed=True)
    root_index, tip_index = basis[0, :, 0].argmax(), basis[0, :, 1].argmin()
    basis = np.roll(basis, -root_index, axis=1)
    tip_index = (tip_index - root_index) % basis.shape[1]

    _, gum_y, gum_x = UPPER_ARCH.compute_gum_points(np.array([[UPPER_ARCH.length]]))[0, 0]
    width_fraction, drop_fraction = _compute_vault_profile(column_count)
    x = width_fraction * gum_x
    beside_uvula = smoothstep(x, 0, _UVULA_HALF_WIDTH_MM) ** 1.5
    row_fraction = np.sin(np.linspace(0, np.pi / 2, row_count))[:, None]
    length_fraction = row_fraction * (1 - _UVULA_LENGTH_FRACTION * beside_uvula)

    def resample_face(face: np.ndarray) -> np.ndarray:
        arc_lengths = compute_arc_lengths(face[0])
        fractions = arc_lengths / arc_lengths[-1]
        return sample_polyline(face, np.interp(length_fraction, fractions, np.arange(len(face[0]))))

    oral = resample_face(basis[:, : tip_index + 1])
    nasal = resample_face(np.concatenate([basis[:, :1], basis[:, : tip_index - 1 : -1]], axis=1))
    # The two faces meet in a rounded free edge.
    edge_weight = (1 - np.sqrt(1 - row_fraction[..., None] ** 12)) * smoothstep(x, 0, 2)[:, None]
    inward = edge_weight * (nasal - oral) / 2
    rest, *targets = np.concatenate([oral + inward, (nasal - inward)[:, ::-1]], axis=1)
    length_fraction = np.vstack([length_fraction, length_fraction[::-1]])

    drop = drop_fraction * (evaluate_palate()[:, 1].max() - gum_y + 10 * length_fraction**2)
    points = stack_coordinates(rest[..., 0], rest[..., 1] - drop, x * (1 + 0.1 * length_fraction))
    mobility = 1 - 0.75 * drop_fraction[:, None]
    return points, {
        name: mobility * offsets for name, offsets in zip(side_targets, targets, strict=True)
    }


def _compute_vault_profile(column_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a circular arc from its apex, as fractions of its half width and of its height."""
    angle = np.linspace(0, 1.25, column_count)
    return np.sin(angle) / np.sin(angle[-1]), (1 - np.cos(angle)) / (1 - np.cos(angle[-1]))
