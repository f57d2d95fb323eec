"""The Geometry Nodes of the 3D view: the tongue's collision, and the flattened section."""

from typing import Any

from ....core.anatomy.tongue import COLLISION_RAY_ORIGIN_MM
from ...blender.nodes import NodeTreeBuilder
from ..model import UNITS_PER_MM
from ..node_groups import share_node_group

SECTION_DEPTH_SCALE = 0.003
"""Scales the depth between the side view's layers in the section."""

_PENETRATION_BLUR_PASSES = 12
_MIDLINE_WIDTH = 7 * UNITS_PER_MM
_LIGHT_DIRECTION = (0.35, 0.55, 0.76)


@share_node_group("solid_contacts")
def build_surface_collision_group(graph: NodeTreeBuilder) -> Any:
    """Move each point along its ray until it leaves the collider, and its neighbours with it."""
    origin = graph.combine_xyz(*COLLISION_RAY_ORIGIN_MM * UNITS_PER_MM)
    ray = graph.add_vector_math("SUBTRACT", graph.add_position(), origin)
    length = graph.add_node("ShaderNodeVectorMath", {0: ray}, operation="LENGTH")[1]
    raycast = {
        "Target Geometry": graph.add_object_input("Walls"),
        "Source Position": origin,
        "Ray Direction": ray,
        "Ray Length": length,
    }
    # A ray that hits nothing reports its whole length.
    hit_distance = graph.add_node("GeometryNodeRaycast", raycast)["Hit Distance"]
    penetration = graph.add_math("SUBTRACT", length, hit_distance)
    blur = {0: penetration, "Iterations": _PENETRATION_BLUR_PASSES}
    blurred = graph.add_node("GeometryNodeBlurAttribute", blur)[0]
    # The midline is excluded, since a penetration beside it would otherwise open a closure.
    lateral_distance = graph.add_math("ABSOLUTE", graph.separate_z(ray))
    weight = graph.add_math("DIVIDE", lateral_distance, _MIDLINE_WIDTH)
    blurred = graph.add_math("MULTIPLY", blurred, graph.add_math("MINIMUM", weight, 1.15))
    fraction = graph.add_math("DIVIDE", graph.add_math("MAXIMUM", penetration, blurred), length)
    offset = graph.add_vector_math("MULTIPLY", ray, graph.add_math("MULTIPLY", fraction, -1))
    return graph.add_node("GeometryNodeSetPosition", {0: graph.geometry, "Offset": offset})[0]


@share_node_group("cut_face")
def build_section_group(graph: NodeTreeBuilder) -> Any:
    """Flatten a part, and point its normals at the light so that it keeps the style's colours."""
    flattening = {0: graph.geometry, "Scale": (1, 1, SECTION_DEPTH_SCALE)}
    mesh = graph.add_node("GeometryNodeTransform", flattening)[0]
    inputs = {0: mesh, "Custom Normal": graph.combine_xyz(*_LIGHT_DIRECTION)}
    return graph.add_node("GeometryNodeSetMeshNormal", inputs, mode="FREE")[0]
