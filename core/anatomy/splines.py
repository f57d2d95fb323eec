"""Uniform cubic B-splines, evaluated as in Blender, and geometry queries on polygons."""

from functools import lru_cache

import numpy as np

DEFAULT_RESOLUTION = 6
"""The number of evaluated points for each control point."""

_EPSILON_OFFSET = np.array([1e-6, 1.7e-6])
"""Prevents a division by zero for a point that coincides with a cage vertex."""


def evaluate_spline(
    control_points: np.ndarray, closed: bool, resolution: int = DEFAULT_RESOLUTION
) -> np.ndarray:
    """Evaluate the spline of `control_points` (..., control_count, 2) as (..., point_count, 2).

    An open spline starts near its second control point and ends near its second-last one.
    """
    return _compute_basis(control_points.shape[-2], closed, resolution) @ control_points


def fit_control_points(points: np.ndarray, closed: bool) -> np.ndarray:
    """Return the control points of the spline through `points` (Li et al. 2013, section 4).

    `points` is (..., point_count, 2). An open spline gets one more control point at each end,
    chosen so that its curvature there is zero.
    """
    return _compute_inverse_basis(points.shape[-2], closed) @ points


@lru_cache(maxsize=256)
def _compute_basis(control_count: int, closed: bool, resolution: int) -> np.ndarray:
    """Return the matrix (point_count, control_count) from control points to evaluated points."""
    if closed:
        parameters = np.arange(control_count * resolution) / resolution
    else:
        parameters = np.arange(resolution, (control_count - 2) * resolution + 1) / resolution
    distances = np.abs(parameters[:, None] - np.arange(control_count))
    if closed:
        distances = np.minimum(distances, control_count - distances)
    basis, is_supported = np.zeros_like(distances), distances < 2
    distances = distances[is_supported]
    basis[is_supported] = ((2 - distances) ** 3 - 4 * np.maximum(1 - distances, 0) ** 3) / 6
    return basis


@lru_cache(maxsize=64)
def _compute_inverse_basis(point_count: int, closed: bool) -> np.ndarray:
    """Return the matrix (control_count, point_count) from knots to control points."""
    if closed:
        return np.linalg.inv(_compute_basis(point_count, closed, 1))
    end_conditions = np.zeros((2, point_count + 2))
    end_conditions[0, :3] = end_conditions[1, -3:] = 1, -2, 1
    system = np.vstack([_compute_basis(point_count + 2, closed, 1), end_conditions])
    return np.linalg.inv(system)[:, :point_count]


def project_onto_polyline(
    points: np.ndarray, polyline: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find the nearest point on `polyline` (vertex_count, 2) for each of `points` (point_count, 2).

    Return its fractional vertex index and its distance, both of shape (point_count,).
    """
    edges = np.diff(polyline, axis=0)
    offsets = points[:, None] - polyline[:-1]
    fractions = np.clip(_dot(offsets, edges) / np.maximum(_dot(edges, edges), 1e-12), 0, 1)
    residuals = offsets - fractions[..., None] * edges
    distances = np.sqrt(_dot(residuals, residuals))
    rows, nearest = np.arange(len(points)), distances.argmin(1)
    return nearest + fractions[rows, nearest], distances[rows, nearest]


def compute_signed_distance(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Return the distance from each of `points` to the closed `outline`, negative inside it."""
    ring = np.vstack([outline, outline[:1]])
    starts, ends = ring[:-1] - points[:, None], ring[1:] - points[:, None]
    winding_angles = np.arctan2(_cross(starts, ends), _dot(starts, ends)).sum(1)
    return np.where(np.abs(winding_angles) > np.pi, -1, 1) * project_onto_polyline(points, ring)[1]


def compute_signed_area(outline: np.ndarray) -> np.ndarray:
    """Return the area (...) of `outline` (..., point_count, 2), positive if anticlockwise."""
    return _cross(outline, np.roll(outline, -1, axis=-2)).sum(-1) / 2


def compute_mean_value_coordinates(points: np.ndarray, cage: np.ndarray) -> np.ndarray:
    """Return weights (point_count, vertex_count) that interpolate from the polygon `cage`.

    The interpolation is smooth inside and outside the cage, and exact at its vertices.
    """
    to_vertices = cage - points[:, None] + _EPSILON_OFFSET
    to_next_vertices = np.roll(to_vertices, -1, axis=1)
    angles = np.arctan2(_cross(to_vertices, to_next_vertices), _dot(to_vertices, to_next_vertices))
    half_angle_tangents = np.tan(angles / 2)
    distances = np.sqrt(_dot(to_vertices, to_vertices))
    weights = (half_angle_tangents + np.roll(half_angle_tangents, 1, axis=1)) / distances
    return weights / weights.sum(axis=1, keepdims=True)


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left[..., 0] * right[..., 0] + left[..., 1] * right[..., 1]


def _cross(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left[..., 0] * right[..., 1] - left[..., 1] * right[..., 0]
