"""Extracts polygons from the flat objects of an evaluated scene, reusing the unchanged ones."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, LayerCollection, Mesh, Object
from mathutils import Matrix

from ...core.base.color import Color
from ...core.scene.display_list import Polygon
from .contours import MeshContours
from .meshes import iterate_meshes, read_face_sizes, read_mesh_arrays
from .projection import CameraProjection
from .rasterizer_support import (
    NON_RENDERED_TYPES,
    ColorReader,
    UnsupportedSceneError,
    check_object,
    check_scene,
)

_MAX_DEPTH_FRACTION = 0.1
"""An object is flat if its depth, without its bevel, is at most this fraction of its size."""
_MIN_SIZE_PIXELS = 0.01
"""A smaller mesh is invisible, and its faces differ in every frame."""

DepthPolygon = tuple[float, Polygon]
"""A polygon's distance from the camera, and the polygon."""


@dataclass(frozen=True, eq=False)
class ExtractedMesh:
    """The polygons of one mesh, and the inputs that they were computed from."""

    cache_key: tuple[object, ...]
    contours: MeshContours | None
    polygons: list[DepthPolygon]


class OutlineExtractor:
    """Keeps the polygons of each rendered object up to date with the scene's current frame."""

    def __init__(self, scene: Any, size: tuple[int, int]) -> None:
        self._scene, self._size = scene, size
        self.view_layer = max(scene.view_layers, key=lambda view_layer: view_layer.use)
        self.color_reader = ColorReader(scene)
        self.objects: dict[int, Object] = {}
        """The objects that a render includes, by session UID."""
        self.polygons: dict[int, list[DepthPolygon]] = {}
        self.projection: CameraProjection | None = None
        """None if the last update failed."""
        self._meshes: dict[int, list[ExtractedMesh]] = {}

    def update(self, dirty_uids: set[int] | None, excluded_uids: Container[int] = ()) -> None:
        """Extract the objects `dirty_uids`, or all if that is None, but not `excluded_uids`.

        Raise `UnsupportedSceneError` if only an engine can draw the frame.
        """
        previous_projection, self.projection = self.projection, None
        depsgraph: Any = self.view_layer.depsgraph
        # A marker switches the camera after the frame has been evaluated.
        camera = self._scene.camera.evaluated_get(depsgraph)
        check_scene(depsgraph.scene_eval, self.view_layer, camera)
        projection = CameraProjection.from_camera(camera, depsgraph, self._size)
        if dirty_uids is None or projection != previous_projection:
            objects = _iterate_rendered_objects(self.view_layer.layer_collection)
            self.objects = {obj.session_uid: obj for obj in objects}
            self._meshes = {uid: self._meshes.get(uid, []) for uid in self.objects}
            self.polygons, dirty_uids = {uid: [] for uid in self.objects}, set(self.objects)
        for uid, obj in self.objects.items():
            if uid in dirty_uids and uid not in excluded_uids:
                meshes = self._meshes[uid] = self._extract_object(obj, depsgraph, projection)
                self.polygons[uid] = [polygon for mesh in meshes for polygon in mesh.polygons]
        self.projection = projection

    def _extract_object(
        self, obj: Object, depsgraph: Depsgraph, projection: CameraProjection
    ) -> list[ExtractedMesh]:
        evaluated, meshes = obj.evaluated_get(depsgraph), []
        if not has_visible_geometry(evaluated):
            return meshes
        cached_meshes = iter(self._meshes[obj.session_uid])
        try:
            check_object(evaluated)
            for mesh, to_world in iterate_meshes(evaluated):
                cached = next(cached_meshes, None)
                meshes.append(
                    self._extract_mesh(cached, evaluated, mesh, to_world.copy(), projection)
                )
        except UnsupportedSceneError as error:
            # The bounding box of an object does not include its instances.
            if evaluated.is_instancer or projection.is_in_frustum(evaluated):
                raise UnsupportedSceneError(
                    "{name!r}, which {reason}", name=obj.name, reason=error.message
                ) from error
        return meshes

    def _extract_mesh(
        self,
        cached: ExtractedMesh | None,
        obj: Object,
        mesh: Mesh,
        to_world: Matrix,
        projection: CameraProjection,
    ) -> ExtractedMesh:
        positions, corners, slots = arrays = read_mesh_arrays(mesh)
        colors = list(map(self.color_reader.read_material, _get_materials(obj, mesh)))
        cache_key = (*(array.tobytes() for array in arrays), colors, to_world, projection)
        if cached and cache_key == cached.cache_key:
            return cached
        points, depths = projection.project(positions, to_world)
        (near, far), contours = projection.clip_range, None
        cached_contours = cached and cached.contours
        if depths.max() >= near and depths.min() <= far:
            if not projection.is_facing_camera(to_world) or np.ptp(depths) > _get_max_depth(obj):
                raise UnsupportedSceneError("is not flat to the camera")
            if cached_contours and cached_contours.is_valid_for(corners, slots, len(points)):
                contours = cached_contours
            elif np.ptp(points, axis=0).max() > _MIN_SIZE_PIXELS:
                contours = MeshContours(points, corners, read_face_sizes(mesh), slots)
        polygons = list(_create_polygons(contours, points, depths, colors)) if contours else []
        # A collapsed mesh has its former faces again when it expands.
        return ExtractedMesh(cache_key, contours or cached_contours, polygons)


def has_visible_geometry(obj: Object) -> bool:
    """Return False if `obj` is disabled in renders, or is an empty that instances nothing."""
    return not obj.hide_render and bool(obj.type != "EMPTY" or obj.instance_collection)


def _create_polygons(
    mesh_contours: MeshContours, points: np.ndarray, depths: np.ndarray, colors: list[Color | None]
) -> Iterator[DepthPolygon]:
    def get_color(slot: int) -> Color:
        if (color := colors[min(slot, len(colors) - 1)]) is None:
            raise UnsupportedSceneError("has a lit or textured material")
        return color

    slot_depths = {
        slot: float(depths.take(contours.vertices).sum()) / len(contours.vertices)
        for slot, contours in mesh_contours.by_slot.items()
        if contours.sizes
    }
    for slot, depth in slot_depths.items():
        contours, color = mesh_contours.by_slot[slot], get_color(slot)
        if slot in mesh_contours.rings:
            inner_slot, outer_contours = mesh_contours.rings[slot]
            # Behind an opaque fill a line needs no hole, which halves its edges and avoids a seam.
            if get_color(inner_slot)[3] == 1 and slot_depths[inner_slot] < depth:
                contours = outer_contours
        if color[3] > 0:
            yield depth, Polygon(points.take(contours.vertices, axis=0), contours.sizes, color)


def _iterate_rendered_objects(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if obj.type not in NON_RENDERED_TYPES)
        for child in layer.children:
            yield from _iterate_rendered_objects(child)


def _get_max_depth(obj: Object) -> float:
    bevel_depth = getattr(obj.data, "bevel_depth", 0) * obj.matrix_world.median_scale
    return max(_MAX_DEPTH_FRACTION * max(obj.dimensions[:]) + 2 * bevel_depth, 1e-4)


def _get_materials(obj: Object, mesh: Mesh) -> list[Any]:
    """Return the material of each slot of `mesh`, or [None] if it has no slot."""
    materials = mesh.materials[:] or [None]
    for index, slot in enumerate(obj.material_slots[: len(materials)]):
        if slot.link == "OBJECT":
            materials[index] = slot.material
    return materials
