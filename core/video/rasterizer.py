"""Rasterizes display lists with Skia, redrawing only what differs from the previous one."""

from functools import lru_cache

import numpy as np

from ..base.color import Color, linear_to_srgb, srgb_to_linear
from ..scene.display_list import DisplayList, Polygon
from .dirty_regions import find_dirty_regions
from .skia_objects import create_path, get_solid_paint, skia


class Rasterizer:
    """A pixel buffer that shows the display list which was drawn last."""

    def __init__(self, width: int, height: int) -> None:
        self.pixels = np.zeros((height, width, 4), np.uint8)
        """Premultiplied BGRA."""
        self._surface = skia.Surface(
            self.pixels, colorType=skia.kBGRA_8888_ColorType, alphaType=skia.kPremul_AlphaType
        )
        self._canvas = self._surface.getCanvas()
        # Skia's CPU backend reads each pixel of a shader just before it writes that pixel.
        backdrop = skia.Image.fromarray(
            self.pixels, skia.kBGRA_8888_ColorType, skia.kOpaque_AlphaType, copy=False
        )
        self._backdrop_paint = skia.Paint(AntiAlias=True, Shader=backdrop.makeShader())
        self._frame = skia.IRect(width, height)
        self._previous: DisplayList | None = None
        self._paths: dict[Polygon, skia.Path] = {}
        self._bounds: dict[Polygon, skia.IRect] = {}

    def draw(self, display_list: DisplayList) -> list[skia.IRect]:
        """Update `pixels`, and return the regions that changed."""
        previous, self._previous = self._previous, display_list
        polygons, paths, bounds = display_list.polygons, self._paths, self._bounds
        for polygon in polygons:
            if polygon not in paths:
                paths[polygon] = path = create_path(polygon)
                bounds[polygon] = path.getBounds().roundOut()
        regions = [self._frame]
        if display_list.pixels is not None:
            self._draw_pixels(display_list.pixels)
        else:
            if (
                previous
                and previous.pixels is None
                and previous.background == display_list.background
            ):
                regions = find_dirty_regions(previous.polygons, polygons, bounds, self._frame)
            for region in regions:
                self._draw_region(display_list, region)
        for polygon in paths.keys() - polygons:
            del paths[polygon], bounds[polygon]
        return regions

    def to_rgba(self) -> np.ndarray:
        """Return a copy of the pixels as unpremultiplied RGBA, (height, width, 4)."""
        return self._surface.toarray(
            colorType=skia.kRGBA_8888_ColorType, alphaType=skia.kUnpremul_AlphaType
        )

    def _draw_pixels(self, rgba: np.ndarray) -> None:
        padding = [(0, extra) for extra in np.subtract(self.pixels.shape, rgba.shape)]
        image = skia.Image.fromarray(np.pad(rgba, padding, "edge"), skia.kRGBA_8888_ColorType)
        self._canvas.clear(skia.ColorTRANSPARENT)
        self._canvas.drawImage(image, 0, 0)

    def _draw_region(self, display_list: DisplayList, region: skia.IRect) -> None:
        canvas, is_opaque = self._canvas, display_list.background[3] == 1
        intersects, paths, bounds = skia.IRect.Intersects, self._paths, self._bounds
        with skia.AutoCanvasRestore(canvas):
            canvas.clipRect(skia.Rect(region))
            canvas.clear(get_solid_paint(display_list.background).getColor())
            for polygon in display_list.polygons:
                if intersects(bounds[polygon], region):
                    is_blended = is_opaque and polygon.color[3] < 1
                    get_paint = self._create_blending_paint if is_blended else get_solid_paint
                    canvas.drawPath(paths[polygon], get_paint(polygon.color))

    def _create_blending_paint(self, color: Color) -> skia.Paint:
        """Blend in linear light, as Blender does, by redrawing the backdrop through a table."""
        paint = skia.Paint(self._backdrop_paint)
        paint.setColorFilter(_get_blending_filter(color))
        return paint


def rasterize(display_list: DisplayList) -> np.ndarray:
    """Return `display_list` as sRGB and alpha, (height, width, 4)."""
    rasterizer = Rasterizer(display_list.width, display_list.height)
    rasterizer.draw(display_list)
    return rasterizer.to_rgba()


@lru_cache(maxsize=256)
def _get_blending_filter(color: Color) -> skia.ColorFilter:
    *rgb, opacity = color
    backdrop = srgb_to_linear(np.arange(256) / 255)
    tables = 255 * linear_to_srgb(opacity * np.array(rgb)[:, None] + (1 - opacity) * backdrop)
    return skia.TableColorFilter.MakeARGB(range(256), *tables.round().astype(int).tolist())
