"""The Render Video operator."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event

from ...core.base.errors import InputError
from ...core.base.manifest import protect_images, protect_output
from ...core.base.messages import Message
from ...core.base.options import PictureOptions
from ...core.base.output_formats import OUTPUT_FORMATS, OUTPUT_SUFFIXES
from ...core.base.tasks import Task
from ..blender.properties import create_enum_items
from .panel import poll_speech
from .runner import TaskOperator
from .settings import add_option_properties, get_clip_options, warn_of_inapplicable_keywords

FORMAT_ITEMS = create_enum_items({name: output.label for name, output in OUTPUT_FORMATS.items()})


@add_option_properties(PictureOptions, only=("quality", "engine", "transparent"))
class ARTICULENS_OT_render_video(TaskOperator):
    """Write what the scene shows as a video with its sound, or as a still"""

    bl_idname = "articulens.render_video"
    bl_label = "Render Video"

    filepath: props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})
    format: props.EnumProperty(
        name="Format", items=FORMAT_ITEMS, default="mp4", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return poll_speech(cls, context) and super().poll(context)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        from ..render.writing import suggest_output_path

        suffix = OUTPUT_SUFFIXES[self.format]
        self.filepath = str(suggest_output_path(context.scene).with_suffix(suffix))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Change the suffix of `filepath` to that of the selected format."""
        old_path, old_suffix = self.filepath, Path(self.filepath).suffix
        if self.properties.is_property_set("format") and old_suffix in OUTPUT_SUFFIXES.values():
            self.filepath = old_path.removesuffix(old_suffix) + OUTPUT_SUFFIXES[self.format]
        return self.filepath != old_path

    def create_task(self, context: Context) -> Task[str]:
        from ...core.batch.planning import resolve_format
        from ..render.writing import write_scene
        from ..rig import get_active_rig

        path, format_name = Path(bpy.path.abspath(self.filepath)), self.format
        if not self.filepath or (path.is_dir() and OUTPUT_SUFFIXES[format_name]):
            raise InputError("The video has no name yet. Give it one.")
        if path.suffix:
            explicit_format = format_name if self.properties.is_property_set("format") else None
            format_name = resolve_format(path, explicit_format, OUTPUT_SUFFIXES)
        # The file browser confirms an overwrite only of the name that the user typed.
        output_format, protection = OUTPUT_FORMATS[format_name], nullcontext()
        if not output_format.suffix:
            protection = protect_images(path, output_format.image_pattern)
        elif not path.suffix:
            protection = protect_output(path := path.with_suffix(output_format.suffix))
        options = get_clip_options(context.scene, self)
        warn_of_inapplicable_keywords(None, format_name, options)
        rig = get_active_rig(context)
        with protection:
            yield from write_scene(context.scene, rig, path, format_name, options)
        return Message("Saved {path}", path=path)


CLASSES = (ARTICULENS_OT_render_video,)
