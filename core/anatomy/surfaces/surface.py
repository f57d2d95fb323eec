"""Quad meshes built from grids of points, and the interpolation helpers that shape them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..morph_weights import MorphTargets
from ..splines import evaluate_spline, fit_control_points

_MIRROR_X = np.array([1, 1, -1])
_WELD_STEPS_PER_MM = 1000


@dataclass(frozen=True, eq=False)
class Surface:
    """A quad mesh with morph targets, in millimetres."""

    points: np.ndarray
    """Rest positions, (point_count, 3)."""
    faces: np.ndarray
    """Point indices, (face_count, 4). A face at a pole repeats one index."""
    morph_targets: MorphTargets
    """Morph weight or channel name -> offsets (point_count, 3)."""


def build_grid_surface(
    points: np.ndarray,
    morph_targets: MorphTargets | None = None,
    cell_mask: np.ndarray | None = None,
) -> Surface:
    """Build a quad for each cell of `points` (row_count, column_count, 3) within `cell_mask`.

    A morph target is either flattened or broadcastable to the grid, and may omit x.
    """
    indices = np.arange(points[..., 0].size).reshape(points.shape[:2])
    corners = [indices[:-1, :-1], indices[:-1, 1:], indices[1:, 1:], indices[1:, :-1]]
    cells = np.stack(corners, axis=-1)

    def flatten_grid(vectors: np.ndarray) -> np.ndarray:
        vectors = pad_to_3d(vectors)
        is_flat = vectors.shape == (indices.size, 3)
        return vectors if is_flat else np.broadcast_to(vectors, points.shape).reshape(-1, 3)

    faces = cells.reshape(-1, 4) if cell_mask is None else cells[cell_mask]
    targets = {name: flatten_grid(offsets) for name, offsets in (morph_targets or {}).items()}
    return _weld_points(Surface(flatten_grid(points), faces, targets))


def build_cap(ring: np.ndarray, morph_targets: MorphTargets) -> Surface:
    """Fill `ring` (point_count, 3) by bridging pairs of points from both ends to the middle."""
    first_half = np.arange((len(ring) + 1) // 2)
    pairs = np.stack([first_half, len(ring) - 1 - first_half])
    targets = {name: offsets[pairs] for name, offsets in morph_targets.items()}
    return build_grid_surface(ring[pairs], targets)


def mirror_surface(half: Surface) -> Surface:
    """Return `half` welded to its mirror image in the midsagittal plane."""
    targets = {name: offsets * _MIRROR_X for name, offsets in half.morph_targets.items()}
    mirrored = Surface(half.points * _MIRROR_X, half.faces[:, ::-1], targets)
    return _weld_points(join_surfaces([half, mirrored]))


def join_surfaces(surfaces: Iterable[Surface]) -> Surface:
    """Concatenate `surfaces` without welding. A morph target that one lacks is zero there."""
    surfaces = list(surfaces)
    first_indices = np.cumsum([0] + [len(surface.points) for surface in surfaces[:-1]])
    faces = [surface.faces + first for surface, first in zip(surfaces, first_indices, strict=True)]
    names = dict.fromkeys(name for surface in surfaces for name in surface.morph_targets)
    targets = {
        name: np.vstack(
            [surface.morph_targets.get(name, np.zeros_like(surface.points)) for surface in surfaces]
        )
        for name in names
    }
    return Surface(np.vstack([surface.points for surface in surfaces]), np.vstack(faces), targets)


def _weld_points(surface: Surface) -> Surface:
    """Merge coincident points and drop degenerate faces, so that seams and poles shade smoothly."""
    corners = surface.faces.ravel()
    quantized = (surface.points[corners] * _WELD_STEPS_PER_MM).round().astype(np.int64)
    position_keys = quantized @ (1 << 40, 1 << 20, 1)
    _, first_corners, new_indices = np.unique(position_keys, return_index=True, return_inverse=True)
    faces, old_indices = new_indices.reshape(-1, 4), corners[first_corners]
    has_area = (faces[:, 0] != faces[:, 2]) & (faces[:, 1] != faces[:, 3])
    has_area &= (faces != np.roll(faces, 1, axis=1)).sum(axis=1) >= 3
    targets = {name: offsets[old_indices] for name, offsets in surface.morph_targets.items()}
    return Surface(surface.points[old_indices], faces[has_area], targets)


def stack_coordinates(z: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Broadcast the three coordinates and stack them as points (..., 3)."""
    return np.stack(np.broadcast_arrays(z, y, x), axis=-1)


def append_x(side_vectors: np.ndarray, x: np.ndarray | float) -> np.ndarray:
    """Extend `side_vectors` (..., 2) to (..., 3) with the coordinate `x`."""
    return stack_coordinates(side_vectors[..., 0], side_vectors[..., 1], np.asarray(x))


def pad_to_3d(vectors: np.ndarray) -> np.ndarray:
    """Return `vectors` (..., 2 or 3) as (..., 3), with x = 0 where it is missing."""
    return vectors @ np.eye(vectors.shape[-1], 3)


def smooth_grid(points: np.ndarray, weights: np.ndarray, passes: int) -> np.ndarray:
    """Apply weighted Laplacian smoothing to the interior of a grid (row_count, column_count, 3)."""
    points = points.copy()
    weights = np.broadcast_to(weights, points.shape[:2])[1:-1, 1:-1, None]
    for _ in range(passes):
        neighbour_sum = points[2:, 1:-1] + points[:-2, 1:-1] + points[1:-1, 2:] + points[1:-1, :-2]
        points[1:-1, 1:-1] += weights * (neighbour_sum / 4 - points[1:-1, 1:-1]) / 2
    return points


def sample_polyline(polyline: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Interpolate `polyline` (..., point_count, d) at fractional `indices`.

    The result has the shape (..., *indices.shape, d).
    """
    lower = np.clip(np.floor(indices).astype(int), 0, polyline.shape[-2] - 2)
    fractions = (indices - lower)[..., None]
    return (1 - fractions) * polyline[..., lower, :] + fractions * polyline[..., lower + 1, :]


def compute_arc_lengths(polyline: np.ndarray) -> np.ndarray:
    """Return the distance along `polyline` (point_count, d) to each of its points."""
    return np.append(0, np.linalg.norm(np.diff(polyline, axis=0), axis=1).cumsum())


def interpolate_table(table: ArrayLike, keys: np.ndarray) -> np.ndarray:
    """Interpolate the rows of `table` along a spline, at `keys` in its first column.

    The result has the shape (column_count - 1, *keys.shape).
    """
    control_points = fit_control_points(np.array(table, float), closed=False)
    key_column, *columns = evaluate_spline(control_points, closed=False, resolution=24).T
    increasing_keys = np.maximum.accumulate(key_column)
    return np.array([np.interp(keys, increasing_keys, column) for column in columns])


def evaluate_gaussian(
    values: np.ndarray, centre: float | np.ndarray, width: float | np.ndarray
) -> np.ndarray:
    """Return a Gaussian of `values` that is 1 at `centre` and 1/e at a distance of `width`."""
    return np.exp(-(((values - centre) / width) ** 2))


def compute_signed_power(values: np.ndarray, exponent: float) -> np.ndarray:
    """Raise the magnitude of `values` to `exponent` and keep the sign, as in a superellipse."""
    return np.sign(values) * abs(values) ** exponent
