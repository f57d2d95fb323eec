"""One frame, ready to rasterize: filled polygons from back to front, or an engine's pixels."""

from dataclasses import dataclass

import numpy as np

from ..base.color import Color


@dataclass(eq=False, slots=True)
class Polygon:
    """Closed contours, filled by the non-zero rule. Frames share a polygon that has not changed."""

    points: np.ndarray
    """(point_count, 2) float32, in pixels from the top left, one contour after another."""
    sizes: tuple[int, ...]
    """The point count of each contour."""
    color: Color


@dataclass(frozen=True, eq=False)
class DisplayList:
    """The size in pixels, the background and the contents of one frame."""

    width: int
    height: int
    background: Color
    polygons: tuple[Polygon, ...] = ()
    pixels: np.ndarray | None = None
    """(height, width, 4) sRGB and alpha, which replace the background and the polygons."""
