"""Outline geometry through Skia: glyph outlines, strokes and containment tests."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import skia

from .overlays import OverlayShape

Point = tuple[float, float]

_SKIA_SCALE = 1000
"""Skia's path operations have absolute tolerances, which suit coordinates of this size."""
_CURVE_TOLERANCE_EM = 0.001
_ROUND_CAP_SEGMENT_COUNT = 8
_SIDE_TEST_OFFSET = 0.01
"""Distance from an edge, in Skia's units, at which the filled side is determined."""


class OutlinePen:
    """Collect a glyph's contours as polygons. The methods follow fontTools' pen protocol."""

    def __init__(self, ems_per_unit: float) -> None:
        self._ems_per_unit = ems_per_unit
        self._contours: list[list[Point]] = []

    def moveTo(self, point: Point) -> None:
        """Start a contour at `point`, in font units."""
        self._contours.append([point])

    def lineTo(self, point: Point) -> None:
        """Add a straight segment."""
        self._contours[-1].append(point)

    def curveTo(self, *points: Point) -> None:
        """Add a quadratic or cubic Bézier segment, flattened to straight segments."""
        controls = np.array([self._contours[-1][-1], *points])
        degree = len(points)
        # Wang's formula bounds the distance between the curve and its segments.
        bend = np.hypot(*np.diff(controls, 2, axis=0).T).max() * self._ems_per_unit
        count = max(1, math.ceil(math.sqrt(degree * (degree - 1) * bend / 8 / _CURVE_TOLERANCE_EM)))
        t, k = np.arange(1, count + 1)[:, None] / count, np.arange(degree + 1)
        weights = t**k * (1 - t) ** (degree - k) * [math.comb(degree, i) for i in range(degree + 1)]
        self._contours[-1] += (weights @ controls).tolist()

    qCurveTo = curveTo

    def closePath(self) -> None:
        """End the contour. Every contour is treated as closed."""

    def create_shape(self) -> OverlayShape:
        """Return the union of the contours, in ems."""
        contours = (np.array(contour) * self._ems_per_unit for contour in self._contours)
        return _simplify_path(_create_path(contours, closed=True))


def contains_points(shape: OverlayShape, points: np.ndarray) -> list[bool]:
    """Return whether `shape` covers each of `points`, shape (point_count, 2)."""
    path = _create_path(shape.loops, closed=True)
    path.setFillType(skia.PathFillType.kEvenOdd)
    return [path.contains(x, y) for x, y in (points * _SKIA_SCALE).tolist()]


def stroke_polylines(polylines: Sequence[np.ndarray], width: float) -> OverlayShape:
    """Return the outline of `polylines`, each (point_count, 2), drawn `width` wide.

    The ends are round.
    """
    paint = skia.Paint(
        Style=skia.Paint.kStroke_Style,
        StrokeWidth=width * _SKIA_SCALE,
        StrokeJoin=skia.Paint.kBevel_Join,
    )
    body = skia.Path()
    paint.getFillPath(_create_path(polylines, closed=False), body)
    angles = np.linspace(0, 2 * np.pi, 2 * _ROUND_CAP_SEGMENT_COUNT, endpoint=False)
    disc = width / 2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    caps = _create_path((line[end] + disc for line in polylines for end in (0, -1)), closed=True)
    return _simplify_path(skia.Op(body, caps, skia.PathOp.kUnion_PathOp))


def _create_path(polylines: Iterable[np.ndarray], closed: bool) -> skia.Path:
    path = skia.Path()
    for polyline in polylines:
        path.addPoly([skia.Point(x, y) for x, y in (polyline * _SKIA_SCALE).tolist()], closed)
    return path


def _simplify_path(path: skia.Path) -> OverlayShape:
    """Convert a `path` of straight segments to loops that do not cross, filled on their left."""
    path = skia.Simplify(path)
    contours: list[list[Point]] = []
    for verb, points in path:
        if verb == skia.Path.kMove_Verb:
            contours.append([])
        if verb != skia.Path.kClose_Verb:
            contours[-1].append((points[-1].x(), points[-1].y()))
    loops = (np.array(loop) for contour in contours for loop in _split_simple_loops(contour))
    return OverlayShape(
        tuple(_orient_loop(loop, path) / _SKIA_SCALE for loop in loops if len(loop) > 2)
    )


def _split_simple_loops(contour: Sequence[Point]) -> Iterator[list[Point]]:
    """Split `contour` at each vertex that it passes twice."""
    open_loop: dict[Point, int] = {}
    for point in contour:
        if point in open_loop:
            extra_count = len(open_loop) - 1 - open_loop[point]
            yield [point, *reversed([open_loop.popitem()[0] for _ in range(extra_count)])]
        else:
            open_loop[point] = len(open_loop)
    yield list(open_loop)


def _orient_loop(loop: np.ndarray, path: skia.Path) -> np.ndarray:
    """Return `loop`, reversed if the inside of `path` is on its right."""
    edges = np.roll(loop, -1, axis=0) - loop
    lengths = np.hypot(*edges.T)
    index = lengths.argmax()
    left_normal = edges[index, ::-1] * (-1, 1) / lengths[index]
    left_point = loop[index] + edges[index] / 2 + _SIDE_TEST_OFFSET * left_normal
    return loop if path.contains(*left_point.tolist()) else loop[::-1]
