"""An axis-aligned rectangle."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Box:
    """A rectangle in a coordinate system whose y axis points up."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        """The extent along x."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """The extent along y."""
        return self.top - self.bottom

    @property
    def center(self) -> tuple[float, float]:
        """The x and y of the middle."""
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    @property
    def size(self) -> np.ndarray:
        """The width and height, shape (2,)."""
        return np.array([self.width, self.height])
