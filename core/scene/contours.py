"""Contours that are linear in the morph weights, evaluated for a block of frames at once.

Points are complex numbers, x + iy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..anatomy.splines import evaluate_spline
from .description import PartGeometry

_MIN_EDGE_LENGTH_MM = 1e-3
"""Blender merges points that are closer than this."""


@dataclass(frozen=True)
class Affine:
    """A 2D affine transform: the images of the two unit vectors, and the translation."""

    x_axis: complex = 1
    y_axis: complex = 1j
    origin: complex = 0

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Transform complex `points` of any shape."""
        return points.real * self.x_axis + points.imag * self.y_axis + self.origin

    def __matmul__(self, inner: "Affine") -> "Affine":
        x, y, origin = self.apply(np.array([inner.x_axis, inner.y_axis, inner.origin], complex))
        return Affine(complex(x - self.origin), complex(y - self.origin), complex(origin))


@dataclass(frozen=True, eq=False)
class MorphContours:
    """Polylines at rest, and the offset that each morph weight adds to their points."""

    rest_points: np.ndarray
    """(point_count,), one contour after another."""
    offsets: np.ndarray
    """(weight_count, point_count)"""
    weight_names: tuple[str, ...]
    sizes: tuple[int, ...]
    """The point count of each contour."""
    is_closed: bool

    @classmethod
    def from_geometry(cls, geometry: PartGeometry) -> Self:
        """Sample the splines. Outer contours run anticlockwise, and holes clockwise."""
        rest_points = np.vstack(geometry.control_points)
        control = np.array(np.broadcast_arrays(rest_points, *geometry.morph_targets.values()))
        ends = np.cumsum([len(points) for points in geometry.control_points])
        contours = np.split(control, ends[:-1], axis=1)
        if resolution := geometry.resolution:
            contours = [
                evaluate_spline(contour, geometry.is_closed, resolution) for contour in contours
            ]
        contours = [contour[..., 0] + 1j * contour[..., 1] for contour in contours]
        if geometry.is_closed and geometry.resolution:
            contours = [_orient_contour(contour, contours) for contour in contours]
        points, sizes = np.hstack(contours), tuple(contour.shape[1] for contour in contours)
        return cls(points[0], points[1:], tuple(geometry.morph_targets), sizes, geometry.is_closed)

    def transform(self, affine: Affine) -> Self:
        """Return the contours in the space that `affine` maps to."""
        offsets = replace(affine, origin=0).apply(self.offsets)
        return replace(self, rest_points=affine.apply(self.rest_points), offsets=offsets)

    def evaluate(self, weights: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the points, (frame_count, point_count), or one row if no weight moves them."""
        if not self.weight_names:
            return self.rest_points[None]
        rows = np.column_stack([weights[name] for name in self.weight_names])
        # Unlike BLAS, einsum gives equal rows equal results, so a stationary point stays exact.
        offsets = np.einsum("fw,wp->fp", rows, np.ascontiguousarray(self.offsets).view(float))
        return self.rest_points + offsets.view(complex)

    @cached_property
    def next_indices(self) -> np.ndarray:
        """(point_count,) the successor of each point. The end of an open contour is its own."""
        return self._find_neighbours(1)

    @cached_property
    def reversed_indices(self) -> np.ndarray:
        """(point_count,) the order that reverses each contour."""
        sizes, starts, indices = self._point_table
        return starts + sizes - 1 - indices

    def compute_miters(self, points: np.ndarray) -> np.ndarray:
        """Return the vectors that offset `points` one unit to the right of both adjacent edges."""
        outgoing = points.take(self.next_indices, axis=1) - points
        lengths = abs(outgoing)
        outgoing *= (lengths > _MIN_EDGE_LENGTH_MM) / np.maximum(lengths, _MIN_EDGE_LENGTH_MM)
        incoming = outgoing.take(self._find_neighbours(-1), axis=1)
        cosines = outgoing.real * incoming.real + outgoing.imag * incoming.imag
        return (outgoing + incoming) * (-1j / np.maximum(1 + cosines, 1e-6))

    @cached_property
    def _point_table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each point: the size and start of its contour, and its index within that."""
        starts = np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)
        return np.repeat(self.sizes, self.sizes), starts, np.arange(len(starts)) - starts

    def _find_neighbours(self, step: int) -> np.ndarray:
        sizes, starts, indices = self._point_table
        if self.is_closed:
            return starts + (indices + step) % sizes
        return starts + (indices + step).clip(0, sizes - 1)


def _orient_contour(contour: np.ndarray, contours: list[np.ndarray]) -> np.ndarray:
    """Reverse `contour`, (1 + weight_count, point_count), if its direction is wrong at rest."""
    points = contour[0]
    depth = sum(_contains(other[0], points) for other in contours if other is not contour)
    is_anticlockwise = (points.conj() * np.roll(points, -1)).imag.sum() > 0
    return contour if is_anticlockwise == (depth % 2 == 0) else contour[:, ::-1]


def _contains(outer: np.ndarray, inner: np.ndarray) -> bool:
    """Return True if the bounding box of `inner` lies strictly within that of `outer`."""
    return all(
        outer_values.min() < inner_values.min() and inner_values.max() < outer_values.max()
        for outer_values, inner_values in ((outer.real, inner.real), (outer.imag, inner.imag))
    )
