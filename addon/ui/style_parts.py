"""The style of each part. Its fields are the part's materials and curve, so nothing is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Object, Operator, Scene, UILayout, UIList

from ...core.base.options import MAX_LINE_WIDTH_MM
from ..blender.materials import FILL_SLOT, LINE_SLOT, copy_shader_color
from ..blender.transactions import update_atomically
from .panel import SubPanel
from .style import get_styled_rig

_ROLE_ORDER = ("tongue", "lip", "velum", "teeth", "mucosa", "folds")
_MSGBUS_OWNER = object()


def _get_line_width(part: Any) -> float:
    from ..rig import UNITS_PER_MM

    return getattr(part.data, "bevel_depth", 0) / UNITS_PER_MM


def _set_line_width(part: Any, width: float) -> None:
    from ..rig import UNITS_PER_MM

    part.data.bevel_depth = width * UNITS_PER_MM


def _set_visible(part: Object, is_visible: bool) -> None:
    from ..rig.styles import set_part_visible

    with _edit_style():
        set_part_visible(part, is_visible)


def _get_highlight(part: Object) -> bool:
    from ..rig.styles import is_highlighted

    return is_highlighted(part)


def _set_highlight(part: Object, highlighted: bool) -> None:
    from ..rig.styles import set_part_highlighted

    with _edit_style():
        set_part_highlighted(part, highlighted)


def _declare_role_switch(role: str, label: str) -> Any:
    def find_parts() -> list[Object]:
        rig = get_styled_rig(bpy.context)
        parts = rig.parts.values() if rig else ()
        return [part for part in parts if _get_part_definition(part).role == role]

    def set_visible(_: Scene, is_visible: bool) -> None:
        from ..rig.styles import set_part_visible

        with _edit_style():
            for part in find_parts():
                set_part_visible(part, is_visible)

    def is_any_visible(_: Scene) -> bool:
        return not all(part.hide_render for part in find_parts())

    return props.BoolProperty(name=label, options=set(), get=is_any_visible, set=set_visible)


@contextmanager
def _edit_style() -> Iterator[None]:
    """Update the part names and the second rig after the block, in one transaction with it."""
    from ..document.lesson_setup import update_layout

    with update_atomically(bpy.context.scene):
        yield
        if rig := get_styled_rig(bpy.context):
            update_layout(bpy.context.scene, rig, refit_camera=False)


def _get_active_index(scene: Scene) -> int:
    active = bpy.context.view_layer.objects.active
    return scene.objects.find(active.name) if active else -1


def _set_active_index(scene: Scene, index: int) -> None:
    """Make the part the active object, so that Blender's tabs and Edit Mode apply to it."""
    objects, part = bpy.context.view_layer.objects, scene.objects[index]
    if bpy.context.mode == "OBJECT" and part.name in objects:
        for other in list(objects.selected):
            other.select_set(False)
        part.select_set(True)
        objects.active = part


def _get_active_part(context: Context) -> Any:
    rig, active = get_styled_rig(context), context.view_layer.objects.active
    return active if rig and active in rig.parts.values() else None


class ARTICULENS_UL_parts(UIList):
    """The list of parts, each with its colour, highlight and visibility."""

    def draw_item(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, context: Any, layout: UILayout, data: Any, part: Any, icon: Any, owner: Any, key: Any
    ) -> None:
        row = layout.row(align=True)
        swatch = row.row()
        swatch.ui_units_x = 1.2
        materials = _get_materials(part)
        if material := materials.get(FILL_SLOT if _get_part_definition(part).filled else LINE_SLOT):
            swatch.prop(material, "diffuse_color", text="")
        name = row.row()
        name.active = not part.hide_render
        name.separator(factor=0.3)
        name.label(text=_get_label(part), translate=False)
        highlight_icon = "OUTLINER_OB_LIGHT" if part.articulens_highlight else "LIGHT"
        row.prop(part, "articulens_highlight", text="", icon=highlight_icon, emboss=False)
        visibility_icon = "HIDE_ON" if part.hide_render else "HIDE_OFF"
        row.prop(part, "articulens_shown", text="", icon=visibility_icon, emboss=False)

    def filter_items(self, context: Any, data: Any, property: str) -> Any:
        """List the parts of the visible views, with the articulators first."""
        rig, objects = get_styled_rig(context), data.objects[:]
        views = {"both": ("side", "front"), "front": ("front",)}.get(rig.view, ("side",))
        sort_keys = {
            part: _get_sort_key(part)
            for part in rig.parts.values()
            if _get_part_definition(part).view in views
            and self.filter_name.lower() in _get_label(part).lower()
        }
        keys = [(index, sort_keys.get(obj, ())) for index, obj in enumerate(objects)]
        order = bpy.types.UI_UL_list.sort_items_helper(keys, lambda entry: entry[1])
        return [self.bitflag_filter_item * (obj in sort_keys) for obj in objects], order


