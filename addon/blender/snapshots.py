"""Snapshots of a scene and its rigs, which are restored in place so that references stay valid."""

from array import array
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bmesh
import bpy
from bpy.types import ID, Collection, Mesh, Object, Scene
from idprop.types import IDPropertyArray, IDPropertyGroup
from mathutils import Matrix

from .drivers import add_driver
from .stored_keys import RIG_FORMAT_KEY
from .versions import (
    get_modifier_input,
    get_strip_duration,
    is_deprecated,
    set_modifier_input,
    set_strip_duration,
)

Restore = Callable[[], None]
"""Restores one snapshot. It changes only what differs, and can be called more than once."""

_SKIPPED_PROPERTIES = {
    *("matrix_world", "matrix_local", "matrix_basis", "dimensions", "active_material"),
    *("texspace_location", "texspace_size", "action_slot_handle", "last_slot_identifier"),
    # Their initial values match no enum item, so reading them prints a warning.
    *("wireframe_color_type", "ffmpeg_preset"),
}
_writable_properties: dict[str, dict[str, bool]] = {}
"""Type name -> property name -> whether the property is an array."""


def snapshot_scene(scene: Any) -> list[Restore]:
    """Record the settings, strips and markers of `scene`, and the data-blocks of its rigs.

    Keyframes are not included: `fcurves.py` records those that it changes.
    """
    render = scene.render
    settings = [render, render.image_settings, render.ffmpeg, scene.view_settings, scene.display]
    areas: Any = (area for screen in bpy.data.screens for area in screen.areas)
    settings += [scene.display.shading]
    settings += [area.spaces[0].shading for area in areas if area.type == "VIEW_3D"]
    restores = [_snapshot_strips(scene), _snapshot_markers(scene)]
    restores += [_snapshot_properties(struct) for struct in settings]
    restores.append(_snapshot_members(scene.collection))
    for datablock in _find_datablocks(scene):
        restores += _snapshot_datablock(datablock)
    return restores


def _find_datablocks(scene: Scene) -> list[ID]:
    controllers = [obj for obj in scene.objects if RIG_FORMAT_KEY in obj]
    objects = [obj for root in controllers for obj in (root, *root.children_recursive)]
    datablocks: list[Any] = [scene, scene.world, *scene.collection.children_recursive]
    for obj in objects:
        datablocks += [obj, obj.data, getattr(obj.data, "shape_keys", None)]
        datablocks += [slot.material for slot in obj.material_slots]
        datablocks += [value for value in obj.values() if isinstance(value, ID)]
    datablocks += [*bpy.data.actions, *bpy.data.sounds]
    return [
        datablock
        for datablock in dict.fromkeys(datablocks)
        if datablock is not None and not datablock.library
    ]


def _snapshot_datablock(datablock: Any) -> Iterator[Restore]:
    yield _snapshot_properties(datablock)
    yield _snapshot_custom_properties(datablock)
    if hasattr(datablock, "animation_data"):
        yield _snapshot_animation(datablock)
    if hasattr(datablock, "materials"):
        yield _snapshot_materials(datablock)
    if isinstance(datablock, Mesh) and not datablock.shape_keys:
        yield _snapshot_geometry(datablock)
    if isinstance(datablock, Object):
        yield _snapshot_modifiers(datablock)
    if isinstance(datablock, Collection):
        yield _snapshot_members(datablock)


def _snapshot_properties(struct: Any) -> Restore:
    values = _read_properties(struct)
    return partial(_write_properties, struct, values)


def _read_properties(struct: Any) -> dict[str, Any]:
    rna = struct.bl_rna
    if rna.identifier not in _writable_properties:
        _writable_properties[rna.identifier] = {
            rna_property.identifier: getattr(rna_property, "is_array", False)
            for rna_property in rna.properties
            if not (
                rna_property.is_readonly or rna_property.is_runtime or is_deprecated(rna_property)
            )
            and rna_property.identifier not in _SKIPPED_PROPERTIES
        }
    return {
        name: _copy_array(getattr(struct, name)) if is_array else getattr(struct, name)
        for name, is_array in _writable_properties[rna.identifier].items()
    }


def _write_properties(struct: Any, values: dict[str, Any]) -> None:
    if _read_properties(struct) == values:
        return
    is_array, rejected = _writable_properties[struct.bl_rna.identifier], {}
    for name, value in values.items():
        current = getattr(struct, name)
        try:
            if (_copy_array(current) if is_array[name] else current) != value:
                setattr(struct, name, value)
        except TypeError:  # The items of an enum can depend on a later property.
            rejected[name] = value
    for name, value in rejected.items():
        setattr(struct, name, value)


def _copy_array(value: Any) -> Any:
    return value.copy() if isinstance(value, Matrix) else value[:]


