"""Geometry Nodes for the tongue's collision, which holds whatever an artist keys or reshapes."""

from typing import Any

from ...core.anatomy.collision import resolve_collisions
from ...core.anatomy.parts import PARTS
from ...core.anatomy.tongue import COLLISION_RAY_ORIGIN_MM
from ...core.scene.geometry import COLLIDER_NAMES
from ..blender.materials import LINE_SLOT
from ..blender.nodes import NodeTreeBuilder
from ..blender.versions import set_curve_normal_z_up
from .model import UNITS_PER_MM
from .node_groups import add_bevel_selection, share_node_group

_Z_TOLERANCE = 1e-3 * UNITS_PER_MM
_EXTRUSION_HEIGHT = 1000 * UNITS_PER_MM
_RAY_ORIGIN = COLLISION_RAY_ORIGIN_MM * UNITS_PER_MM
_BOUNDING_CENTER, _BOUNDING_RADIUS = (-38 * UNITS_PER_MM, -8 * UNITS_PER_MM, 0), 52 * UNITS_PER_MM
"""A circle that contains the tongue in every pose."""


@share_node_group("contacts")
def build_collision_group(graph: NodeTreeBuilder) -> Any:
    """Clip the tongue's outline to the colliders, then rebuild its fill and line."""
    inputs = (graph.add_object_input(PARTS[name].label) for name in COLLIDER_NAMES)
    colliders = _extrude_colliders(graph, graph.join_geometry(*inputs))
    bounds = graph.add_node("GeometryNodeBoundBox", {0: graph.geometry, "Use Radius": False})
    line_width = graph.separate_z(bounds["Max"])
    outline = _extract_outline(graph, line_width)
    positions = resolve_collisions(graph.add_position(), _NodeCollisionBackend(graph, colliders))
    edges = graph.add_node("GeometryNodeSetPosition", {0: outline, "Position": positions})[0]
    # The bevel of an unfilled curve is a whole tube, which extends below z = 0.
    is_filled = graph.add_math("GREATER_THAN", graph.separate_z(bounds["Min"]), -_Z_TOLERANCE)
    return _rebuild_part(graph, edges, line_width, is_filled)


class _NodeCollisionBackend:
    """A `CollisionBackend` whose values are node sockets."""

    def __init__(self, graph: NodeTreeBuilder, colliders: Any) -> None:
        self._graph, self._colliders = graph, colliders

    def clip_to_colliders(self, points: Any, /) -> Any:
        graph, ray = self._graph, self.subtract(points, (*_RAY_ORIGIN, 0))
        raycast = {
            "Target Geometry": self._colliders,
            "Source Position": graph.combine_xyz(*_RAY_ORIGIN, _EXTRUSION_HEIGHT / 2),
            "Ray Direction": ray,
            "Ray Length": graph.add_node("ShaderNodeVectorMath", {0: ray}, operation="LENGTH")[1],
        }
        hit = graph.add_node("GeometryNodeRaycast", raycast)
        hit_position = _project_to_xy(graph, hit["Hit Position"])
        switch = {"Switch": hit["Is Hit"], "False": points, "True": hit_position}
        return graph.add_node("GeometryNodeSwitch", switch, input_type="VECTOR")[0]

    def blur_vectors(self, vectors: Any, passes: int, /) -> Any:
        blur = {0: vectors, "Iterations": passes}
        return self._graph.add_node("GeometryNodeBlurAttribute", blur, data_type="FLOAT_VECTOR")[0]

    def add(self, left: Any, right: Any, /) -> Any:
        return self._graph.add_vector_math("ADD", left, right)

    def subtract(self, left: Any, right: Any, /) -> Any:
        return self._graph.add_vector_math("SUBTRACT", left, right)


def _extrude_colliders(graph: NodeTreeBuilder, colliders: Any) -> Any:
    """Extrude the border of each fill, or the line of an unfilled part, along z."""
    ends = graph.add_node("GeometryNodeInputMeshEdgeVertices")
    edge = graph.add_vector_math("SUBTRACT", ends["Position 1"], ends["Position 2"])
    is_level = graph.add_math("COMPARE", graph.separate_z(edge), 0, _Z_TOLERANCE)
    face_count = graph.add_node("GeometryNodeInputMeshEdgeNeighbors")[0]
    # The border of a fill adjoins one triangle, and the ridge of a tube two quads.
    excess = graph.add_math("SUBTRACT", face_count, add_bevel_selection(graph))
    is_outline = graph.add_math("COMPARE", excess, 1, 0.1)
    points = {0: _project_to_xy(graph, graph.add_position()), 1: _BOUNDING_CENTER}
    distance = graph.add_node("ShaderNodeVectorMath", points, operation="DISTANCE")[1]
    is_near = graph.add_math("LESS_THAN", distance, _BOUNDING_RADIUS)
    selection = graph.add_math(
        "MULTIPLY", is_near, graph.add_math("MULTIPLY", is_level, is_outline)
    )
    edges = graph.add_node(
        "GeometryNodeSeparateGeometry", {0: colliders, 1: selection}, domain="EDGE"
    )
    extrusion = {0: edges[0], "Offset": graph.combine_xyz(0, 0, _EXTRUSION_HEIGHT)}
    return graph.add_node("GeometryNodeExtrudeMesh", extrusion, mode="EDGES")[0]


