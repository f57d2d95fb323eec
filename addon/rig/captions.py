"""Caption objects: a static and a timed layer for each colour, in front of the rig's camera."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Material, Object, Scene
from mathutils import Matrix

from ...core.scene.overlay_table import OverlayTable, group_by_role
from ...core.scene.overlays import ROLES, OverlayInstance
from ...core.scene.part_styles import HEAD_ROLES, LEGEND_PART
from ..blender.materials import LINE_SLOT
from ..blender.transactions import remove_objects
from .model import Rig
from .node_groups import add_modifier
from .objects import create_child
from .overlay_meshes import (
    build_shape_library_group,
    build_timed_overlay_group,
    fill_shape_library,
    fill_static_mesh,
    fill_timed_mesh,
)
from .styles import get_palette_material

CAPTION_TAG = "articulens_caption"
_LIBRARY_NAME = "figures"
_FRONT_DISTANCE, _LAYER_SPACING = 2.0, 0.2
"""In multiples of the camera's near clipping distance."""


def build_overlays(
    scene: Scene,
    rigs: Sequence[Rig],
    instances: Sequence[OverlayInstance],
    start_frame: int,
    fps: float,
) -> None:
    """Replace the captions of the first of `rigs` by `instances`.

    Objects and meshes are emptied and reused: this may run inside a handler, where freeing one
    would crash the next handler.
    """
    camera = rigs[0].camera
    objects: dict[str, Any] = {o[CAPTION_TAG]: o for o in camera.children if CAPTION_TAG in o}
    if not instances:
        remove_objects(objects.values())
        return
    for obj in objects.values():
        _clear_object(obj)

    def ensure_object(name: str) -> Any:
        return objects.get(name) or create_caption_object(name, camera)

    def ensure_layer(name: str, role: str) -> Any:
        obj = ensure_object(name)
        obj.data.materials.append(_get_role_material(rigs, role))
        obj.matrix_basis = _get_frame_matrix(scene, camera, role)
        return obj

    for role, static in group_by_role(
        instance for instance in instances if not _is_timed(instance)
    ).items():
        fill_static_mesh(ensure_layer(role, role).data, static)
    tables = {
        role: OverlayTable.from_instances(timed, fps, start_frame)
        for role, timed in group_by_role(filter(_is_timed, instances)).items()
    }
    if not tables:
        return
    shapes = list(dict.fromkeys(shape for table in tables.values() for shape in table.shapes))
    library = ensure_object(_LIBRARY_NAME)
    fill_shape_library(library.data, shapes)
    library.hide_viewport = library.hide_render = True
    add_modifier(library, build_shape_library_group())
    library_indices = {shape: index for index, shape in enumerate(shapes)}
    for role, table in tables.items():
        obj = ensure_layer(f"{role}, timed", role)
        fill_timed_mesh(obj.data, table, library_indices, start_frame)
        inputs = {"Figures": library, "Color": obj.data.materials[0]}
        add_modifier(obj, build_timed_overlay_group(), inputs)


def create_caption_object(name: str, parent: Object) -> Any:
    """Create an empty mesh object under `parent`, tagged as the caption layer `name`."""
    obj = create_child(f"Caption {name}", bpy.data.meshes.new("Captions"), parent)
    obj[CAPTION_TAG], obj.visible_shadow = name, False
    return obj


def _is_timed(instance: OverlayInstance) -> bool:
    return math.isfinite(instance.start) or math.isfinite(instance.end)


def _clear_object(obj: Any) -> None:
    if obj.data.users > 1:
        obj.data = bpy.data.meshes.new("Captions")
    obj.modifiers.clear()
    obj.data.clear_geometry()
    obj.data.materials.clear()


def _get_role_material(rigs: Sequence[Rig], role: str) -> Material:
    if role not in HEAD_ROLES:
        return get_palette_material(rigs[0], role)
    rig = rigs[HEAD_ROLES.index(role)]
    part = rig.parts.get(LEGEND_PART)
    return (part and part.material_slots[LINE_SLOT].material) or get_palette_material(rig, "text")


def _get_frame_matrix(scene: Scene, camera: Object, role: str) -> Matrix:
    """Return the transform from frame units to camera space, at the depth of `role`."""
    data: Any = camera.data
    layer_index = len(ROLES) - ROLES.index(role)
    distance = data.clip_start * (_FRONT_DISTANCE + _LAYER_SPACING * layer_index)
    top_right, _, bottom_left, _ = (
        corner * (1 if data.type == "ORTHO" else -distance / corner.z)
        for corner in data.view_frame(scene=scene)
    )
    center, size = (top_right + bottom_left) / 2, top_right - bottom_left
    return Matrix.Translation((center.x, center.y, -distance)) @ Matrix.Scale(min(size.xy), 4)
