"""Loading of side.toml and front.toml, and expansion of their shorthand to control points."""

import tomllib
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .key_points import compute_front_key_points, compute_side_key_points, rotate_90_degrees
from .splines import fit_control_points
from .tongue import TONGUE_RUNS


class AnatomyView(StrEnum):
    """The two flat views. The values are the names of their tables, and scenes store them."""

    SIDE = "side"
    FRONT = "front"


VIEWS = tuple(AnatomyView)

PartEntry = dict[str, Any]
"""The table of one part in side.toml or front.toml."""

_DOT_RADII_MM = {AnatomyView.SIDE: 1.5, AnatomyView.FRONT: 1.1}
_MIRROR_X = np.array([-1, 1])


@cache
def load_view_table(view: AnatomyView) -> dict[str, Any]:
    """Return the parsed TOML file of `view`, which has the keys "runs" and "parts"."""
    return tomllib.loads(Path(__file__).with_name(f"{view}.toml").read_text(encoding="utf-8"))


def expand_control_points(view: AnatomyView, *items: str | list[float]) -> np.ndarray:
    """Concatenate `items` to control points (point_count, 2) in millimetres.

    An item is the name of a run, reversed by a leading minus sign, or a point. A point's optional
    third number is its multiplicity, and 3 makes a sharp corner.
    """
    return np.array(_expand_items(view, items), float)


def expand_outlines(view: AnatomyView, entry: PartEntry) -> Iterator[np.ndarray]:
    """Yield the control points (point_count, 2) of each spline of the part `entry`."""

    def expand_key(key: str) -> Iterator[np.ndarray]:
        return (expand_control_points(view, *items) for items in entry.get(key, []))

    for points in (*expand_key("outlines"), *expand_key("lines")):
        yield from _add_mirrored_copy(view, points)
    for points in expand_key("strokes"):
        yield from _add_mirrored_copy(view, _create_tapered_stroke(points, entry["width"]))
    for points in expand_key("frames"):
        yield from _create_frame(_join_mirrored_half(view, points), entry["width"])
    for *centre, x_radius, y_radius in entry.get("ovals", []):
        yield _create_ellipse(np.array(centre), (x_radius, y_radius))
    for points in expand_key("halves"):
        yield _join_mirrored_half(view, points)
    for points in expand_key("through"):
        yield fit_control_points(np.vstack([points, points[-2::-1] * _MIRROR_X]), closed=False)
    if "dots" in entry:
        is_side = view == AnatomyView.SIDE
        key_points = compute_side_key_points({}) if is_side else compute_front_key_points({})
        for name in entry["dots"]:
            yield _create_ellipse(key_points[name], (_DOT_RADII_MM[view], _DOT_RADII_MM[view]))


def _expand_items(view: AnatomyView, items: Iterable[str | list[float]]) -> list[list[float]]:
    points = []
    for item in items:
        if not isinstance(item, str):
            points += [item[:2]] * (int(item[2]) if len(item) > 2 else 1)
        elif item in TONGUE_RUNS:
            points += TONGUE_RUNS[item].tolist()
        else:
            run = _expand_items(view, load_view_table(view)["runs"][item.removeprefix("-")])
            points += run[::-1] if item.startswith("-") else run
    return points


def _add_mirrored_copy(view: AnatomyView, points: np.ndarray) -> list[np.ndarray]:
    return [points, points[::-1] * _MIRROR_X] if view == AnatomyView.FRONT else [points]


def _join_mirrored_half(view: AnatomyView, half: np.ndarray) -> np.ndarray:
    return np.vstack([half, half[-2:0:-1] * _MIRROR_X]) if view == AnatomyView.FRONT else half


def _create_frame(centreline: np.ndarray, width: float) -> list[np.ndarray]:
    """Return the outer and inner edge of a band of `width` along a rounded rectangle."""
    minimum, maximum = centreline.min(0), centreline.max(0)
    outward = (2 * centreline - minimum - maximum) / (maximum - minimum) * width / 2
    return [centreline + outward, centreline - outward]


def _create_ellipse(centre: np.ndarray, radii: tuple[float, float]) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 12 if radii[0] > 10 else 6, endpoint=False)
    unit_circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return fit_control_points(centre + radii * unit_circle, closed=True)


def _create_tapered_stroke(centreline: np.ndarray, width: float) -> np.ndarray:
    """Return a closed outline of `width` along `centreline` that tapers to a point at each end."""
    tangents = (centreline[2:] - centreline[:-2]) / 2
    normals = rotate_90_degrees(tangents) / np.linalg.norm(tangents, axis=1, keepdims=True)
    inner, offsets = centreline[1:-1], normals * width / 2
    start_corner, end_corner = centreline[[0] * 3], centreline[[-1] * 3]
    return np.vstack([start_corner, inner + offsets, end_corner, (inner - offsets)[::-1]])
