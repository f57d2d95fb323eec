"""Encodes display lists as PNG and SVG, alone or in a grid."""

from collections.abc import Sequence

import av
import numpy as np

from ..scene.display_list import DisplayList
from .rasterizer import rasterize
from .skia_objects import create_path, get_solid_paint, skia


def encode_stills(stills: Sequence[DisplayList], suffix: str, column_count: int = 1) -> bytes:
    """Return a ".png" or ".svg" file with `stills` of one size in rows of `column_count`."""
    blank = DisplayList(stills[0].width, stills[0].height, stills[0].background)
    cells = [*stills, *[blank] * (-len(stills) % column_count)]
    rows = [cells[start : start + column_count] for start in range(0, len(cells), column_count)]
    if suffix == ".svg":
        return _encode_svg(rows)
    return encode_png(np.vstack([np.hstack([rasterize(cell) for cell in row]) for row in rows]))


def encode_png(rgba: np.ndarray) -> bytes:
    """Return the pixels `rgba`, (height, width, 4), as a PNG file."""
    # Flat colours compress best unfiltered, which is also four times faster than Skia's encoder.
    codec = av.CodecContext.create("png", "w")
    codec.height, codec.width, _ = rgba.shape
    codec.pix_fmt, codec.options = "rgba", {"compression_level": "5", "pred": "none"}
    packets = codec.encode(av.VideoFrame.from_ndarray(rgba, "rgba")) + codec.encode(None)
    return bytes(packets[0])


def _encode_svg(rows: list[list[DisplayList]]) -> bytes:
    width, height = rows[0][0].width, rows[0][0].height
    stream = skia.DynamicMemoryWStream()
    page = skia.Rect(width * len(rows[0]), height * len(rows))
    canvas = skia.SVGCanvas.Make(page, stream)
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            with skia.AutoCanvasRestore(canvas):
                canvas.translate(column_index * width, row_index * height)
                canvas.clipRect(skia.Rect(width, height))
                _draw_vectors(cell, canvas)
    del canvas  # Skia completes the document when the canvas is destroyed.
    # Without a view box, a word processor crops the drawing instead of scaling it.
    root = f'<svg viewBox="0 0 {page.width():.0f} {page.height():.0f}" '.encode()
    return bytes(stream.detachAsData()).replace(b"<svg ", root, 1)


def _draw_vectors(still: DisplayList, canvas: skia.Canvas) -> None:
    if still.pixels is not None:
        canvas.drawImage(skia.Image.fromarray(still.pixels, skia.kRGBA_8888_ColorType), 0, 0)
    elif still.background[3]:
        canvas.drawRect(skia.Rect(still.width, still.height), get_solid_paint(still.background))
    for polygon in still.polygons:
        canvas.drawPath(create_path(polygon), get_solid_paint(polygon.color))
