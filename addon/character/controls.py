"""Resolution of links to a character's shape keys, bones and properties."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Object

from ...core.animation.links import Link, LinkKind
from ...core.animation.presets import find_best_preset, load_preset
from ...core.base.errors import InputError, warn_user
from ...core.base.files import PathLike
from ...core.base.messages import Message

_KIND_NAMES: dict[str, Message] = {
    LinkKind.SHAPE_KEY: Message("shape key"),
    LinkKind.BONE: Message("bone"),
    LinkKind.PROPERTY: Message("property"),
}


@dataclass(frozen=True)
class Control:
    """One scalar that an F-curve can animate."""

    owner: Any
    """The data-block that holds the animation data."""
    data_path: str
    index: int = 0
    limits: tuple[float, float] = (-math.inf, math.inf)
    is_stepped: bool = False
    """Whether the keyframes have constant interpolation."""
    rotated_bone: Any = None
    """The pose bone, if the value is a rotation in degrees about its axis `index`."""


def match_preset_links(character: Object, preset_name: PathLike | None = None) -> list[Link]:
    """Return a preset's links for `character`. The default preset is the best match."""
    meshes = list_shape_key_names(character)
    preset = load_preset(preset_name) if preset_name else find_best_preset(*meshes)
    if not preset or not (links := preset.match_links(*meshes)):
        raise InputError(
            "{character} has no shape keys with {preset} names. Add the links yourself.",
            character=character.name,
            preset=preset.name if preset else Message("ARKit, VRM, Oculus or Rhubarb"),
        )
    return preset.substitute_missing_links(links)


def group_links_by_control(character: Object, links: Sequence[Link]) -> dict[Control, list[Link]]:
    """Return the links of each control, without the controls that a driver overrides."""
    links_by_control = defaultdict(list)
    overridden_targets = []
    for link in links:
        controls = [
            control for control in _find_controls(character, link) if not _has_driver(control)
        ]
        for control in controls:
            links_by_control[control].append(link)
        if not controls:
            overridden_targets.append(link.target)
    if overridden_targets:
        message = Message(
            "Drivers control {targets} on {character}, so keyframes there have no effect. Link to "
            "the inputs of the drivers, or remove the drivers.",
            targets=", ".join(dict.fromkeys(overridden_targets)),
            character=character.name,
        )
        if not links_by_control:
            raise InputError(message)
        warn_user(message)
    return links_by_control


def list_shape_key_names(character: Object) -> list[list[str]]:
    """Return the names of the shape keys, apart from the basis, of each mesh of `character`."""
    return [[block.name for block in key.key_blocks[1:]] for key in _list_keys(character)]


def list_control_names(character: Object, kind: LinkKind | str) -> list[str]:
    """Return the targets that the panel offers for a link of `kind`."""
    if kind == LinkKind.SHAPE_KEY:
        meshes = list_shape_key_names(character)
        return list(dict.fromkeys(name for names in meshes for name in names))
    if kind == LinkKind.BONE:
        return [bone.name for bone in _list_pose_bones(character)]
    return [f'["{bpy.utils.escape_identifier(name)}"]' for name in character.keys()]  # noqa: SIM118


def _find_controls(character: Object, link: Link) -> list[Control]:
    """Return the controls of `link`. Several meshes, such as face and teeth, can share a name."""
    if link.object and link.object not in bpy.data.objects:
        raise InputError(
            "There is no object {name}. Change or remove the link to it.", name=link.object
        )
    obj = bpy.data.objects[link.object] if link.object else character
    find = {
        LinkKind.SHAPE_KEY: _find_shape_key_controls,
        LinkKind.BONE: _find_bone_controls,
        LinkKind.PROPERTY: _find_property_controls,
    }[LinkKind(link.kind)]
    if not (controls := find(obj, link)):
        raise InputError(
            "{name} has no {kind} '{target}' that can be animated. Change or remove that link.",
            name=obj.name,
            kind=_KIND_NAMES[link.kind],
            target=link.target,
        )
    for control in controls:
        if not control.owner.is_editable:
            raise InputError(
                "{name} is linked from another file. Make a library override of it.",
                name=getattr(control.owner, "user", control.owner).name,
            )
    return controls


def _has_driver(control: Control) -> bool:
    animation_data = control.owner.animation_data
    fcurve = animation_data and animation_data.drivers.find(control.data_path, index=control.index)
    return bool(fcurve and not fcurve.mute)


def _list_keys(character: Object) -> list[Any]:
    """Return the `Key` data-blocks of `character`, its children and the meshes that it deforms."""
    deformed = [obj for obj in bpy.data.objects if obj.find_armature() == character]
    objects = (character, *character.children_recursive, *deformed)
    keys = (getattr(obj.data, "shape_keys", None) for obj in objects)
    return list(dict.fromkeys(filter(None, keys)))


def _list_pose_bones(character: Object) -> list[Any]:
    objects = (character, character.find_armature(), *character.children_recursive)
    return [bone for obj in objects if obj and obj.pose for bone in obj.pose.bones]


def _find_shape_key_controls(obj: Object, link: Link) -> list[Control]:
    return [
        Control(key, block.path_from_id("value"), limits=(block.slider_min, block.slider_max))
        for key in _list_keys(obj)
        for block in key.key_blocks[1:]
        if block.name == link.target
    ]


def _find_bone_controls(obj: Object, link: Link) -> list[Control]:
    bone = next((bone for bone in _list_pose_bones(obj) if bone.name == link.target), None)
    if bone is None:
        return []
    transform, axis = link.transform.split("_")
    is_rotation = transform == "rotation"
    data_path = bone.path_from_id("rotation_euler" if is_rotation else transform)
    rotated_bone = bone if is_rotation else None
    return [Control(bone.id_data, data_path, "xyz".index(axis), rotated_bone=rotated_bone)]


def _find_property_controls(obj: Object, link: Link) -> list[Control]:
    target = link.target.strip()
    element = re.fullmatch(r"(.+)\[(\d+)\]", target)
    array_path, index = (element[1], int(element[2])) if element else (target, 0)
    try:
        value = obj.path_resolve(target)
        resolved: Any = obj.path_resolve(array_path, False)
        # The path may lead into another data-block, such as a material's node tree.
        struct, data_path = resolved.data, resolved.path_from_id()
    except (AttributeError, ValueError):
        return []
    definition = struct.bl_rna.properties.get(data_path.rpartition(".")[2])
    if not isinstance(value, int | float) or (definition and not definition.is_animatable):
        return []
    return [Control(struct.id_data, data_path, index, is_stepped=isinstance(value, int))]