def _snapshot_custom_properties(datablock: ID) -> Restore:
    values = {key: _copy_custom_value(value) for key, value in datablock.items()}

    def restore() -> None:
        for key in set(datablock.keys()) - values.keys():
            del datablock[key]
        for key, value in values.items():
            if key not in datablock or not _is_equal(_copy_custom_value(datablock[key]), value):
                if isinstance(value, array | dict):
                    # Blender copies a buffer into an existing array without resizing it.
                    datablock.pop(key, None)
                datablock[key] = value

    return restore


def _copy_custom_value(value: Any) -> Any:
    if isinstance(value, IDPropertyGroup):
        return {key: _copy_custom_value(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_copy_custom_value(member) for member in value]
    if isinstance(value, IDPropertyArray):
        buffer: Any = value
        return array(value.typecode, bytes(memoryview(buffer)))
    return value


def _is_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_is_equal(first[k], second[k]) for k in first)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(_is_equal, first, second))
    return first.tobytes() == second.tobytes() if isinstance(first, array) else first == second


def _snapshot_animation(datablock: Any) -> Restore:
    if (animation_data := datablock.animation_data) is None:
        return datablock.animation_data_clear
    action, slot = animation_data.action, animation_data.action_slot
    drivers = {
        (fcurve.data_path, fcurve.array_index): (
            fcurve.driver.expression,
            {v.name: (v.targets[0].id, v.targets[0].data_path) for v in fcurve.driver.variables},
        )
        for fcurve in animation_data.drivers
    }

    def restore() -> None:
        current = datablock.animation_data_create()
        if (current.action, current.action_slot) != (action, slot):
            current.action = action
            if action:
                current.action_slot = slot
        for fcurve in list(current.drivers):
            if (fcurve.data_path, fcurve.array_index) not in drivers:
                current.drivers.remove(fcurve)
        for (data_path, index), (expression, variables) in drivers.items():
            if current.drivers.find(data_path, index=index) is None:
                add_driver(datablock, data_path, expression, variables, index)

    return restore


def _snapshot_materials(object_data: Any) -> Restore:
    materials = list(object_data.materials)

    def restore() -> None:
        if list(object_data.materials) != materials:
            object_data.materials.clear()
            for material in materials:
                object_data.materials.append(material)

    return restore


def _snapshot_geometry(mesh: Mesh) -> Restore:
    geometry = bmesh.new()
    geometry.from_mesh(mesh)
    return partial(geometry.to_mesh, mesh)


def _snapshot_modifiers(obj: Any) -> Restore:
    def read_modifiers() -> list[Any]:
        return [(m.type, _read_properties(m), _read_node_inputs(m)) for m in obj.modifiers]

    modifiers = read_modifiers()

    def restore() -> None:
        if read_modifiers() == modifiers:
            return
        obj.modifiers.clear()
        for modifier_type, properties, inputs in modifiers:
            modifier = obj.modifiers.new(properties["name"], modifier_type)
            _write_properties(modifier, properties)
            for identifier, value in inputs.items():
                set_modifier_input(modifier, identifier, value)

    return restore


def _read_node_inputs(modifier: Any) -> dict[str, Any]:
    """Return the objects and materials in the inputs, which are the only inputs that rigs set."""
    if modifier.type != "NODES" or modifier.node_group is None:
        return {}
    return {
        item.identifier: get_modifier_input(modifier, item.identifier)
        for item in modifier.node_group.interface.items_tree
        if item.item_type == "SOCKET"
        and item.in_out == "INPUT"
        and item.socket_type in ("NodeSocketObject", "NodeSocketMaterial")
    }


def _snapshot_members(collection: Collection) -> Restore:
    groups: Any = [(group, list(group)) for group in (collection.objects, collection.children)]

    def restore() -> None:
        for group, members in groups:
            current = set(group)
            for member in current.difference(members):
                group.unlink(member)
            for member in members:
                if member not in current:
                    group.link(member)

    return restore


def _snapshot_strips(scene: Scene) -> Restore:
    if (editor := scene.sequence_editor) is None:
        return scene.sequence_editor_clear
    states = {strip: (strip.name, strip.mute, get_strip_duration(strip)) for strip in editor.strips}

    def restore() -> None:
        for strip in set(editor.strips) - states.keys():
            editor.strips.remove(strip)
        for strip, (name, is_muted, duration) in states.items():
            strip.name, strip.mute = name, is_muted
            if get_strip_duration(strip) != duration:
                set_strip_duration(strip, duration)

    return restore


def _snapshot_markers(scene: Scene) -> Restore:
    def read_markers() -> list[dict[str, Any]]:
        return [_read_properties(marker) for marker in scene.timeline_markers]

    markers = read_markers()

    def restore() -> None:
        if read_markers() != markers:
            scene.timeline_markers.clear()
            for properties in markers:
                _write_properties(scene.timeline_markers.new(properties["name"]), properties)

    return restore
