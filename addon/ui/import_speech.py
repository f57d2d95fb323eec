"""Import Speech, from the panel, from File > Import and by drag and drop; and Play."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event, FileHandler, Operator

from ...core.base.errors import InputError
from ...core.base.options import ClipOptions
from ...core.base.tasks import Task
from ...core.formats.sources import RECORDING_SUFFIXES, get_movement_suffixes
from .lesson_updates import find_leftover_options, finish_import, get_lesson_rig
from .panel import TEXTGRID_OPTION_NAMES, draw_analysis_options, draw_fields, poll_speech
from .runner import EXPECTED_ERRORS, TaskOperator, report_error
from .settings import (
    add_option_properties,
    get_clip_options,
    get_settings,
    warn_of_inapplicable_keywords,
)

_SUFFIXES = (*RECORDING_SUFFIXES, *get_movement_suffixes())


@add_option_properties(ClipOptions)
class ARTICULENS_OT_import_speech(TaskOperator):
    """Animate the mouth from a recording, a saved track, a TextGrid or an EMA recording"""

    bl_idname = "articulens.import_speech"
    bl_label = "Import Speech"
    bl_options = {"UNDO"}

    filepath: props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    filter_glob: props.StringProperty(default="*" + ";*".join(_SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        draw_analysis_options(self.layout, context)
        if self.filepath.lower().endswith(".textgrid"):
            draw_fields(self.layout, get_settings(context.scene), *TEXTGRID_OPTION_NAMES)

    def create_task(self, context: Context) -> Task[None]:
        from ..document.importing import import_source
        from ..document.viewport import fit_timelines, show_in_viewport
        from ..rig import get_active_rig

        scene, source = context.scene, bpy.path.abspath(self.filepath) or None
        is_current = _is_current_source(context, source)
        leftovers = {} if is_current else find_leftover_options(context, self)
        settings, options = get_settings(scene), replace(get_clip_options(scene, self), **leftovers)
        if settings.use_words and not (options.text or options.text_file):
            raise InputError("Use the Words is on but there are none, so type them or turn it off.")
        warn_of_inapplicable_keywords(source, "blend", options)
        rig, _ = yield from import_source(scene, source, options, get_active_rig(context))
        # The words belong to this recording, and must not be applied to the next.
        settings.use_words = False
        finish_import(scene, self, options, leftovers)
        show_in_viewport(scene, rig)
        fit_timelines(scene)


def _is_current_source(context: Context, source: str | None) -> bool:
    from ..document.animation import get_source_path

    rig = get_lesson_rig(context)
    return bool(rig and source and get_source_path(rig) == Path(source).absolute())


class ARTICULENS_OT_play(Operator):
    """Play or pause the speech"""

    bl_idname = "articulens.play"
    bl_label = "Play"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return poll_speech(cls, context)

    def execute(self, context: Context) -> set[Any]:
        try:
            from ..document.importing import synchronize_scene

            synchronize_scene(context.scene)
        except EXPECTED_ERRORS as error:
            return report_error(self, error)
        return bpy.ops.screen.animation_play()


class ARTICULENS_FH_speech(FileHandler):
    """Imports a file that is dropped on a 3D view."""

    bl_label = "Import Speech"
    bl_import_operator = ARTICULENS_OT_import_speech.bl_idname
    bl_file_extensions = ";".join(_SUFFIXES)

    @classmethod
    def poll_drop(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")


def _draw_menu_item(menu: Any, *_: object) -> None:
    menu.layout.operator(ARTICULENS_OT_import_speech.bl_idname, text="Speech (Articulens)")


CLASSES = (ARTICULENS_OT_import_speech, ARTICULENS_OT_play, ARTICULENS_FH_speech)


def register() -> None:
    """Add the item to File > Import."""
    bpy.types.TOPBAR_MT_file_import.append(_draw_menu_item)


def unregister() -> None:
    """Remove the item from File > Import."""
    bpy.types.TOPBAR_MT_file_import.remove(_draw_menu_item)
