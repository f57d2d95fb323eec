"""Overlay primitives: flat shapes, each placed in the frame for a time interval.

The frame's shorter side has length 1, its centre is the origin, and y is up.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..base.box import Box

ROLES = ("muted", "text", "accent", "first", "second")
"""Overlay colours from back to front: three of the style's, then those of two overlaid rigs."""


@dataclass(frozen=True, eq=False)
class OverlayShape:
    """A filled outline. Shapes compare by identity, so instances can share one."""

    loops: tuple[np.ndarray, ...]
    """(point_count, 2) each. Loops do not cross, and a hole runs against the loop around it."""


UNIT_SQUARE = OverlayShape((np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]),))


@dataclass(frozen=True, slots=True)
class OverlayInstance:
    """A shape scaled by (`width`, `height`), moved to (`x`, `y`) and visible for an interval."""

    shape: OverlayShape
    role: str
    x: float
    y: float
    width: float = 1.0
    height: float = 1.0
    start: float = -math.inf
    """In seconds, as is `end`."""
    end: float = math.inf
    x_velocity: float = 0.0
    """Distance moved to the right in each second after `start`."""


def create_rectangle(
    box: Box, role: str, start: float = -math.inf, end: float = math.inf, x_velocity: float = 0.0
) -> OverlayInstance:
    """Return an instance that fills `box` from `start` to `end` seconds."""
    return OverlayInstance(
        UNIT_SQUARE, role, box.left, box.bottom, box.width, box.height, start, end, x_velocity
    )
