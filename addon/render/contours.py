"""Finds the boundary of a set of faces, so that a mesh can be filled as one anti-aliased path."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np


@dataclass(frozen=True, eq=False)
class Contours:
    """Closed loops of a mesh's vertices."""

    vertices: np.ndarray
    """(point_count,) vertex indices, one contour after another."""
    sizes: tuple[int, ...]

    def split_vertices(self) -> list[np.ndarray]:
        """Return the vertex indices of each contour."""
        return np.split(self.vertices, np.cumsum(self.sizes))[:-1]


class MeshContours:
    """The contours of each material slot of a mesh.

    `points` is (vertex_count, 2) in pixels. `corners` has the vertex indices of one face after
    another. `face_sizes` and `slots` are (face_count,).
    """

    def __init__(
        self, points: np.ndarray, corners: np.ndarray, face_sizes: np.ndarray, slots: np.ndarray
    ) -> None:
        corner_slots = slots.repeat(face_sizes)
        self.by_slot = {
            slot: find_boundary_contours(
                points, corners[corner_slots == slot], face_sizes[slots == slot]
            )
            for slot in np.unique(slots).tolist()
        }
        self.rings = {
            slot: (inner_slot, outer_contours)
            for (slot, ring), (inner_slot, fill) in permutations(self.by_slot.items(), 2)
            if (outer_contours := _remove_holes(ring, fill, points))
        }
        """For a slot that surrounds another: that inner slot, and the contours of their union."""
        self._slot_bytes, self._corner_bytes = slots.tobytes(), corners.tobytes()
        self._next_corners, self._weights = _find_next_corners(face_sizes), corner_slots + 1 + 0j
        self._boundary_hash = self._hash_boundary(corners, len(points))

    def is_valid_for(self, corners: np.ndarray, slots: np.ndarray, vertex_count: int) -> bool:
        """Return True if other faces have the same contours, as a retriangulated fill does."""
        if len(corners) != len(self._next_corners) or slots.tobytes() != self._slot_bytes:
            return False
        is_identical = corners.tobytes() == self._corner_bytes
        if self._boundary_hash:
            return is_identical or self._boundary_hash == self._hash_boundary(corners, vertex_count)
        # A tube has no boundary edges, and has no contours while it is collapsed to a point.
        return is_identical and all(contours.sizes for contours in self.by_slot.values())

    def _hash_boundary(self, corners: np.ndarray, vertex_count: int) -> float:
        """Return the area with each vertex at a random position, in which inner edges cancel."""
        starts = _get_random_positions(vertex_count.bit_length()).take(corners)
        return np.vdot(self._weights * starts, starts.take(self._next_corners)).imag


def find_boundary_contours(
    points: np.ndarray, corners: np.ndarray, face_sizes: np.ndarray
) -> Contours:
    """Return contours that cover the same area as the faces under the non-zero fill rule."""
    starts = corners.astype(np.int64)
    ends = starts[_find_next_corners(face_sizes)]

    x, y = points.astype(np.float64).T
    first_corners = np.cumsum(face_sizes) - face_sizes
    areas = np.add.reduceat(x[starts] * y[ends] - x[ends] * y[starts], first_corners)
    directions = np.sign(ends - starts)
    if abs(areas.sum()) < 0.5 * np.abs(areas).sum():
        # A tube has a boundary only once its back faces are flipped.
        directions *= np.repeat(np.where(areas < 0, -1, 1), face_sizes)

    # An edge between two faces is traversed once in each direction, and cancels.
    keys = np.minimum(starts, ends) * len(points) + np.maximum(starts, ends)
    edges, edge_indices = np.unique(keys, return_inverse=True)
    windings = np.bincount(edge_indices, directions).astype(np.int64)
    windings //= max(1, np.gcd.reduce(windings))
    low, high = np.divmod(edges.repeat(np.abs(windings)), len(points))
    is_forward = windings.repeat(np.abs(windings)) > 0
    return _chain_edges(np.where(is_forward, low, high), np.where(is_forward, high, low))


def _remove_holes(ring: Contours, fill: Contours, points: np.ndarray) -> Contours | None:
    """Return the outer contours of `ring`, or None unless each contour of `fill` is its hole."""

    def get_key(vertices: np.ndarray) -> bytes:
        return np.sort(points[vertices], axis=0).tobytes()

    holes = set(map(get_key, fill.split_vertices()))
    outer = [vertices for vertices in ring.split_vertices() if get_key(vertices) not in holes]
    if outer and len(outer) == len(fill.sizes) == len(ring.sizes) / 2:
        return Contours(np.concatenate(outer), tuple(map(len, outer)))
    return None


def _find_next_corners(face_sizes: np.ndarray) -> np.ndarray:
    """Return the index of the next corner of the same face, (corner_count,)."""
    ends = np.cumsum(face_sizes)
    next_corners = np.arange(1, ends[-1] + 1)
    next_corners[ends - 1] = ends - face_sizes
    return next_corners


@cache
def _get_random_positions(bit_count: int) -> np.ndarray:
    """Return complex integers, so that sums of their products are exact in any order."""
    rng = np.random.default_rng(0)
    return rng.integers(-(2**14), 2**14, (2**bit_count, 2)) @ np.array([1, 1j])


def _chain_edges(starts: np.ndarray, ends: np.ndarray) -> Contours:
    successors = np.empty_like(starts)
    successors[ends.argsort()] = starts.argsort()
    unvisited, order, sizes = successors.tolist(), [], []
    for first_edge, edge in enumerate(unvisited):
        if edge is not None:
            offset, edge = len(order), first_edge
            while (successor := unvisited[edge]) is not None:
                order.append(edge)
                unvisited[edge], edge = None, successor
            sizes.append(len(order) - offset)
    return Contours(starts[order], tuple(sizes))
