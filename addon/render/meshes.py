"""Reads the meshes of an evaluated object as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ..rig.node_groups import is_rig_modifier
from .rasterizer_support import UnsupportedSceneError


def iterate_meshes(obj: Object) -> Iterator[tuple[Mesh, Matrix]]:
    """Yield each mesh with its world matrix. A mesh is valid until the next one is requested."""
    if obj.is_instancer or not all(map(is_rig_modifier, obj.modifiers)):
        # This includes instances, points and volumes, but Blender leaks a few bytes per call.
        yield from _iterate_geometry_set(obj.evaluated_geometry(), obj.matrix_world)
        return
    if (mesh := obj.to_mesh()) and mesh.polygons:
        yield mesh, obj.matrix_world
    # If the next frame's evaluation had to free the mesh, it would wait for the GIL.
    obj.to_mesh_clear()


def read_mesh_arrays(mesh: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the positions (vertex_count, 3), corner vertices, and material slot of each face."""
    has_slots = "material_index" in mesh.attributes
    return (
        read_attribute(mesh, "position", np.float32, "vector").reshape(-1, 3),
        read_attribute(mesh, ".corner_vert", np.int32),
        read_attribute(mesh, "material_index", np.int32)
        if has_slots
        else np.zeros(len(mesh.polygons), np.int32),
    )


def read_attribute(mesh: Any, name: str, dtype: type, field: str = "value") -> np.ndarray:
    """Return the attribute `name` as a flat array. `field` is "value" or "vector"."""
    data = mesh.attributes[name].data
    values = np.empty(len(data) * (3 if field == "vector" else 1), dtype)
    data.foreach_get(field, values)
    return values


def read_face_sizes(mesh: Mesh) -> np.ndarray:
    """Return the corner count of each face."""
    starts = np.empty(len(mesh.polygons), np.int32)
    mesh.polygons.foreach_get("loop_start", starts)
    return np.diff(starts, append=len(mesh.loops))


def _iterate_geometry_set(geometry: Any, to_world: Matrix) -> Iterator[tuple[Mesh, Matrix]]:
    if geometry.pointcloud or geometry.volume or geometry.grease_pencil:
        raise UnsupportedSceneError("is not a curve, a text or a mesh")
    if (mesh := geometry.mesh) and mesh.polygons:
        yield mesh, to_world
    if instances := geometry.instances_pointcloud():
        references = geometry.instance_references()
        transforms = instances.attributes["instance_transform"].data
        indices = instances.attributes[".reference_index"].data
        for transform, index in zip(transforms, indices, strict=True):
            reference = references[index.value]
            if isinstance(reference, type(geometry)):
                yield from _iterate_geometry_set(reference, to_world @ transform.value)
            elif reference is not None:
                raise UnsupportedSceneError("instances other objects")
