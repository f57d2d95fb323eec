"""Adds the 3D view to a rig, under the root of the side view."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....core.anatomy.parts import PARTS
from ....core.anatomy.surfaces.face import get_full_head_control_points
from ....core.anatomy.surfaces.parts import (
    OPACITY_PROPERTIES,
    SECTION_OPACITY_EXPRESSIONS,
    SOLID_PARTS,
    TONGUE,
    SolidPart,
    build_collider_surface,
)
from ....core.anatomy.surfaces.surface import Surface, mirror_surface
from ...blender.drivers import add_driver
from ..model import PART_TAG, UNITS_PER_MM, Rig
from ..node_groups import add_modifier
from ..objects import add_spline, create_child, create_collection, create_helper
from ..shape_keys import add_shape_keys
from .node_groups import SECTION_DEPTH_SCALE, build_section_group, build_surface_collision_group
from .style_drivers import SurfaceStyleDrivers

SURFACE_TAG = "articulens_solid"

_SECTION_Z = 0.3 * UNITS_PER_MM
"""Just in front of the midline, so that the section covers the open edges of the far halves."""


def build_surfaces(rig: Rig) -> Object:
    """Create the objects of the 3D view, and return their root, the helper "3d"."""
    collection = create_collection("3D view", rig.collection)
    root = create_helper("3d", "3D view", None, rig.get_helper("side"), collection)
    for name, description in OPACITY_PROPERTIES.items():
        root[name] = 1.0
        root.id_properties_ui(name).update(min=0, max=1, description=description)

    drivers = SurfaceStyleDrivers(rig.parts, root)
    for name in SECTION_OPACITY_EXPRESSIONS:
        if name in drivers.parts:
            _add_section(name, drivers)
    for name, part in SOLID_PARTS.items():
        _add_halves(rig, name, part, drivers)
    _add_tongue(rig, drivers)
    return root


def _add_section(name: str, drivers: SurfaceStyleDrivers) -> None:
    """Add a flattened copy of the 2D part `name`, which shares its curve."""
    part: Any = drivers.parts[name]
    section: Any = part.copy()
    section.name, section.parent = f"{PARTS[name].label} (cut)", drivers.root
    del section[PART_TAG]
    section.animation_data_clear()
    drivers.root.users_collection[0].objects.link(section)
    section.location.z = _SECTION_Z + part.location.z * SECTION_DEPTH_SCALE
    add_modifier(section, build_section_group())
    drivers.drive_visibility(section, [name], SECTION_OPACITY_EXPRESSIONS[name])
    if name == "head":
        section.data = section.data.copy()
        section.data.splines.clear()
        add_spline(section.data, get_full_head_control_points(), closed=True)
        add_driver(section.data, "bevel_depth", "width", {"width": (part.data, "bevel_depth")})


def _add_halves(rig: Rig, name: str, part: SolidPart, drivers: SurfaceStyleDrivers) -> None:
    """Add two objects that share a mesh, so that sculpting one changes both."""
    far = _create_surface(rig, f"{part.label} (far)", part.build_half_surface(), drivers.root)
    _smooth_midline_normals(far.data)
    far.scale.z = -1
    near = create_child(f"{part.label} (near)", far.data, drivers.root)
    near[SURFACE_TAG], far[SURFACE_TAG] = f"near {name}", name
    drivers.assign_material(near, part, part.near_opacity)
    drivers.assign_material(far, part, part.far_opacity)


def _add_tongue(rig: Rig, drivers: SurfaceStyleDrivers) -> None:
    collider = _create_surface(rig, "Walls (3D)", build_collider_surface(), drivers.root)
    collider.hide_viewport = collider.hide_render = True
    surface = mirror_surface(TONGUE.build_half_surface())
    tongue = _create_surface(rig, "Tongue (3D)", surface, drivers.root)
    tongue[SURFACE_TAG] = "tongue"
    drivers.assign_material(tongue, TONGUE, "1")
    add_modifier(tongue, build_surface_collision_group(), {"Walls": collider})


def _smooth_midline_normals(mesh: Any) -> None:
    """Shade a half surface on the midline as if its mirror image were joined to it."""
    points, normals = np.empty((2, len(mesh.vertices) * 3), np.float32)
    mesh.vertices.foreach_get("co", points)
    mesh.vertex_normals.foreach_get("vector", normals)
    is_cap = abs(normals[2::3]) > 0.999
    normals[2::3] *= is_cap | (abs(points[2::3]) > 1e-3 * UNITS_PER_MM)
    mesh.normals_split_custom_set_from_vertices(normals.reshape(-1, 3).tolist())


def _create_surface(rig: Rig, name: str, surface: Surface, root: Object) -> Object:
    mesh = bpy.data.meshes.new(name)
    faces = [list(dict.fromkeys(face)) for face in surface.faces.tolist()]
    mesh.from_pydata((surface.points * UNITS_PER_MM).tolist(), [], faces, shade_flat=False)
    mesh.materials.append(None)
    obj = create_child(name, mesh, root)
    add_shape_keys(rig, obj, surface.morph_targets)
    return obj
