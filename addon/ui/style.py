"""The Style and View sub-panel: presets, style files, the view, the size and the background."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event, Operator, Scene, UILayout

from ...core.base.errors import InputError
from ...core.base.messages import Message
from ...core.base.options import VIEWS, ClipOptions, PictureOptions
from ...core.base.sizes import SIZES
from ...core.base.tasks import Task
from ..blender.transactions import update_atomically
from .panel import SubPanel, draw_fields, has_rig
from .runner import TaskOperator
from .settings import add_option_properties, get_clip_options

_SIZE_LABELS = {"wide": "Wide", "square": "Square", "upright": "Upright"}
_LARGE_SIZE_LABELS = {"1080p": "1080p", "4k": "4K"}
_PALETTE_LABELS = {"text": "Text", "accent": "Accent"}


def get_styled_rig(context: Context) -> Any:
    """Return the rig whose style the panel shows, or None. A second rig copies its first."""
    if not has_rig(context.scene):
        return None
    from ..document.storage import get_first_rig
    from ..rig import get_active_rig

    rig = get_active_rig(context)
    return rig and get_first_rig(context.scene, rig)


class _RigOperator(TaskOperator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if get_styled_rig(context) is None:
            cls.poll_message_set("Import speech first")
            return False
        return super().poll(context)


def _restyle_rig(scene: Scene, rig: Any, options: ClipOptions) -> Task[None]:
    from ..document.importing import restyle_lesson
    from ..document.viewport import fit_camera_views

    restyle_lesson(scene, rig, options)
    if options.size:
        fit_camera_views(scene)
    yield from ()


@add_option_properties(PictureOptions, only=("style", "view", "size", "highlight", "hide"))
class ARTICULENS_OT_restyle(_RigOperator):
    """Give the mouth this style, view or size"""

    bl_idname = "articulens.restyle"
    bl_label = "Restyle"

    def create_task(self, context: Context) -> Task[None]:
        return _restyle_rig(
            context.scene, get_styled_rig(context), get_clip_options(context.scene, self)
        )


class _StyleFileOperator(_RigOperator):
    filepath: props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    filter_glob: props.StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Any, event: Event) -> set[Any]:
        self.filepath = self.filepath or "style.json"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class ARTICULENS_OT_load_style(_StyleFileOperator):
    """Give the mouth the style in a file"""

    bl_idname = "articulens.load_style"
    bl_label = "Load Style"

    def create_task(self, context: Context) -> Task[None]:
        options = ClipOptions(style=str(_get_style_path(self)))
        return _restyle_rig(context.scene, get_styled_rig(context), options)


class ARTICULENS_OT_save_style(_StyleFileOperator):
    """Save every part's style in a file, for other scenes and for the command"""

    bl_idname = "articulens.save_style"
    bl_label = "Save Style"
    bl_options = set()

    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})

    def check(self, context: Context) -> bool:
        """Add the suffix, so that the file browser warns about the file that would be replaced."""
        old_path, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, ".json")
        return self.filepath != old_path

    def create_task(self, context: Context) -> Task[str]:
        from ...core.scene.styles import save_style
        from ..rig.styles import read_style

        path = Path(bpy.path.ensure_ext(str(_get_style_path(self)), ".json"))
        save_style(read_style(get_styled_rig(context), path.stem), path)
        yield from ()
        return Message("Saved {path}", path=path)


def _get_style_path(operator: Any) -> Path:
    if not bpy.path.basename(operator.filepath):
        raise InputError("The style file has no name yet. Give it one.")
    return Path(bpy.path.abspath(operator.filepath))


class ARTICULENS_OT_set_up_rendering(Operator):
    """Give this scene the style's background, flat true colours, and MP4 output with sound"""

    bl_idname = "articulens.set_up_rendering"
    bl_label = "Use Flat Rendering"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[Any]:
        from ..blender.render_settings import set_up_rendering
        from ..rig.styles import update_world_color

        with update_atomically(context.scene):
            set_up_rendering(context.scene)
            if rig := get_styled_rig(context):
                update_world_color(rig)
        return {"FINISHED"}


class ARTICULENS_PT_style(SubPanel):
    """The buttons for styles, views and sizes, and the palette."""

    bl_label = "Style and View"
    bl_parent_id = "ARTICULENS_PT_appearance"
    bl_order = 1

    def draw(self, context: Context) -> None:
        layout, render = self.layout, context.scene.render
        if (rig := get_styled_rig(context)) is None:
            layout.label(text="Import speech first", icon="INFO")
            return
        from ...core.scene.styles import load_style_presets
        from ..rig.styles import get_preset_name

        column = layout.column(align=True)
        names = {key: style.name for key, style in load_style_presets().items()}
        _draw_choices(column, "style", names, get_preset_name(rig), column_count=2)
        row = column.row(align=True)
        row.operator(ARTICULENS_OT_load_style.bl_idname, text="Load", icon="IMPORT")
        row.operator(ARTICULENS_OT_save_style.bl_idname, text="Save", icon="EXPORT")

        _draw_choices(layout, "view", VIEWS, rig.view, column_count=2)
        size = render.resolution_x, render.resolution_y
        selected = next((name for name, preset_size in SIZES.items() if preset_size == size), "")
        column = layout.column(align=True)
        for labels in _SIZE_LABELS, _LARGE_SIZE_LABELS:
            _draw_choices(column, "size", labels, selected, column_count=len(labels))
        _draw_palette(layout, context.scene, rig)


def _draw_choices(
    layout: UILayout, option: str, labels: Mapping[Any, str], selected: str, column_count: int
) -> None:
    keys, column = list(labels), layout.column(align=True)
    for first in range(0, len(keys), column_count):
        row = column.row(align=True)
        for key in keys[first : first + column_count]:
            operator_id = ARTICULENS_OT_restyle.bl_idname
            setattr(
                row.operator(operator_id, text=labels[key], depress=key == selected), option, key
            )


def _draw_palette(layout: UILayout, scene: Scene, rig: Any) -> None:
    from ..blender.render_settings import has_flat_world
    from ..rig.styles import find_palette_materials

    column = draw_fields(layout, scene)
    if has_flat_world(scene):
        column.prop(scene.world, "color", text="Background")
    else:
        layout.operator(ARTICULENS_OT_set_up_rendering.bl_idname, icon="WORLD")
    column.prop(scene.render, "film_transparent", text="Transparent")
    for role, material in find_palette_materials(rig).items():
        if role in _PALETTE_LABELS:
            column.prop(material, "diffuse_color", text=_PALETTE_LABELS[role])


CLASSES = (
    ARTICULENS_OT_restyle,
    ARTICULENS_OT_load_style,
    ARTICULENS_OT_save_style,
    ARTICULENS_OT_set_up_rendering,
    ARTICULENS_PT_style,
)
