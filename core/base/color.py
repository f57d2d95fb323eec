"""Conversion between linear colors, which Blender stores, and sRGB, which files store."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

Color = tuple[float, float, float, float]
"""Linear red, green and blue, and opacity."""


def linear_to_srgb(linear: ArrayLike) -> np.ndarray:
    """Encode linear components, clipped to 0..1, as sRGB of the same shape."""
    values = np.asarray(linear).clip(0, 1)
    return np.where(values <= 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)


def srgb_to_linear(srgb: ArrayLike) -> np.ndarray:
    """Decode sRGB components in 0..1 to linear ones of the same shape."""
    srgb = np.asarray(srgb)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def replace_opacity(color: Sequence[float], opacity: float) -> Color:
    """Return the red, green and blue of `color` with `opacity`."""
    return color[0], color[1], color[2], opacity


def color_to_bytes(color: Color) -> bytes:
    """Return `color` as four bytes: sRGB and opacity."""
    return bytes(
        round(255 * value) for value in (*linear_to_srgb(color[:3]), np.clip(color[3], 0, 1))
    )


def hex_to_color(text: str) -> Color:
    """Return the linear color of `#rrggbb` or `#rrggbbaa`."""
    red, green, blue, alpha = np.array([*bytes.fromhex(text[1:].ljust(8, "f"))]) / 255
    return (*srgb_to_linear([red, green, blue]).tolist(), float(alpha))


def color_to_hex(color: Color) -> str:
    """Return `color` as `#rrggbb`, or as `#rrggbbaa` if it is translucent."""
    return "#" + color_to_bytes(color).removesuffix(b"\xff").hex()
