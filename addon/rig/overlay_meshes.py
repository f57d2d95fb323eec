"""Overlays as meshes, which play without the add-on.

A hidden library object holds each shape once. A timed layer is a mesh of loose points whose
attributes hold an `OverlayTable`, and Geometry Nodes instance the rows that are visible. An index
of each frame's candidate rows keeps the cost of a frame independent of the lesson's length.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from bpy.types import Mesh
from mathutils.geometry import delaunay_2d_cdt

from ...core.scene.overlay_table import UNBOUNDED_FRAME, OverlayTable
from ...core.scene.overlays import OverlayInstance, OverlayShape
from ..blender.nodes import NodeTreeBuilder
from .node_groups import share_node_group

SHAPE_ATTRIBUTE = "figure"
TABLE_ATTRIBUTES = (SHAPE_ATTRIBUTE, "appears", "leaves", "x", "y", "width", "height", "drift")
"""The stored names of an `OverlayTable`'s columns, in the order of its fields."""


def fill_shape_library(mesh: Mesh, shapes: Sequence[OverlayShape]) -> None:
    """Fill the empty `mesh` with `shapes`, and give each face the index of its shape."""
    fill_static_mesh(mesh, (OverlayInstance(shape, "", 0, 0) for shape in shapes))
    face_counts = [len(_triangulate_shape(shape)[1]) for shape in shapes]
    _add_attribute(mesh, SHAPE_ATTRIBUTE, np.repeat(range(len(shapes)), face_counts), "FACE")


def fill_static_mesh(mesh: Mesh, instances: Iterable[OverlayInstance], scale: float = 1) -> None:
    """Fill the empty `mesh` with the triangles of `instances`, multiplied by `scale`."""
    points, triangles, point_count = [], [], 0
    for instance in instances:
        shape_points, shape_triangles = _triangulate_shape(instance.shape)
        points.append(shape_points * (instance.width, instance.height) + (instance.x, instance.y))
        triangles.append(shape_triangles + point_count)
        point_count += len(shape_points)
    _fill_mesh(mesh, scale * np.concatenate(points), np.concatenate(triangles))


def fill_timed_mesh(
    mesh: Mesh, table: OverlayTable, library_indices: dict[OverlayShape, int], start_frame: int
) -> None:
    """Store `table` in the empty `mesh`. `library_indices` locates its shapes in the library."""
    edges = np.concatenate([table.start_frames, table.end_frames])
    frames = np.arange(start_frame - 1, edges[edges < UNBOUNDED_FRAME].max(initial=start_frame) + 2)
    first_rows = np.searchsorted(np.maximum.accumulate(table.end_frames), frames, "right")
    shape_indices = np.take([library_indices[shape] for shape in table.shapes], table.shape_indices)
    rows = shape_indices, table.start_frames, table.end_frames, *table.boxes.T, table.x_velocities
    columns = {
        "table start": frames[:1],
        "first mark": first_rows,
        "mark count": np.searchsorted(table.start_frames, frames + 1) - first_rows,
        **dict(zip(TABLE_ATTRIBUTES, rows, strict=True)),
    }
    point_count = max(map(len, columns.values()))
    _fill_mesh(mesh, np.zeros((point_count, 2)), np.zeros((0, 3), int))
    for name, values in columns.items():
        _add_attribute(mesh, name, np.pad(values, (0, point_count - len(values))).astype(float))


@share_node_group("caption_figures")
def build_shape_library_group(graph: NodeTreeBuilder) -> Any:
    """Split the library mesh into one instance for each shape."""
    inputs = {"Geometry": graph.geometry, "Group ID": graph.add_attribute(SHAPE_ATTRIBUTE, "INT")}
    return graph.add_node("GeometryNodeSplitToInstances", inputs, domain="FACE")[0]


@share_node_group("caption_marks")
def build_timed_overlay_group(graph: NodeTreeBuilder) -> Any:
    """Instance the library's shapes on the table's rows that are visible in the current frame."""

    def sample_column(name: str, row: Any) -> Any:
        inputs = {"Geometry": graph.geometry, "Value": graph.add_attribute(name), "Index": row}
        return graph.add_node("GeometryNodeSampleIndex", inputs, clamp=True)[0]

    frame = graph.add_node("GeometryNodeInputSceneTime")["Frame"]
    frame_index = graph.add_math("SUBTRACT", frame, sample_column("table start", 0))
    first_row = sample_column("first mark", frame_index)
    row = graph.add_math("ADD", first_row, graph.add_node("GeometryNodeInputIndex")[0])
    shape, start, end, x, y, width, height, x_velocity = (
        sample_column(name, row) for name in TABLE_ATTRIBUTES
    )
    x = graph.add_math("MULTIPLY_ADD", x_velocity, graph.add_math("SUBTRACT", frame, start), x)
    points = {
        "Count": sample_column("mark count", frame_index),
        "Position": graph.combine_xyz(x, y, 0),
    }
    has_started = graph.add_math("GREATER_THAN", frame, start)
    instancing = {
        "Points": graph.add_node("GeometryNodePoints", points)[0],
        "Selection": graph.add_math(
            "MULTIPLY", has_started, graph.add_math("LESS_THAN", frame, end)
        ),
        "Instance": graph.add_object_input("Figures", "ORIGINAL"),
        "Pick Instance": True,
        "Instance Index": shape,
        "Scale": graph.combine_xyz(width, height, 1),
    }
    instances = graph.add_node("GeometryNodeInstanceOnPoints", instancing)[0]
    mesh = graph.add_node("GeometryNodeRealizeInstances", {"Geometry": instances})[0]
    material = {"Geometry": mesh, "Material": graph.add_input("Color", "Material")}
    return graph.add_node("GeometryNodeSetMaterial", material)[0]


@lru_cache(maxsize=1024)
def _triangulate_shape(shape: OverlayShape) -> tuple[np.ndarray, np.ndarray]:
    """Return the points, (point_count, 2), and triangles, (triangle_count, 3), of `shape`."""
    from ...core.scene.paths import contains_points

    # `tessellate_polygon` returns wrong indices for a shape with several components, such as 绿.
    sizes = [len(loop) for loop in shape.loops]
    loop_indices = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    edges = [edge for loop in loop_indices for edge in pairwise([*loop.tolist(), int(loop[0])])]
    input_points: Any = np.concatenate(shape.loops).tolist()
    vertices, _, faces, *_ = delaunay_2d_cdt(input_points, edges, [], 0, 1e-7, False)
    points, triangles = np.array(vertices), np.array(faces, int).reshape(-1, 3)
    return points, triangles[contains_points(shape, points[triangles].mean(axis=1))]


def _fill_mesh(mesh: Mesh, points: np.ndarray, triangles: np.ndarray) -> None:
    mesh.vertices.add(len(points))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.vertices.foreach_set("co", np.pad(points, [(0, 0), (0, 1)]).astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", triangles.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)


def _add_attribute(mesh: Any, name: str, values: np.ndarray, domain: str = "POINT") -> None:
    data_type, dtype = ("INT", np.int32) if values.dtype.kind == "i" else ("FLOAT", np.float32)
    mesh.attributes.new(name, data_type, domain).data.foreach_set("value", values.astype(dtype))
