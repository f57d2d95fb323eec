"""Builds a rig from the part geometry of the scene description."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...core.anatomy.parts import PARTS, Part
from ...core.anatomy.tables import AnatomyView
from ...core.base.channels import CHANNELS
from ...core.scene.description import PartGeometry
from ...core.scene.geometry import get_part_geometry
from ...core.scene.styles import DEFAULT_STYLE, load_style
from ...core.scene.view_layout import DEFAULT_VIEW
from ..blender.materials import LINE_SLOT, assign_part_materials
from ..blender.stored_keys import RIG_FORMAT_KEY
from .collision import build_collision_group
from .layout import arrange_views, get_aspect_ratio
from .model import FRONT_ROTATION, PART_TAG, RIG_FORMAT_VERSION, UNITS_PER_MM, WEIGHTS_HELPER, Rig
from .node_groups import add_modifier, build_airflow_group, build_outline_group
from .objects import add_spline, create_child, create_collection, create_helper
from .reshaping import store_outline_checksum
from .shape_keys import add_drivers, add_shape_keys
from .styles import apply_part_styles

_LAYER_SPACING = 2 * UNITS_PER_MM
"""The depth between two parts, which must exceed the width of a line."""


def build_rig(scene: Scene, name: str = "Articulens") -> Rig:
    """Add a rig at rest in a new collection, without changing the settings of `scene`."""
    rig = Rig(_create_controller(name, create_collection(name, scene.collection)))
    create_helper(WEIGHTS_HELPER, f"{name} drives", None, rig.controller)
    add_drivers(rig)
    for view in AnatomyView:
        _add_view(rig, view)
    apply_part_styles(rig, load_style(DEFAULT_STYLE))
    arrange_views(rig, DEFAULT_VIEW, get_aspect_ratio(scene))
    return rig


def _add_view(rig: Rig, view: str) -> None:
    label = f"{view.capitalize()} view"
    collection = create_collection(label, rig.collection)
    root = create_helper(str(view), label, None, rig.controller, collection)
    root.rotation_euler = FRONT_ROTATION
    parts = [part for part in PARTS.values() if part.view == view]
    objects = {part.name: _create_part(part, root) for part in parts}
    for layer_index, part in enumerate(parts, -len(parts)):
        obj, geometry = objects[part.name], get_part_geometry(part.name)
        obj.location.z = layer_index * _LAYER_SPACING
        add_shape_keys(rig, obj, geometry.morph_targets)
        store_outline_checksum(obj)
        if geometry.colliders:
            colliders = {PARTS[name].label: objects[name] for name in geometry.colliders}
            add_modifier(obj, build_collision_group(), colliders)
        elif geometry.is_closed and (part.anchor or not part.overlay):  # A highlight adds a line.
            add_modifier(obj, build_outline_group())
        if geometry.particle_path:
            path = _create_particle_path(rig, part, geometry.particle_path, root)
            add_modifier(obj, build_airflow_group(), {"Path": path})


def _create_controller(name: str, collection: Collection) -> Object:
    controller = bpy.data.objects.new(name, None)
    collection.objects.link(controller)
    controller.empty_display_size = 5 * UNITS_PER_MM
    controller[RIG_FORMAT_KEY] = RIG_FORMAT_VERSION
    for channel in CHANNELS.values():
        controller[channel.name] = channel.rest
        ui_data: Any = controller.id_properties_ui(channel.name)
        ui_data.update(
            description=f"{channel.label} ({channel.unit})",
            default=channel.rest,
            soft_min=channel.low,
            soft_max=channel.high,
        )
    return controller


def _create_part(part: Part, root: Object) -> Object:
    geometry = get_part_geometry(part.name)
    curve: Any = bpy.data.curves.new(part.label, "CURVE")
    curve.dimensions = "2D"
    curve.fill_mode = "FRONT" if geometry.is_closed else "NONE"
    curve.bevel_resolution, curve.resolution_u = 0, geometry.resolution
    obj = create_child(part.label, curve, root)
    obj[PART_TAG] = part.name
    assign_part_materials(obj, part.label)
    for control_points in geometry.control_points:
        spline = add_spline(curve, control_points, geometry.is_closed)
        if not geometry.is_closed:
            spline.material_index = LINE_SLOT
    return obj


def _create_particle_path(rig: Rig, part: Part, geometry: PartGeometry, root: Object) -> Object:
    points = np.pad(geometry.control_points[0] * UNITS_PER_MM, [(0, 0), (0, 1)])
    mesh = bpy.data.meshes.new(f"{part.label} path")
    mesh.from_pydata(points.tolist(), [(end - 1, end) for end in range(1, len(points))], [])
    path = create_helper(part.name, mesh.name, mesh, root)
    path.hide_viewport = path.hide_render = True
    add_shape_keys(rig, path, geometry.morph_targets)
    return path
