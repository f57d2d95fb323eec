"""Colours, line widths and visibility of the parts. Each preset is a style file in `presets`."""

from .part_names import parse_part_names
from .style import PartStyle, Style
from .style_files import DEFAULT_STYLE, load_style, load_style_presets, save_style

__all__ = [
    "DEFAULT_STYLE",
    "PartStyle",
    "Style",
    "load_style",
    "load_style_presets",
    "parse_part_names",
    "save_style",
]
