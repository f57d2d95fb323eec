"""The Geometry Nodes groups that all rigs share, among them a part's line and the airflow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
from bpy.types import Object

from ...core.scene.geometry import PARTICLE_COUNT, PARTICLES_PER_SECOND
from ..blender.materials import LINE_SLOT
from ..blender.nodes import NodeTreeBuilder
from ..blender.versions import get_modifier_input, set_modifier_input
from .model import RIG_FORMAT_VERSION, UNITS_PER_MM

_GROUP_TAG = "articulens_group"
_MIN_PARTICLE_SIZE = 1e-3 * UNITS_PER_MM

BuildFunction = Callable[[NodeTreeBuilder], Any]


@dataclass(frozen=True)
class SharedNodeGroup:
    """A node group of which a file has one copy. Calling it returns that copy."""

    stored_name: str
    build_nodes: BuildFunction

    @property
    def tag(self) -> str:
        """The name and the format version, which identify the file's copy."""
        return f"{self.stored_name} {RIG_FORMAT_VERSION}"

    def __call__(self) -> Any:
        """Return the file's copy of the group, and build it if there is none."""
        for tree in bpy.data.node_groups:
            if tree.get(_GROUP_TAG) == self.tag and not tree.library:
                return tree
        tree = self.build_tree()
        tree[_GROUP_TAG] = self.tag
        return tree

    def build_tree(self) -> Any:
        """Create a new, untagged copy of the group."""
        graph = NodeTreeBuilder(f"Articulens {self.stored_name}")
        return graph.set_output(self.build_nodes(graph))

    def is_used_by(self, modifier: Any) -> bool:
        """Return True if `modifier` uses the file's copy of the group."""
        return is_rig_modifier(modifier) and modifier.node_group[_GROUP_TAG] == self.tag


def share_node_group(stored_name: str) -> Callable[[BuildFunction], SharedNodeGroup]:
    """Return a decorator that makes a `SharedNodeGroup`, which files store as `stored_name`."""
    return partial(SharedNodeGroup, stored_name)


def add_modifier(obj: Object, group: Any, inputs: Mapping[str, Any] | None = None) -> None:
    """Add a Geometry Nodes modifier with `group`, and set its `inputs` by socket name."""
    modifier: Any = obj.modifiers.new(group.name, "NODES")
    modifier.node_group = group
    for name, value in (inputs or {}).items():
        set_modifier_input(modifier, group.interface.items_tree[name].identifier, value)


def get_modifier_inputs(modifier: Any, socket_type: str = "NodeSocketObject") -> list[Any]:
    """Return the values of the inputs of `modifier` that have `socket_type`."""
    return [
        get_modifier_input(modifier, item.identifier)
        for item in modifier.node_group.interface.items_tree
        if getattr(item, "socket_type", "") == socket_type
    ]


def is_rig_modifier(modifier: Any) -> bool:
    """Return True if `modifier` uses any `SharedNodeGroup`."""
    return modifier.type == "NODES" and _GROUP_TAG in (modifier.node_group or ())


def add_bevel_selection(graph: NodeTreeBuilder) -> Any:
    """Add a field that is 1 on the quads of a curve's bevel and 0 on the triangles of its fill."""
    return graph.add_math("SUBTRACT", graph.add_node("GeometryNodeInputMeshFaceNeighbors")[0], 3)


@share_node_group("line")
def build_outline_group(graph: NodeTreeBuilder) -> Any:
    """Assign the line's material to the bevel."""
    selection = add_bevel_selection(graph)
    inputs = {0: graph.geometry, "Selection": selection, "Material Index": LINE_SLOT}
    return graph.add_node("GeometryNodeSetMaterialIndex", inputs)[0]


@share_node_group("air")
def build_airflow_group(graph: NodeTreeBuilder) -> Any:
    """Move copies of the part along a path, and shrink them at both its ends."""
    path_mesh = graph.add_object_input("Path", "ORIGINAL")
    path = graph.add_node("GeometryNodeMeshToCurve", {0: path_mesh})[0]
    seconds = graph.add_node("GeometryNodeInputSceneTime")["Seconds"]
    phase = graph.add_math("FRACT", graph.add_math("MULTIPLY", seconds, PARTICLES_PER_SECOND))
    step = graph.add_math("ADD", graph.add_node("GeometryNodeInputIndex")[0], phase)
    fraction = graph.add_math("DIVIDE", step, PARTICLE_COUNT)
    sample = graph.add_node("GeometryNodeSampleCurve", {"Curves": path, "Factor": fraction})
    points = {"Count": PARTICLE_COUNT, "Position": sample["Position"]}
    rotation = graph.add_node(
        "FunctionNodeAlignRotationToVector", {"Vector": sample["Tangent"]}, axis="X", pivot_axis="Z"
    )
    instancing = {
        "Points": graph.add_node("GeometryNodePoints", points)[0],
        "Instance": graph.geometry,
        "Rotation": rotation[0],
        "Scale": graph.add_math("MINIMUM", graph.add_math("PINGPONG", step, PARTICLE_COUNT / 2), 1),
    }
    instances = graph.add_node("GeometryNodeInstanceOnPoints", instancing)[0]
    # Without airflow the part shrinks to a point, and instancing it would only cost time.
    bounds = graph.add_node("GeometryNodeBoundBox", {0: graph.geometry, "Use Radius": False})
    corners = {0: bounds["Min"], 1: bounds["Max"]}
    size = graph.add_node("ShaderNodeVectorMath", corners, operation="DISTANCE")[1]
    switch = {
        "Switch": graph.add_math("GREATER_THAN", size, _MIN_PARTICLE_SIZE),
        "False": graph.geometry,
        "True": graph.add_node("GeometryNodeRealizeInstances", {0: instances})[0],
    }
    return graph.add_node("GeometryNodeSwitch", switch, input_type="GEOMETRY")[0]
