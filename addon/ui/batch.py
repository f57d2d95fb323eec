"""Many Videos: renders a directory or a spreadsheet of recordings in the scene's style."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, PropertyGroup, Scene

from ...core.base.errors import InputError, warn_user
from ...core.base.messages import Message
from ...core.base.options import BatchOptions, ClipOptions, LessonOptions, PictureOptions
from ...core.base.tasks import Task
from ..blender.stored_keys import BATCH_SETTINGS_KEY
from ..blender.translation import translate_message
from .panel import SubPanel, draw_fields
from .render_video import FORMAT_ITEMS
from .runner import TaskOperator
from .settings import add_option_properties, get_clip_options, read_option_values

_PATH_OPTIONS: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"}
_DEFAULT_DIRECTORY_NAME = "videos"


@add_option_properties(PictureOptions, BatchOptions, only=("quality", "align", "redo"))
class ARTICULENS_PG_batch(PropertyGroup):
    """The inputs of Many Videos."""

    source: props.StringProperty(
        name="Recordings",
        description="A folder of recordings, or a spreadsheet with the columns file and words",
        subtype="FILE_PATH",
        options=_PATH_OPTIONS,
    )
    output: props.StringProperty(
        name="Videos",
        description="The folder for the videos; by default one named videos beside the recordings",
        subtype="DIR_PATH",
        options=_PATH_OPTIONS,
    )
    format: props.EnumProperty(name="Format", items=FORMAT_ITEMS, default="mp4")


class ARTICULENS_OT_render_batch(TaskOperator):
    """Make a video of each recording. Those that are up to date are left as they are"""

    bl_idname = "articulens.render_batch"
    bl_label = "Render All"

    def create_task(self, context: Context) -> Task[str]:
        from ..blender.scenes import open_scene_copy
        from ..render.jobs import fingerprint_appearance, render_batch

        scene, batch = context.scene, getattr(context.scene, BATCH_SETTINGS_KEY)
        if not batch.source:
            raise InputError("There is nothing to render. Choose a folder or a spreadsheet.")
        source = Path(bpy.path.abspath(batch.source))
        default_output = (source if source.is_dir() else source.parent) / _DEFAULT_DIRECTORY_NAME
        output = f"{bpy.path.abspath(batch.output) or default_output}/"
        options = replace(
            _drop_recording_options(get_clip_options(scene)), **read_option_values(batch)
        )
        batch_options = BatchOptions(align=batch.align, redo=batch.redo, jobs=1)
        format, scenes = batch.format, partial(open_scene_copy, scene)
        fingerprint = yield from fingerprint_appearance(scenes)
        report = yield from render_batch(
            scenes, [source], output, format, options, batch_options, fingerprint
        )
        # Only an error opens a pop-up, but in a script it would raise.
        for failure in map(translate_message, report.failures):
            self.report({"ERROR" if self.options.is_invoke else "WARNING"}, failure)
        return report.summary()


def _drop_recording_options(options: ClipOptions) -> ClipOptions:
    """Reset the options that belong to one recording, with a warning for each that was set."""
    general = options.drop_recording_options()
    for spec in LessonOptions.get_specs():
        if getattr(options, spec.name) != getattr(general, spec.name):
            warn_user(
                "Render All did not use {option}, which belongs to one recording. Give it for "
                "each recording in the spreadsheet column `{column}`.",
                option=Message(spec.label),
                column=spec.name,
            )
    return general


class ARTICULENS_PT_batch(SubPanel):
    """The inputs and the buttons of Many Videos."""

    bl_label = "Many Videos"
    bl_parent_id = "ARTICULENS_PT_outputs"
    bl_order = 2

    def draw(self, context: Context) -> None:
        self.layout.operator("articulens.split_memo", icon="SNAP_EDGE")
        batch = getattr(context.scene, BATCH_SETTINGS_KEY)
        draw_fields(self.layout, batch, "source", "output", "format", "quality", "align", "redo")
        self.layout.operator(ARTICULENS_OT_render_batch.bl_idname, icon="RENDER_ANIMATION")


CLASSES = (ARTICULENS_PG_batch, ARTICULENS_OT_render_batch, ARTICULENS_PT_batch)


def register() -> None:
    """Add the inputs of Many Videos to scenes."""
    setattr(Scene, BATCH_SETTINGS_KEY, props.PointerProperty(type=ARTICULENS_PG_batch))


def unregister() -> None:
    """Remove the inputs of Many Videos from scenes."""
    delattr(Scene, BATCH_SETTINGS_KEY)