def _extract_outline(graph: NodeTreeBuilder, top_z: Any) -> Any:
    """Return the spline as loose edges at z = 0, whether or not it has a fill and a bevel."""
    threshold = graph.add_math("SUBTRACT", top_z, _Z_TOLERANCE)
    is_below = graph.add_math("LESS_THAN", graph.separate_z(graph.add_position()), threshold)
    top = graph.add_node("GeometryNodeDeleteGeometry", {0: graph.geometry, "Selection": is_below})
    # The top ring of a bevel adjoins no face, and the border of a fill without a bevel one.
    has_no_bevel = graph.add_math("LESS_THAN", top_z, _Z_TOLERANCE)
    face_count = graph.add_node("GeometryNodeInputMeshEdgeNeighbors")[0]
    interior = {0: top[0], "Selection": graph.add_math("GREATER_THAN", face_count, has_no_bevel)}
    edges = graph.add_node("GeometryNodeDeleteGeometry", interior, domain="EDGE")
    mesh = graph.add_node("GeometryNodeSeparateComponents", {0: edges[0]})["Mesh"]
    return graph.add_node("GeometryNodeTransform", {0: mesh, "Scale": (1, 1, 0)})[0]


def _rebuild_part(graph: NodeTreeBuilder, edges: Any, line_width: Any, is_filled: Any) -> Any:
    """Return a fill and a line along `edges`, with the part's materials."""
    curve = graph.add_node("GeometryNodeMeshToCurve", {0: edges})[0]
    fillable = {0: curve, "Selection": is_filled}
    fill = graph.add_node("GeometryNodeSeparateGeometry", fillable, domain="CURVE")[0]
    fill = graph.add_node("GeometryNodeFillCurve", {0: fill})[0]
    translation = {0: fill, "Translation": graph.combine_xyz(0, 0, line_width)}
    fill = graph.add_node("GeometryNodeTransform", translation)[0]

    # A new mesh gets the material slots only when it is joined to a point of the original.
    all_but_first = {0: edges, "Selection": graph.add_node("GeometryNodeInputIndex")[0]}
    point = graph.add_node("GeometryNodeDeleteGeometry", all_but_first)[0]
    mesh = graph.join_geometry(point, fill, _build_line(graph, curve, line_width, is_filled))
    slot = graph.add_math("MULTIPLY", add_bevel_selection(graph), LINE_SLOT)
    return graph.add_node("GeometryNodeSetMaterialIndex", {0: mesh, "Material Index": slot})[0]


def _build_line(graph: NodeTreeBuilder, curve: Any, width: Any, is_filled: Any) -> Any:
    """Return a flat strip that lies outside a filled `curve`, and on both sides of another."""
    curve = graph.add_node("GeometryNodeSetCurveNormal", {0: curve})[0]
    set_curve_normal_z_up(curve.node)
    vectors = {0: graph.add_node("GeometryNodeInputNormal")[0], 1: graph.add_position()}
    outward = graph.add_node("ShaderNodeVectorMath", vectors, operation="DOT_PRODUCT")[1]
    statistics = graph.add_node("GeometryNodeAttributeStatistic", {0: curve, "Attribute": outward})
    outer = graph.add_math("MULTIPLY", width, graph.add_math("SIGN", statistics["Mean"]))
    inner = graph.add_math("MULTIPLY", outer, graph.add_math("SUBTRACT", is_filled, 1))
    ends = {"Start": graph.combine_xyz(outer, 0, 0), "End": graph.combine_xyz(inner, 0, 0)}
    profile = graph.add_node("GeometryNodeCurvePrimitiveLine", ends)[0]
    return graph.add_node("GeometryNodeCurveToMesh", {0: curve, "Profile Curve": profile})[0]


def _project_to_xy(graph: NodeTreeBuilder, vector: Any) -> Any:
    return graph.add_vector_math("MULTIPLY", vector, (1, 1, 0))
