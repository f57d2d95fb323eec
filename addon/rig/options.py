"""Applies the view and style options to an existing rig."""

from ...core.base.choices import View
from ...core.base.options import PictureOptions
from ...core.scene.part_styles import apply_style_options
from ...core.scene.view_layout import resolve_view
from .layout import arrange_views
from .model import Rig
from .styles import apply_style, read_style, set_highlighted_parts, set_parts_visible
from .surfaces.display import apply_3d_options


def apply_rig_options(rig: Rig, options: PictureOptions, aspect_ratio: float) -> None:
    """Apply the options that are not None, and keep the artist's other edits."""
    apply_3d_options(rig, options)
    is_entering_3d = options.head and rig.view != View.THREE_D
    if options.view or options.size or options.angle or is_entering_3d:
        arrange_views(rig, resolve_view(options, rig.view), aspect_ratio)
    if not (options.style or options.highlight or options.hide):
        return
    style = apply_style_options(read_style(rig), options)
    if options.style:
        apply_style(rig, style)
        return
    set_highlighted_parts(rig, style.highlights)
    set_parts_visible(
        rig, [n for n, part_style in style.part_styles.items() if not part_style.visible], False
    )
