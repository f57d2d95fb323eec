"""The list of a recording's phones, and the operators that correct them."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.app.translations import pgettext_iface
from bpy.types import Context, Event, Operator, UILayout

from ...core.base.messages import Message
from ...core.base.tasks import Task
from .lesson_updates import get_lesson_rig, require_lesson_rig
from .panel import SubPanel, draw_fields
from .runner import TaskOperator
from .settings import get_clip_options

_PAGE_ROW_COUNT = 8
_NO_PHONE = "NOTHING"
_HIDDEN_OPTIONS: Any = {"HIDDEN", "SKIP_SAVE"}


class _PhoneProperties:
    index: props.IntProperty(options=_HIDDEN_OPTIONS)
    second: props.BoolProperty(options=_HIDDEN_OPTIONS)

    def get_rig(self, context: Context) -> Any:
        from ..document.storage import get_second_rig

        rig = require_lesson_rig(context)
        return (self.second and get_second_rig(context.scene, rig)) or rig


class ARTICULENS_OT_go_to_sound(_PhoneProperties, Operator):
    """Show this sound"""

    bl_idname = "articulens.go_to_sound"
    bl_label = "Show Sound"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> set[Any]:
        from ..document.playhead import seek_to_phone

        seek_to_phone(context.scene, self.get_rig(context), self.index)
        return {"FINISHED"}


def _get_phone_items(operator: Any, context: Context | None) -> list[Any]:
    return _build_phone_items(operator.language, operator.present)


@cache
def _build_phone_items(language: str, present: str) -> list[Any]:
    """Build the enum items. The cache keeps their strings alive, which Blender does not."""
    from ...core.phonetics.corrections import list_replacement_phones, spell_phone

    items: list[Any] = [(_NO_PHONE, "Nothing", "", 0)]
    for heading, vowels in (("Consonants", False), ("Vowels", True)):
        items.insert(len(items) if vowels else 0, ("", heading, ""))
        items += [
            (f"[{p.symbol}]", f"{spell_phone(p.symbol, p.language)}   {p.example}", "", number)
            for number, p in enumerate(list_replacement_phones(language or None, present), 1)
            if p.is_vowel == vowels
        ]
    return items


class ARTICULENS_OT_correct_sound(_PhoneProperties, TaskOperator):
    """Change this sound or move its boundaries. Only its own part of the animation changes"""

    bl_idname = "articulens.correct_sound"
    bl_label = "Correct Sound"
    bl_options = {"UNDO", "INTERNAL"}

    language: props.StringProperty(options=_HIDDEN_OPTIONS)
    present: props.StringProperty(options=_HIDDEN_OPTIONS)
    sound: props.EnumProperty(name="Sound", items=_get_phone_items, options={"SKIP_SAVE"})
    added: props.EnumProperty(name="Followed By", items=_get_phone_items, options={"SKIP_SAVE"})
    start: props.FloatProperty(name="From", min=0, step=1, options={"SKIP_SAVE"})
    end: props.FloatProperty(name="To", min=0, step=1, options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        from ..document.playhead import seek_to_phone
        from ..document.storage import get_stored_language, get_stored_phones

        rig = self.get_rig(context)
        phone = get_stored_phones(rig)[self.index]
        self.language = get_clip_options(context.scene).language or get_stored_language(rig) or ""
        self.present = phone.text
        self.sound, self.added = f"[{phone.text}]", _NO_PHONE
        self.start, self.end = phone.start, phone.end
        seek_to_phone(context.scene, rig, self.index)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        draw_fields(self.layout, self, "sound", "added", "start", "end")

    def create_task(self, context: Context) -> Task[None]:
        from ...core.phonetics.corrections import revise_phone
        from ..document.lesson_updates import apply_correction

        is_set = self.properties.is_property_set
        symbols = " ".join(sound for sound in (self.sound, self.added) if sound != _NO_PHONE)
        revision = partial(
            revise_phone,
            index=self.index,
            sounds=symbols if is_set("sound") else None,
            **{side: round(getattr(self, side), 4) for side in ("start", "end") if is_set(side)},
        )
        apply_correction(context.scene, self.get_rig(context), revision)
        yield from ()


class ARTICULENS_OT_follow_markers(TaskOperator):
    """Start each sound where you have dragged its marker on the timeline"""

    bl_idname = "articulens.follow_markers"
    bl_label = "Follow Moved Markers"
    bl_options = {"UNDO"}

    def create_task(self, context: Context) -> Task[None]:
        from ..document.lesson_updates import apply_marker_moves

        apply_marker_moves(context.scene, require_lesson_rig(context))
        yield from ()


class ARTICULENS_OT_find_sounds(TaskOperator):
    """Name the sounds with the default method. The movement stays as it is"""

    bl_idname = "articulens.find_sounds"
    bl_label = "Find the Sounds"
    bl_options = {"UNDO"}

    def create_task(self, context: Context) -> Task[None]:
        from ..document.lesson_updates import recognize_missing_phones

        return recognize_missing_phones(
            context.scene, require_lesson_rig(context), get_clip_options(context.scene)
        )


class ARTICULENS_OT_save_sounds(TaskOperator):
    """Save the corrected sounds as a TextGrid, which Praat opens and Import Speech takes"""

    bl_idname = "articulens.save_sounds"
    bl_label = "Save as TextGrid"

    filepath: props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        from ..render.writing import suggest_output_path

        self.filepath = str(suggest_output_path(context.scene).with_suffix(".TextGrid"))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def create_task(self, context: Context) -> Task[str]:
        from ..document.lesson_updates import export_phones

        export_phones(require_lesson_rig(context), path := Path(bpy.path.abspath(self.filepath)))
        yield from ()
        return Message("Saved {path}", path=path)


class ARTICULENS_PT_corrections(SubPanel):
    """The phone lists of the lesson."""

    bl_label = "Correct the Sounds"
    bl_parent_id = "ARTICULENS_PT_lesson"
    bl_order = 4

    def draw(self, context: Context) -> None:
        layout = self.layout
        if (rig := get_lesson_rig(context)) is None:
            layout.label(text="Import speech first")
            return
        from ..document.storage import get_second_rig, get_stored_phones

        if not get_stored_phones(rig):
            layout.operator(ARTICULENS_OT_find_sounds.bl_idname, icon="VIEWZOOM")
            return
        _draw_phone_list(layout.box(), context, rig, second=False)
        if (second := get_second_rig(context.scene, rig)) and get_stored_phones(second):
            layout.label(text="Second Recording")
            _draw_phone_list(layout.box(), context, second, second=True)
        layout.operator(ARTICULENS_OT_follow_markers.bl_idname, icon="MARKER_HLT")
        layout.operator(ARTICULENS_OT_save_sounds.bl_idname, icon="EXPORT")


def _draw_phone_list(layout: UILayout, context: Context, rig: Any, second: bool) -> None:
    """Draw the page of the phone list that contains the playhead."""
    from ...core.phonetics.corrections import has_low_confidence, spell_phone
    from ..document.playhead import get_current_phone_index
    from ..document.storage import get_stored_language, get_stored_phones

    def draw_button(
        row: Any, index: int, operator_class: Any = ARTICULENS_OT_go_to_sound, **appearance: Any
    ) -> None:
        button = row.operator(
            operator_class.bl_idname, translate=False, **{"text": "", **appearance}
        )
        button.index, button.second = index, second

    phones, current_index = get_stored_phones(rig), get_current_phone_index(context.scene, rig)
    first, language = current_index - current_index % _PAGE_ROW_COUNT, get_stored_language(rig)
    column = layout.column(align=True)
    for index, phone in enumerate(phones[first : first + _PAGE_ROW_COUNT], first):
        row = column.row(align=True)
        cells = row.split(factor=0.5, align=True)
        name, times = spell_phone(phone.text, language), f"{phone.start:.2f}–{phone.end:.2f}"
        icon = "QUESTION" if has_low_confidence(phone) else "BLANK1"
        draw_button(cells, index, text=name, icon=icon, depress=index == current_index)
        draw_button(cells, index, text=times, depress=index == current_index)
        draw_button(row, index, ARTICULENS_OT_correct_sound, icon="GREASEPENCIL")
    if len(phones) > _PAGE_ROW_COUNT:
        row = layout.row(align=True)
        draw_button(row, first - _PAGE_ROW_COUNT, icon="TRIA_UP")
        draw_button(row, first + _PAGE_ROW_COUNT, icon="TRIA_DOWN")
        if indices := [index for index, phone in enumerate(phones) if has_low_confidence(phone)]:
            next_index = next((index for index in indices if index > current_index), indices[0])
            draw_button(row, next_index, text=pgettext_iface("Next Doubtful"), icon="QUESTION")


CLASSES = (
    ARTICULENS_OT_go_to_sound,
    ARTICULENS_OT_correct_sound,
    ARTICULENS_OT_follow_markers,
    ARTICULENS_OT_find_sounds,
    ARTICULENS_OT_save_sounds,
    ARTICULENS_PT_corrections,
)
