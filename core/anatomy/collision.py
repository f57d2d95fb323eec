"""Collision of the tongue with the palate, teeth, lips and pharynx.

`resolve_collisions` is written once for two backends: arrays (here) and Geometry Nodes.
"""

from functools import lru_cache
from typing import Any, Protocol

import numpy as np

_PENETRATION_BLUR_PASSES = 20
_CORNER_BLUR_PASSES = 3


class CollisionBackend(Protocol):
    """Operations on one vector for each point of the tongue's outline."""

    def clip_to_colliders(self, points: Any, /) -> Any:
        """Move each point back to where its ray from the ray origin first hits a collider."""

    def blur_vectors(self, vectors: Any, passes: int, /) -> Any:
        """Replace each vector by the mean of itself and its two neighbours, `passes` times."""

    def add(self, left: Any, right: Any, /) -> Any:
        """Return `left + right`."""

    def subtract(self, left: Any, right: Any, /) -> Any:
        """Return `left - right`."""


def resolve_collisions(outline: Any, backend: CollisionBackend) -> Any:
    """Return the tongue's `outline`, deformed so that it penetrates no collider."""
    # Blurring the correction also deforms the tissue beside a contact. Blurring the outline by as
    # much would open the contact.
    correction = backend.subtract(backend.clip_to_colliders(outline), outline)
    correction = backend.blur_vectors(correction, _PENETRATION_BLUR_PASSES)
    clipped = backend.clip_to_colliders(backend.add(outline, correction))
    return backend.clip_to_colliders(backend.blur_vectors(clipped, _CORNER_BLUR_PASSES))


class ArrayCollisionBackend:
    """A `CollisionBackend` for many frames at once.

    Points are complex numbers of shape (frame_count, point_count). The colliders are line segments
    from `starts` to `ends`, both of shape (frame_count, edge_count).
    """

    add, subtract = np.add, np.subtract

    def __init__(self, ray_origin: complex, starts: np.ndarray, ends: np.ndarray) -> None:
        self._ray_origin, starts, ends = ray_origin, starts - ray_origin, ends - ray_origin
        subtended = np.angle(ends * starts.conj())
        first_angles = np.angle(np.where(subtended > 0, starts, ends))
        self._first_angles = _offset_angles_by_frame(first_angles).ravel()
        self._last_angles = self._first_angles + abs(subtended).ravel()
        edges = ends - starts
        self._starts, self._edges = starts.ravel(), edges.ravel()
        # By the triangle inequality, no point of an edge is nearer to the ray origin than this.
        self._min_distances = (abs(starts) + abs(ends) - abs(edges)) / 2

    def clip_to_colliders(self, points: np.ndarray, /) -> np.ndarray:
        """Move each point back to where its ray from the ray origin first hits an edge."""
        rays = points - self._ray_origin
        # With the rays sorted by angle over two revolutions, those that can hit an edge are
        # contiguous, also where the edge spans the branch cut at π.
        angles = _offset_angles_by_frame(np.angle(rays))
        angles = (angles + np.array([0, 2 * np.pi])[:, None, None]).ravel()
        order = angles.argsort()
        sorted_angles = angles[order]
        reachable = np.flatnonzero(self._min_distances <= abs(rays).max(axis=1, keepdims=True))
        stops = sorted_angles.searchsorted(self._last_angles[reachable])
        counts = stops - sorted_angles.searchsorted(self._first_angles[reachable])

        # One element for each pair of an edge and a ray within the edge's angular range.
        edge_indices = reachable.repeat(counts)
        sorted_indices = np.arange(len(edge_indices)) + (stops - counts.cumsum()).repeat(counts)
        ray_indices = order[sorted_indices] % rays.size
        conjugates = self._edges[edge_indices].conj()
        numerators = (self._starts[edge_indices] * conjugates).imag
        hit_fractions = numerators / (rays.take(ray_indices) * conjugates).imag
        fractions = np.ones(rays.size)
        np.fmin.at(fractions, ray_indices, hit_fractions)
        return self._ray_origin + rays * fractions.reshape(rays.shape)

    def blur_vectors(self, vectors: np.ndarray, passes: int, /) -> np.ndarray:
        """Apply a circular three-point mean `passes` times along axis 1."""
        return np.fft.ifft(np.fft.fft(vectors) * _compute_blur_gains(vectors.shape[1], passes))


@lru_cache(maxsize=8)
def _compute_blur_gains(point_count: int, passes: int) -> np.ndarray:
    """Return the frequency response (point_count,) of `passes` three-point means."""
    return ((1 + 2 * np.cos(2 * np.pi * np.fft.fftfreq(point_count))) / 3) ** passes


def _offset_angles_by_frame(angles: np.ndarray) -> np.ndarray:
    """Add 4π times the frame index to `angles`, so that one sorted array serves all frames."""
    return angles + 4 * np.pi * np.arange(len(angles))[:, None]
