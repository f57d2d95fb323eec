"""The Words sub-panel, Text Alone, and the chart of phones."""

from dataclasses import replace
from typing import Any

from bpy import props
from bpy.types import Context, UILayout

from ...core.base.options import ClipOptions
from ...core.base.tasks import Task
from .lesson_updates import find_leftover_options, finish_import, get_lesson_rig
from .panel import SubPanel
from .runner import TaskOperator
from .settings import get_clip_options, get_settings

_CHART_COLUMN_COUNT = 5
_MANNER_HEADINGS = {
    "vowel": "Vowels",
    "stop": "Stops",
    "affricate": "Affricates",
    "fricative": "Fricatives",
    "nasal": "Nasals",
}
_OTHER_MANNERS_HEADING = "Approximants"


class ARTICULENS_OT_show_text(TaskOperator):
    """Show how the words are said, with no recording"""

    bl_idname = "articulens.show_text"
    bl_label = "Text Alone"
    bl_options = {"UNDO"}

    def create_task(self, context: Context) -> Task[None]:
        from ..document.importing import import_source
        from ..document.viewport import fit_timelines, show_in_viewport
        from ..rig import get_active_rig

        scene, options = context.scene, get_clip_options(context.scene, use_words=True)
        is_current = _is_current_text(context, options)
        leftovers = {} if is_current else find_leftover_options(context, self)
        options = replace(options, **leftovers)
        rig, _ = yield from import_source(scene, None, options, get_active_rig(context))
        finish_import(scene, self, options, leftovers)
        show_in_viewport(scene, rig)
        fit_timelines(scene)


def _is_current_text(context: Context, options: ClipOptions) -> bool:
    from ..document.storage import load_stored_clip

    if (rig := get_lesson_rig(context)) is None:
        return False
    clip = load_stored_clip(rig).source
    return clip.source is None and clip.name == " ".join((options.text or "").split())


class ARTICULENS_OT_show_sound(TaskOperator):
    """Show this sound"""

    bl_idname = "articulens.show_sound"
    bl_label = "Show Sound"
    bl_options = {"UNDO", "INTERNAL"}

    symbol: props.StringProperty(options={"HIDDEN"})
    language: props.StringProperty(options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        from ...core.phonetics.inventory import find_phone

        phone = find_phone(properties.symbol, properties.language)
        return f"{phone.spelling}: {phone.example}"

    def create_task(self, context: Context) -> Task[None]:
        from ..document.importing import import_phone
        from ..document.viewport import show_in_viewport
        from ..rig import get_active_rig

        scene = context.scene
        options = ClipOptions(language=self.language or None, pace=get_clip_options(scene).pace)
        show_in_viewport(
            scene, (yield from import_phone(scene, self.symbol, options, get_active_rig(context)))
        )


class ARTICULENS_PT_words(SubPanel):
    """The text of a recording, or text without one."""

    bl_label = "Words"
    bl_parent_id = "ARTICULENS_PT_sources"
    bl_order = 1

    def draw(self, context: Context) -> None:
        settings = get_settings(context.scene)
        self.layout.prop(settings, "text", text="", placeholder="Words, pinyin or IPA")
        self.layout.prop(settings, "text_file", text="", placeholder="Or a text file")
        column = self.layout.column()
        column.active = bool(settings.text or settings.text_file)
        column.prop(settings, "use_words")
        row = column.row(align=True)
        row.operator(ARTICULENS_OT_show_text.bl_idname)
        row.prop(settings, "pace")


class ARTICULENS_PT_chart(SubPanel):
    """A button for each phone of a language."""

    bl_label = "Chart of Sounds"
    bl_parent_id = "ARTICULENS_PT_sources"
    bl_order = 2

    def draw(self, context: Context) -> None:
        from ...core.phonetics.inventory import load_languages

        settings = get_settings(context.scene)
        self.layout.prop(settings, "chart_language", expand=True)
        phones = load_languages()[settings.chart_language].phones.values()
        for manner in (*_MANNER_HEADINGS, None):
            group = [
                p for p in phones if (p.manner if p.manner in _MANNER_HEADINGS else None) == manner
            ]
            _draw_phone_buttons(
                self.layout, _MANNER_HEADINGS.get(manner or "", _OTHER_MANNERS_HEADING), group
            )


def _draw_phone_buttons(layout: UILayout, heading: str, phones: list[Any]) -> None:
    column = layout.column(align=True)
    column.label(text=heading)
    grid = column.grid_flow(
        row_major=True, columns=_CHART_COLUMN_COUNT, even_columns=True, align=True
    )
    for phone in phones:
        name = phone.spelling if phone.language == "zh" else phone.symbol
        button: Any = grid.operator(ARTICULENS_OT_show_sound.bl_idname, text=name, translate=False)
        button.symbol, button.language = phone.symbol, phone.language


CLASSES = (
    ARTICULENS_OT_show_text,
    ARTICULENS_OT_show_sound,
    ARTICULENS_PT_words,
    ARTICULENS_PT_chart,
)
