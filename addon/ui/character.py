"""The Character sub-panel: links to a character's controls, lip sync and Rhubarb export."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Object, Operator, Scene, UIList

from ...core.animation.links import Link, LinkKind
from ...core.base.errors import ArticulensError, InputError
from ...core.base.messages import Message
from ...core.base.options import AnalysisOptions, BatchOptions, CharacterOptions
from ...core.base.tasks import Task
from ...core.formats.track_files import RHUBARB_FORMATS, TRACK_FORMATS
from ..blender.frame_rates import get_frame_rate
from ..character.controls import match_preset_links
from ..character.stored_links import (
    PROPERTY_GROUPS,
    add_stored_links,
    get_link_storage,
    register_link_property,
    remove_stored_links,
    unregister_link_property,
)
from .panel import SubPanel
from .runner import TaskOperator, report_error
from .settings import add_option_properties, create_enum_items, get_clip_options, get_settings

_PRESET_LABELS = {
    "auto": "Automatic",
    "arkit": "ARKit",
    "vrm": "VRM",
    "oculus": "Oculus",
    "rhubarb": "Rhubarb",
}
_RHUBARB_FORMAT_LABELS = {name: entry.label for name, entry in RHUBARB_FORMATS.items()}
_KIND_ICONS = {
    LinkKind.SHAPE_KEY: "SHAPEKEY_DATA",
    LinkKind.BONE: "BONE_DATA",
    LinkKind.PROPERTY: "RNA",
}


class ARTICULENS_UL_links(UIList):
    """The list of a character's links."""

    def draw_item(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any
    ) -> None:
        layout.label(text=item.target, icon=_KIND_ICONS[item.kind], translate=False)


class _LinkOperator(Operator):
    """Base class of the operators that edit the links of the active object."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select your character first")
        return context.object is not None and context.object.is_editable


class ARTICULENS_OT_find_controls(_LinkOperator):
    """Replace the links of the active object with those of a preset."""

    bl_idname = "articulens.find_controls"
    bl_label = "Find Shape Keys"
    bl_description = (
        "Replace the links with a preset's, which finds the character's shape keys by their names"
    )

    preset: props.EnumProperty(
        name="Preset", items=create_enum_items(_PRESET_LABELS), default="auto"
    )

    def execute(self, context: Any) -> set[Any]:
        try:
            links = match_preset_links(
                context.object, None if self.preset == "auto" else self.preset
            )
            link_count = len(get_link_storage(context.object).links)
            remove_stored_links(context.object, range(link_count))
        except ArticulensError as error:
            return report_error(self, error)
        add_stored_links(context.object, links)
        return {"FINISHED"}


class ARTICULENS_OT_add_link(_LinkOperator):
    """Append an empty link to the active object."""

    bl_idname = "articulens.add_link"
    bl_label = "Add Link"
    bl_description = "Drive one more shape key, bone or property"

    def execute(self, context: Any) -> set[Any]:
        add_stored_links(context.object, [Link("Jw", "")])
        return {"FINISHED"}


class ARTICULENS_OT_remove_link(_LinkOperator):
    """Remove the selected link of the active object."""

    bl_idname = "articulens.remove_link"
    bl_label = "Remove Link"
    bl_description = "Stop driving the selected control"

    def execute(self, context: Any) -> set[Any]:
        storage = get_link_storage(context.object)
        try:
            indices = range(len(storage.links))[storage.active : storage.active + 1]
            remove_stored_links(context.object, indices)
        except ArticulensError as error:
            return report_error(self, error)
        return {"FINISHED"}


class _RecordingOperator(TaskOperator):
    """Base class of the operators that ask for a recording in the file browser."""

    filepath: props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def _finish_recording(self, scene: Scene) -> None:
        """Stop using the panel's words, which do not apply to the next recording."""
        get_settings(scene).use_words = False


