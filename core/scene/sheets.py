"""Crops stills and arranges them on a sheet."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .display_list import DisplayList

_CROP_MARGIN_FRACTION = 0.04
_SHEET_ASPECT_RATIO = 1.4
_MAX_SINGLE_ROW_ASPECT_RATIO = 4


def crop_stills(stills: Sequence[DisplayList]) -> Sequence[DisplayList]:
    """Remove the empty border that all `stills` share. An engine's pixels are not cropped."""
    if not all(still.polygons for still in stills):
        return stills
    size = stills[0].width, stills[0].height
    points = np.concatenate([polygon.points for still in stills for polygon in still.polygons])
    margin = _CROP_MARGIN_FRACTION * min(size)
    origin = np.floor(points.min(axis=0) - margin).clip(0)
    width, height = (np.minimum(points.max(axis=0) + margin, size) - origin).astype(int).tolist()
    return [
        DisplayList(
            width,
            height,
            still.background,
            tuple(replace(polygon, points=polygon.points - origin) for polygon in still.polygons),
        )
        for still in stills
    ]


def count_sheet_columns(stills: Sequence[DisplayList]) -> int:
    """Return the column count that gives a sheet of `stills` the shape of a landscape page."""
    row_aspect_ratio = len(stills) * stills[0].width / stills[0].height
    if row_aspect_ratio <= _MAX_SINGLE_ROW_ASPECT_RATIO:
        return len(stills)
    return math.ceil(len(stills) / round(math.sqrt(row_aspect_ratio / _SHEET_ASPECT_RATIO)))
