"""The teacher's sub-panels: captions, timing, a second recording and handouts."""

from typing import Any

from bpy.types import Context

from .lesson_updates import draw_update_button
from .panel import SubPanel, draw_fields
from .settings import get_settings

_HANDOUT_BUTTONS: dict[str, Any] = {
    "sheet": ("Sheet of Key Poses", "IMGDISPLAY"),
    "poses": ("A File for Each Sound", "RENDERLAYERS"),
    "png": ("This Frame", "IMAGE_DATA"),
}
_SVG_FORMATS = {"sheet": "svg-sheet", "poses": "svg-poses", "png": "svg"}


class ARTICULENS_PT_captions(SubPanel):
    """The options for captions and signals."""

    bl_label = "Captions"
    bl_parent_id = "ARTICULENS_PT_lesson"
    bl_order = 1

    def draw(self, context: Context) -> None:
        settings, layout = get_settings(context.scene), self.layout
        layout.prop(settings, "caption", text="", placeholder="Words to show")
        draw_fields(layout, settings, "sounds", "part_names")
        layout.prop(settings, "waveform")
        layout.prop(settings, "pitch")
        draw_update_button(layout, context)


class ARTICULENS_PT_timing(SubPanel):
    """The options for speed, repetition and trimming."""

    bl_label = "Slow Motion and Trimming"
    bl_parent_id = "ARTICULENS_PT_lesson"
    bl_order = 2

    def draw(self, context: Context) -> None:
        settings, layout = get_settings(context.scene), self.layout
        layout.prop(settings, "speed", slider=True)
        layout.prop(settings, "repeat")
        layout.prop(settings, "trim")
        row = layout.row(align=True)
        row.prop(settings, "trim_start")
        row.prop(settings, "trim_end")
        draw_update_button(layout, context)


class ARTICULENS_PT_compare(SubPanel):
    """The options for a second recording."""

    bl_label = "Compare"
    bl_parent_id = "ARTICULENS_PT_lesson"
    bl_order = 3

    def draw(self, context: Context) -> None:
        settings, layout = get_settings(context.scene), self.layout
        layout.prop(settings, "compare", text="", placeholder="Second Recording")
        layout.prop(settings, "compare_text", text="", placeholder="Or words as they should be")
        column = layout.column()
        column.active = bool(settings.compare or settings.compare_text or settings.estimate)
        for name in ("label", "compare_label", "compare_caption"):
            placeholder = settings.bl_rna.properties[name].name
            column.prop(settings, name, text="", placeholder=placeholder)
        draw_fields(column, settings, "hear").active = bool(settings.compare)
        column.prop(settings, "overlay")
        draw_update_button(layout, context)


class ARTICULENS_PT_handouts(SubPanel):
    """The buttons that write stills and GIFs."""

    bl_label = "Handouts and Slides"
    bl_parent_id = "ARTICULENS_PT_outputs"
    bl_order = 1

    def draw(self, context: Context) -> None:
        column: Any = self.layout.column()
        operator_id = "articulens.render_video"
        for format_name, (label, icon) in _HANDOUT_BUTTONS.items():
            row = column.split(factor=0.78, align=True)
            row.operator(operator_id, text=label, icon=icon).format = format_name
            row.operator(operator_id, text="SVG").format = _SVG_FORMATS[format_name]
        column.operator(operator_id, text="Looping GIF", icon="FILE_REFRESH").format = "gif"


CLASSES = (
    ARTICULENS_PT_captions,
    ARTICULENS_PT_timing,
    ARTICULENS_PT_compare,
    ARTICULENS_PT_handouts,
)
