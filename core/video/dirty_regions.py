"""Finds the rectangles in which two consecutive frames differ."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np

from ..scene.display_list import Polygon
from .skia_objects import skia

_BLOCK_SIZE_PIXELS = 16
"""Rectangles consist of whole blocks, which keeps subsampled chroma planes aligned."""


def find_dirty_regions(
    previous: Sequence[Polygon],
    current: Sequence[Polygon],
    bounds: Mapping[Polygon, skia.IRect],
    frame: skia.IRect,
) -> list[skia.IRect]:
    """Return disjoint rectangles within `frame` that cover all changes. `bounds` has both lists."""
    regions: list[skia.IRect] = []
    for old, new in _pair_changed_polygons(previous, current):
        old_bounds, new_bounds = bounds[old], bounds[new]
        for region in regions:
            if region.contains(old_bounds) and region.contains(new_bounds):
                break
        else:
            is_deformation = old is not new and old.sizes == new.sizes and old.color == new.color
            for change in _bound_movement(old, new) if is_deformation else (old_bounds, new_bounds):
                _merge_region(regions, change, frame)
    return regions


def _pair_changed_polygons(
    previous: Sequence[Polygon], current: Sequence[Polygon]
) -> Iterator[tuple[Polygon, Polygon]]:
    """Yield pairs of old and new. A polygon that is added or removed is paired with itself."""
    if len(previous) == len(current):
        yield from (
            (old, new) for old, new in zip(previous, current, strict=True) if old is not new
        )
        return
    matcher = SequenceMatcher(None, previous, current, autojunk=False)
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            removed, added = previous[old_start:old_end], current[new_start:new_end]
            pairs = (removed, added) if len(removed) == len(added) else ([*removed, *added],) * 2
            yield from zip(*pairs, strict=True)


def _bound_movement(old: Polygon, new: Polygon) -> list[skia.IRect]:
    """Return the bounds of the edges that moved, such as the lips of a face, if any did."""
    moved = np.flatnonzero(old.points.view(np.int64) != new.points.view(np.int64))
    if not len(moved):
        return []
    edge_ends = _get_neighbourhoods(new.sizes).take(moved, axis=0).ravel()
    x, y = np.concatenate([old.points.take(moved, axis=0), new.points.take(edge_ends, axis=0)]).T
    return [skia.Rect.MakeLTRB(x.min(), y.min(), x.max(), y.max()).roundOut()]


@lru_cache(maxsize=256)
def _get_neighbourhoods(sizes: tuple[int, ...]) -> np.ndarray:
    """Return the indices of each point's predecessor, itself and successor: (point_count, 3)."""
    size = np.repeat(sizes, sizes)[:, None]
    start = np.repeat(np.cumsum(sizes) - sizes, sizes)[:, None]
    return start + (np.arange(len(size))[:, None] - start + [-1, 0, 1]) % size


def _merge_region(regions: list[skia.IRect], change: skia.IRect, frame: skia.IRect) -> None:
    block = _BLOCK_SIZE_PIXELS
    top_left = [(edge - 1) // block * block for edge in (change.left(), change.top())]
    bottom_right = [(edge // block + 1) * block for edge in (change.right(), change.bottom())]
    region = skia.IRect.MakeLTRB(*top_left, *bottom_right)
    if region.intersect(frame):
        while other := next((r for r in regions if skia.IRect.Intersects(r, region)), None):
            regions.remove(other)
            region.join(other)
        regions.append(region)
