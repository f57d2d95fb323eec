"""How options, highlights, missing measurements and overlays change a style."""

from collections.abc import Mapping
from dataclasses import replace

from ..anatomy.parts import PARTS
from ..base.color import Color, hex_to_color
from ..base.options import PictureOptions
from .styles import PartStyle, Style, load_style, parse_part_names

HEAD_ROLES = ("first", "second")
"""The overlay roles that take the line colour of each head's `LEGEND_PART`."""
LEGEND_PART = "tongue"

_OVERLAY_ROLES = {"side": {"tongue", "lip", "velum", "teeth", "curve"}, "front": {"lip", "curve"}}
"""The roles of the parts that an overlaid head shows, by view."""
_BLUE, _PINK = hex_to_color("#0a7cff"), hex_to_color("#ff2d95")
"""Both are visible on light and dark backgrounds."""


def apply_style_options(style: Style, options: PictureOptions) -> Style:
    """Return `style` with the `style`, `highlight` and `hide` of `options` applied."""
    style = load_style(options.style) if options.style else style
    hidden_parts = parse_part_names(options.hide or "")
    return replace(
        style,
        highlights=frozenset(parse_part_names(options.highlight or "")) or style.highlights,
        part_styles={
            name: replace(part_style, visible=False) if name in hidden_parts else part_style
            for name, part_style in style.part_styles.items()
        },
    )


def resolve_part_style(
    name: str,
    base_style: PartStyle,
    palette: Mapping[str, Color],
    *,
    is_highlighted: bool,
    is_unmeasured: bool,
    overlay_tint: Color | None,
) -> PartStyle:
    """Return the style that the part `name` is drawn in."""
    part = PARTS[name]
    style = replace(base_style, width=0) if part.overlay else base_style
    if is_unmeasured:
        style = style.to_muted_style(palette["muted"], palette["background"])
    if overlay_tint:
        is_visible = style.visible and part.role in _OVERLAY_ROLES[part.view]
        style = replace(style.to_overlay_style(overlay_tint), visible=is_visible)
    return style.to_highlighted_style(palette["accent"]) if is_highlighted else style


def select_overlay_tint(style: Style) -> Color:
    """Return an outline colour that contrasts with the tongue of `style`."""
    red, _, blue, opacity = style.part_styles[LEGEND_PART].fill
    return _PINK if opacity and blue > 2 * red else _BLUE
