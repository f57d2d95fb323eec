"""A style: the fill and line of each part, and a palette for everything around the parts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from ...base.color import Color
from ...base.options import MAX_LINE_WIDTH_MM

TRANSPARENT: Color = (0, 0, 0, 0)
PALETTE_NAMES = ("background", "text", "accent", "muted")

_BLACK: Color = (0, 0, 0, 1)
_HIGHLIGHT_EXTRA_WIDTH_MM = 0.4
_MIN_OVERLAY_WIDTH_MM = 0.7


@dataclass(frozen=True)
class PartStyle:
    """The appearance of one part."""

    fill: Color = TRANSPARENT
    line: Color = TRANSPARENT
    width: float = 0
    """The line width in millimetres."""
    visible: bool = True

    def to_highlighted_style(self, accent: Color) -> Self:
        """Return this style in the `accent` colour, with a wider line."""
        width = min(self.width + _HIGHLIGHT_EXTRA_WIDTH_MM, MAX_LINE_WIDTH_MM)
        if not self.fill[3]:
            return replace(self, line=accent, width=width)
        fill, line = (*accent[:3], self.fill[3]), _mix_colors(accent, _BLACK, 0.75, opacity=1)
        return replace(self, fill=fill, line=line, width=width)

    def to_muted_style(self, muted: Color, background: Color) -> Self:
        """Return this style in the `muted` colour, for a part that was not measured."""
        fill = _mix_colors(background, muted, 0.5, opacity=self.fill[3])
        return replace(self, fill=fill, line=(*muted[:3], self.line[3]))

    def to_overlay_style(self, tint: Color) -> Self:
        """Return this style as an unfilled outline in `tint`, to be drawn over another model."""
        width = max(self.width, _MIN_OVERLAY_WIDTH_MM)
        return replace(self, fill=(*tint[:3], 0), line=(*tint[:3], 1), width=width)


@dataclass(frozen=True)
class Style:
    """The appearance of a whole model."""

    name: str
    preset: str
    """The name of the preset that this style is, or is based on."""
    palette: Mapping[str, Color]
    """A colour for each of `PALETTE_NAMES`."""
    part_styles: Mapping[str, PartStyle]
    """Part name -> appearance."""
    highlights: frozenset[str] = frozenset()
    """The names of the highlighted parts."""


def _mix_colors(start: Color, end: Color, fraction: float, opacity: float) -> Color:
    red, green, blue, _ = (a + fraction * (b - a) for a, b in zip(start, end, strict=True))
    return red, green, blue, opacity