@add_option_properties(CharacterOptions)
class ARTICULENS_OT_animate_character(_RecordingOperator):
    """Keyframe the active object from a recording."""

    bl_idname = "articulens.animate_character"
    bl_label = "Animate Character"
    bl_description = "Key the selected character's mouth from a recording, as one Action"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if context.object is None:
            cls.poll_message_set("Select your character first")
        return context.object is not None and super().poll(context)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.properties.is_property_set("start_frame"):
            self.start_frame = context.scene.frame_current
        return super().invoke(context, event)

    def draw(self, context: Context) -> None:
        for name in ("start_frame", "nla", "tolerance"):
            self.layout.prop(self, name)

    def create_task(self: Any, context: Any) -> Task[Message]:
        from ..character.actions import animate_character

        scene = context.scene
        has_start = self.properties.is_property_set("start_frame")
        options = CharacterOptions(
            **vars(AnalysisOptions.from_options(get_clip_options(scene, self))),
            preset=self.preset or None,
            start_frame=self.start_frame if has_start else None,
            nla=self.nla,
            tolerance=self.tolerance,
        )
        source = bpy.path.abspath(self.filepath) or None
        action = yield from animate_character(scene, context.object, source, options)
        self._finish_recording(scene)
        return Message("Made the Action {name}", name=action.name)


@add_option_properties(AnalysisOptions)
class ARTICULENS_OT_save_mouth_shapes(_RecordingOperator):
    """Write a recording's mouth shapes to one of Rhubarb's file formats."""

    bl_idname = "articulens.save_mouth_shapes"
    bl_label = "Make Rhubarb File"
    bl_description = (
        "Turn a recording into one of Rhubarb's files for a 2D program, at the scene's frame rate"
    )

    format: props.EnumProperty(
        name="Format", items=create_enum_items(_RHUBARB_FORMAT_LABELS), default="rhubarb-tsv"
    )
    folder: props.StringProperty(
        name="Folder", description="Where it goes, from the recording's folder", default="lip sync"
    )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "format")
        self.layout.prop(self, "folder")

    def create_task(self, context: Any) -> Task[Message]:
        from ...core.batch.tracks import export_tracks

        source, scene = Path(bpy.path.abspath(self.filepath)), context.scene
        output = source.parent / self.folder / (source.stem + TRACK_FORMATS[self.format].suffix)
        options = replace(get_clip_options(scene, self), fps=float(get_frame_rate(scene)))
        report = yield from export_tracks(
            [source], f"{output.parent}/", self.format, options, BatchOptions()
        )
        if report.failures:
            raise InputError(report.failures[0])
        self._finish_recording(scene)
        return Message("Saved {path}", path=output)


class ARTICULENS_PT_character(SubPanel):
    """The sub-panel for the active object."""

    bl_label = "Character"
    bl_parent_id = "ARTICULENS_PT_animators"
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if context.object:
            self._draw_links(layout, context.object)
        layout.operator("articulens.animate_character", icon="ACTION")
        layout.separator()
        layout.operator("articulens.save_mouth_shapes", icon="EXPORT")

    def _draw_links(self, layout: Any, character: Object) -> None:
        storage = get_link_storage(character)
        layout.label(text=character.name, icon="OBJECT_DATA", translate=False)
        layout.operator_menu_enum("articulens.find_controls", "preset", icon="VIEWZOOM")
        row = layout.row()
        row.template_list("ARTICULENS_UL_links", "", storage, "links", storage, "active", rows=3)
        buttons = row.column(align=True)
        buttons.operator("articulens.add_link", text="", icon="ADD")
        buttons.operator("articulens.remove_link", text="", icon="REMOVE")
        if 0 <= storage.active < len(storage.links):
            _draw_link(layout.column(), storage.links[storage.active])


def _draw_link(layout: Any, link: Any) -> None:
    layout.prop(link, "source", text="")
    layout.row(align=True).prop(link, "source_range", text="")
    layout.label(text="drives", icon="SORT_ASC")
    row = layout.row(align=True)
    row.prop(link, "kind", text="", icon=_KIND_ICONS[link.kind], icon_only=True)
    row.prop(link, "target", text="")
    if link.kind == LinkKind.BONE:
        layout.prop(link, "transform", text="")
    layout.row(align=True).prop(link, "target_range", text="")
    layout.prop(link, "object")


CLASSES = (
    *PROPERTY_GROUPS,
    ARTICULENS_UL_links,
    ARTICULENS_OT_find_controls,
    ARTICULENS_OT_add_link,
    ARTICULENS_OT_remove_link,
    ARTICULENS_OT_animate_character,
    ARTICULENS_OT_save_mouth_shapes,
    ARTICULENS_PT_character,
)
register, unregister = register_link_property, unregister_link_property
