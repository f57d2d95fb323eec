"""Every difference between the supported Blender versions (4.5, 5.2 and 5.3)."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Material, World

_SINCE_5_0 = bpy.app.version >= (5, 0)
_SINCE_5_1 = bpy.app.version >= (5, 1)
_SINCE_5_2 = bpy.app.version >= (5, 2)
_SINCE_5_3 = bpy.app.version >= (5, 3)

EEVEE_ENGINE_ID = "BLENDER_EEVEE" if _SINCE_5_0 else "BLENDER_EEVEE_NEXT"

_STRIP_DURATION = "duration" if _SINCE_5_1 else "frame_final_duration"
_STRIP_CONTENT_TRIM = "content_trim_start" if _SINCE_5_1 else "animation_offset_start"


def get_modifier_input(modifier: Any, identifier: str) -> Any:
    """Return the value of a Geometry Nodes modifier's input socket `identifier`."""
    if _SINCE_5_2:
        return getattr(modifier.properties.inputs, identifier).value
    return modifier.get(identifier)


def set_modifier_input(modifier: Any, identifier: str, value: Any) -> None:
    """Set the value of a Geometry Nodes modifier's input socket `identifier`."""
    if _SINCE_5_2:
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value


def set_curve_normal_z_up(node: Any) -> None:
    """Set the mode of a Set Curve Normal node, which is an input socket since Blender 5.0."""
    if "Mode" in node.inputs:
        node.inputs["Mode"].default_value = "Z Up"
    else:
        node.mode = "Z_UP"


def ensure_node_tree(owner: Material | World) -> Any:
    """Return the shader tree of `owner`. Blender 4.5 creates it only on request."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def has_compositor_nodes(scene: Any) -> bool:
    """Return True if `scene` has a compositor node tree."""
    if _SINCE_5_3:
        return any(
            effect.node_group and effect.enable_for_render for effect in scene.compositor_effects
        )
    return bool(scene.compositing_node_group if _SINCE_5_0 else scene.use_nodes)


def has_default_working_space() -> bool:
    """Return True if the file's working colour space is Linear Rec.709, as it is before 5.0."""
    data: Any = bpy.data
    return not _SINCE_5_0 or data.colorspace.working_space == "Linear Rec.709"


def get_output_format_settings(file_format: str) -> dict[str, str]:
    """Return the values of `render.image_settings` that select `file_format`, in setting order."""
    media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    return ({"media_type": media_type} if _SINCE_5_0 else {}) | {"file_format": file_format}


def get_strip_range(strip: Any) -> tuple[int, int]:
    """Return the first frame of `strip` and the frame after its last."""
    if _SINCE_5_1:
        return strip.left_handle, strip.right_handle
    return strip.frame_final_start, strip.frame_final_end


def get_strip_origin(strip: Any) -> float:
    """Return the scene frame at which the untrimmed media of `strip` would start."""
    content_start = strip.content_start if _SINCE_5_1 else strip.frame_start
    return content_start - getattr(strip, _STRIP_CONTENT_TRIM)


def get_strip_duration(strip: Any) -> int:
    """Return the length of `strip` in frames."""
    return getattr(strip, _STRIP_DURATION)


def set_strip_duration(strip: Any, frame_count: int) -> None:
    """Move the right handle of `strip` so that its length is `frame_count`."""
    setattr(strip, _STRIP_DURATION, frame_count)


def reload_strip(strip: Any) -> None:
    """Make `strip` read the length of its sound again, which assigning its content trim does."""
    setattr(strip, _STRIP_CONTENT_TRIM, 0)


def get_registered_property_storage(datablock: Any) -> Any:
    """Return the mapping that holds the raw values of the properties that add-ons register."""
    return (datablock.bl_system_properties_get() or {}) if _SINCE_5_0 else datablock


def remove_duplicated_properties(
    datablock: Any, custom_keys: Iterable[str], registered_keys: Iterable[str]
) -> None:
    """Delete the stale copies that Blender 5 makes of each property when it reads an older file.

    It keeps custom and registered properties separately, and puts every old property in both.
    """
    if _SINCE_5_0:
        for key in custom_keys:
            get_registered_property_storage(datablock).pop(key, None)
        for key in registered_keys:
            datablock.pop(key, None)


def is_deprecated(rna_property: Any) -> bool:
    """Return True if reading the property issues a `DeprecationWarning`."""
    return _SINCE_5_0 and rna_property.is_deprecated