def _get_sort_key(part: Object) -> tuple[int, bool, str]:
    definition = _get_part_definition(part)
    role_index = (*_ROLE_ORDER, definition.role).index(definition.role)
    return role_index, definition.anchor is None, _get_label(part)


def _get_part_definition(part: Object) -> Any:
    from ...core.anatomy.parts import PARTS
    from ..rig.model import PART_TAG

    return PARTS[part[PART_TAG]]


def _get_label(part: Object) -> str:
    definition = _get_part_definition(part)
    return definition.label_zh if bpy.app.translations.locale.startswith("zh") else definition.label


def _get_materials(part: Object) -> dict[int, Any]:
    return {index: slot.material for index, slot in enumerate(part.material_slots) if slot.material}


class ARTICULENS_OT_key_look(Operator):
    """Keyframe this part's colours, opacity, line width and visibility on the current frame"""

    bl_idname = "articulens.key_look"
    bl_label = "Keyframe the Look"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Choose a part")
        return _get_active_part(context) is not None

    def execute(self, context: Context) -> set[Any]:
        from ..rig.styles import keyframe_part_style

        keyframe_part_style(_get_active_part(context), context.scene.frame_current)
        return {"FINISHED"}


class ARTICULENS_PT_parts(SubPanel):
    """The list of parts, and the colours and line width of the active one."""

    bl_label = "Colours of the Parts"
    bl_parent_id = "ARTICULENS_PT_appearance"
    bl_order = 2

    def draw(self, context: Context) -> None:
        layout, scene = self.layout, context.scene
        if get_styled_rig(context) is None:
            layout.label(text="Import speech first", icon="INFO")
            return
        switches = layout.row()
        switches.prop(scene, "articulens_airflow")
        switches.prop(scene, "articulens_voicing")
        layout.template_list("ARTICULENS_UL_parts", "", scene, "objects", scene, "articulens_part")
        if (part := _get_active_part(context)) is None:
            layout.label(text="Choose a part", icon="INFO")
            return
        materials, definition = _get_materials(part), _get_part_definition(part)
        column = layout.column()
        if definition.filled and FILL_SLOT in materials:
            _draw_color(column, "Fill", materials[FILL_SLOT])
        if not definition.overlay and LINE_SLOT in materials:
            _draw_color(column, "Outline", materials[LINE_SLOT])
            column.prop(part, "articulens_width", slider=True)
        column.operator(ARTICULENS_OT_key_look.bl_idname, icon="KEY_HLT")


def _draw_color(layout: UILayout, label: str, material: Any) -> None:
    heading = layout.split(factor=0.18)
    heading.label(text=label)
    fields = heading.split(factor=0.3, align=True)
    fields.prop(material, "diffuse_color", text="")
    fields.prop(material, "diffuse_color", index=3, text="Opacity", slider=True)


def _copy_edited_color() -> None:
    part = bpy.context.view_layer.objects.active
    if part and part.active_material and part.visible_get():
        copy_shader_color(part.active_material)


@bpy.app.handlers.persistent
def _subscribe_to_socket_edits(*_: object) -> None:
    """Subscribe again, since loading a file clears every subscription."""
    bpy.msgbus.clear_by_owner(_MSGBUS_OWNER)
    key: Any = bpy.types.NodeSocketColor, "default_value"
    bpy.msgbus.subscribe_rna(key=key, owner=_MSGBUS_OWNER, args=(), notify=_copy_edited_color)


_PROPERTIES = {
    (Scene, "articulens_part"): props.IntProperty(
        name="Part", options=set(), get=_get_active_index, set=_set_active_index
    ),
    (Scene, "articulens_airflow"): _declare_role_switch("airflow", "Airflow"),
    (Scene, "articulens_voicing"): _declare_role_switch("voicing", "Voicing"),
    (Object, "articulens_width"): props.FloatProperty(
        name="Line Width (mm)",
        min=0,
        max=MAX_LINE_WIDTH_MM,
        options=set(),
        get=_get_line_width,
        set=_set_line_width,
    ),
    (Object, "articulens_shown"): props.BoolProperty(
        name="Visible", options=set(), get=lambda part: not part.hide_render, set=_set_visible
    ),
    (Object, "articulens_highlight"): props.BoolProperty(
        name="Highlight", options=set(), get=_get_highlight, set=_set_highlight
    ),
}
CLASSES = (ARTICULENS_UL_parts, ARTICULENS_OT_key_look, ARTICULENS_PT_parts)


def register() -> None:
    """Add the part properties, and subscribe to colour edits in the shader."""
    for (owner, name), declaration in _PROPERTIES.items():
        setattr(owner, name, declaration)
    bpy.app.handlers.load_post.append(_subscribe_to_socket_edits)
    _subscribe_to_socket_edits()


def unregister() -> None:
    """Remove the part properties and the subscription."""
    bpy.msgbus.clear_by_owner(_MSGBUS_OWNER)
    bpy.app.handlers.load_post.remove(_subscribe_to_socket_edits)
    for owner, name in _PROPERTIES:
        delattr(owner, name)
