"""Reads a rig's objects, with the artist's edits, back into the layers of `core.scene`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.scene.contours import Affine, MorphContours
from ...core.scene.description import PartGeometry
from ...core.scene.layers import Layer, OverlayLayer, PartLayer
from ...core.scene.overlay_table import OverlayTable
from ...core.scene.overlays import OverlayShape
from ...core.scene.styles import PartStyle
from ..blender.materials import FILL_SLOT, LINE_SLOT
from ..rig.collision import build_collision_group
from ..rig.model import UNITS_PER_MM, Rig
from ..rig.node_groups import (
    SharedNodeGroup,
    build_airflow_group,
    build_outline_group,
    get_modifier_inputs,
)
from ..rig.overlay_meshes import (
    SHAPE_ATTRIBUTE,
    TABLE_ATTRIBUTES,
    build_shape_library_group,
    build_timed_overlay_group,
)
from ..rig.shape_keys import (
    SHAPE_KEY_SCALE,
    get_driver_variables,
    get_rest_points,
    read_coordinates,
)
from .contours import find_boundary_contours
from .meshes import read_attribute, read_face_sizes, read_mesh_arrays
from .outline_extraction import OutlineExtractor
from .rig_checks import (
    has_standard_shape_keys,
    has_static_settings,
    is_standard_curve,
    is_standard_group,
)


class _NonStandardObjectError(Exception):
    """Only Blender can evaluate the object."""


@dataclass(frozen=True)
class ObjectLayer:
    """A layer that replaces an object of `rig`, at `depth` from the camera."""

    layer: Layer
    rig: Rig
    depth: float


class LayerReader:
    """Reads the objects of one rig as the extractor's current frame shows them."""

    def __init__(self, rig: Rig, extractor: OutlineExtractor, group_cache: dict[Any, bool]) -> None:
        self._rig, self._extractor, self._group_cache = rig, extractor, group_cache
        self._variables = get_driver_variables(rig)

    def read_layer(self, obj: Object) -> ObjectLayer | None:
        """Return the layer of `obj`, or None if an edit makes it differ from any layer."""
        try:
            if obj.type == "MESH" and obj.modifiers:
                layer, unit = self._read_overlays(obj), 1
            else:
                layer, unit = self._read_part(obj), UNITS_PER_MM
        except (_NonStandardObjectError, KeyError):
            return None
        return ObjectLayer(layer, self._rig, self._project_plane(obj, unit)[1])

    def _read_part(self, obj: Any) -> PartLayer:
        groups = self._match_modifiers(
            obj, build_collision_group, build_outline_group, build_airflow_group
        )
        contours, colliders, particle_path = self._read_contours(obj), [], None
        if modifier := groups.get(build_collision_group):
            colliders = [self._read_collider(c, obj) for c in get_modifier_inputs(modifier) if c]
        if modifier := groups.get(build_airflow_group):
            [path] = get_modifier_inputs(modifier)
            _require(path and path.type == "MESH" and not path.modifiers and not path.data.polygons)
            particle_path = self._read_contours(path)
        colors = [self._read_color(slot.material) for slot in obj.material_slots]
        if obj.type == "MESH":
            _require(len(colors) == 1)
            style = PartStyle(fill=colors[0])
        else:
            width = obj.data.bevel_depth / UNITS_PER_MM
            has_line_material = not contours.is_closed or groups.keys() - {build_airflow_group}
            _require(len(colors) == 2 and (has_line_material or not width))
            style = PartStyle(colors[FILL_SLOT], colors[LINE_SLOT], width)
        to_pixels, _ = self._project_plane(obj, UNITS_PER_MM)
        return PartLayer(contours, style, to_pixels, colliders, particle_path)

    def _read_collider(self, collider: Any, obj: Object) -> MorphContours:
        """Return the contours of `collider` in the local space of `obj`."""
        _require(collider.type == "CURVE")
        self._match_modifiers(collider, build_outline_group)
        matrix = self._get_world_matrix(obj).inverted_safe() @ self._get_world_matrix(collider)
        x_axis, y_axis, _, origin = np.array(matrix)[:2].T @ [1, 1j]
        return self._read_contours(collider).transform(
            Affine(x_axis, y_axis, origin / UNITS_PER_MM)
        )

    def _read_contours(self, obj: Any) -> MorphContours:
        _require(obj.type in ("CURVE", "MESH") and has_static_settings(obj))
        _require(has_standard_shape_keys(obj, self._variables))
        data, points, resolution = obj.data, get_rest_points(obj)[:, :2], None
        if obj.type == "CURVE":
            _require(is_standard_curve(data))
            is_closed, resolution = data.splines[0].use_cyclic_u, data.splines[0].resolution_u
            ends = np.cumsum([len(spline.points) for spline in data.splines])
            indices = np.split(np.arange(len(points)), ends[:-1])
            _require(min(map(len, indices)) >= 4 or is_closed)
        elif is_closed := bool(data.polygons):
            corners = read_mesh_arrays(data)[1]
            indices = find_boundary_contours(
                points, corners, read_face_sizes(data)
            ).split_vertices()
        else:
            indices = [np.arange(len(points))]
        _require(len(points) and indices)
        order, morph_targets = np.concatenate(indices), {}
        for shape_key in data.shape_keys.key_blocks[1:] if data.shape_keys else ():
            offsets = read_coordinates(shape_key.data, 3)[:, :2] / UNITS_PER_MM - points
            morph_targets[shape_key.name] = offsets[order] / SHAPE_KEY_SCALE
        control_points = tuple(points[contour_indices] for contour_indices in indices)
        return MorphContours.from_geometry(
            PartGeometry(control_points, morph_targets, is_closed, resolution)
        )

    def _read_overlays(self, obj: Any) -> OverlayLayer:
        [modifier] = self._match_modifiers(obj, build_timed_overlay_group).values()
        [library], [material] = (
            get_modifier_inputs(modifier),
            get_modifier_inputs(modifier, "NodeSocketMaterial"),
        )
        _require(library and library.type == "MESH" and not library.data.shape_keys)
        _require(self._match_modifiers(library, build_shape_library_group))
        _require(has_static_settings(obj) and has_static_settings(library))
        _require(material and not material.animation_data)
        positions, corners, _ = read_mesh_arrays(library.data)
        _require(len(corners) == 3 * len(library.data.polygons))
        triangles, points = corners.reshape(-1, 3), positions[:, :2]
        face_shapes = read_attribute(library.data, SHAPE_ATTRIBUTE, np.int32)
        shapes = []
        for faces in np.split(triangles, np.flatnonzero(np.diff(face_shapes)) + 1):
            vertices, faces = np.unique(faces.ravel(), return_inverse=True)
            contours = find_boundary_contours(points[vertices], faces, np.full(len(faces) // 3, 3))
            shapes.append(
                OverlayShape(tuple(points[vertices[v]] for v in contours.split_vertices()))
            )
        indices, starts, ends, *box, x_velocities = (
            read_attribute(obj.data, name, np.float32).astype(float) for name in TABLE_ATTRIBUTES
        )
        _require(indices.max() < len(shapes))
        table = OverlayTable(
            shapes, indices.astype(int), starts, ends, np.column_stack(box), x_velocities
        )
        return OverlayLayer(table, self._read_color(material), self._project_plane(obj, 1)[0])

    def _match_modifiers(self, obj: Any, *groups: SharedNodeGroup) -> dict[SharedNodeGroup, Any]:
        """Return the modifiers of `obj` by group. Each must use one of `groups`, unedited."""
        matches = {group: m for m in obj.modifiers for group in groups if group.is_used_by(m)}
        _require(len(matches) == len(obj.modifiers))
        for group, modifier in matches.items():
            if (tree := modifier.node_group) not in self._group_cache:
                self._group_cache[tree] = is_standard_group(tree, group)
            _require(self._group_cache[tree] and modifier.show_render and modifier.show_viewport)
        return matches

    def _read_color(self, material: Any) -> Any:
        color = self._extractor.color_reader.read_material(material)
        _require(color)
        return color

    def _get_world_matrix(self, obj: Object) -> Matrix:
        return obj.evaluated_get(self._extractor.view_layer.depsgraph).matrix_world

    def _project_plane(self, obj: Object, unit: float) -> tuple[Affine, float]:
        """Return the transform from the xy plane of `obj`, in `unit`s, to pixels, and its depth."""
        assert self._extractor.projection
        z = getattr(obj.data, "bevel_depth", 0) / 2
        positions = np.array([(0, 0, z), (1, 0, z), (0, 1, z)])
        points, depths = self._extractor.projection.project(positions, self._get_world_matrix(obj))
        origin, x, y = points.astype(float) @ [1, 1j]
        return Affine((x - origin) * unit, (y - origin) * unit, origin), float(depths[0])


def _require(condition: object) -> None:
    if not condition:
        raise _NonStandardObjectError
