"""Converts polygons and colours to Skia's paths and paints."""

import struct
from functools import lru_cache

from ..base.color import Color, color_to_bytes
from ..base.errors import ArticulensError
from ..scene.display_list import Polygon

try:
    import skia
except ImportError as error:
    raise ArticulensError(
        "The drawing library Skia cannot be loaded ({reason}). On Linux, install the system "
        "packages libegl1, libgl1 and libexpat1.",
        reason=str(error),
    ) from error

_MOVE_VERB, _LINE_VERB, _CLOSE_VERB = b"\0", b"\1", b"\5"
_PATH_FORMAT_VERSION = 5


def create_path(polygon: Polygon) -> skia.Path:
    """Return `polygon` as a path.

    This uses Skia's serialized form, which takes a whole array at once. `addPoly` is about 20
    times slower, which would double the time of a video. A test compares the two.
    """
    header, verbs = _serialize_contours(polygon.sizes)
    path = skia.Path()
    path.readFromMemory(header + polygon.points.tobytes() + verbs)
    return path


@lru_cache(maxsize=512)
def get_solid_paint(color: Color) -> skia.Paint:
    """Return an anti-aliased fill of `color`."""
    return skia.Paint(AntiAlias=True, Color=skia.Color(*color_to_bytes(color)))


@lru_cache(maxsize=512)
def _serialize_contours(sizes: tuple[int, ...]) -> tuple[bytes, bytes]:
    """Return the bytes before and after the points, as SkPath_serial.cpp lays them out."""
    verbs = b"".join(_MOVE_VERB + _LINE_VERB * (size - 1) + _CLOSE_VERB for size in sizes)
    header = struct.pack("4i", _PATH_FORMAT_VERSION, sum(sizes), 0, len(verbs))
    return header, verbs + bytes(-len(verbs) % 4)
