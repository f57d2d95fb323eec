"""A builder that writes Geometry Nodes groups as expressions."""

from collections import Counter
from typing import Any

import bpy
from bpy.types import NodeSocket

_COLUMN_WIDTH, _ROW_HEIGHT = 220, 200


class NodeTreeBuilder:
    """Builds a modifier's node group with one geometry input and one geometry output."""

    def __init__(self, name: str) -> None:
        self.tree: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
        self.tree.is_modifier = True
        for direction in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket(
                "Geometry", in_out=direction, socket_type="NodeSocketGeometry"
            )
        self._column_sizes = Counter({0.0: 1})
        self.geometry = self.tree.nodes.new("NodeGroupInput").outputs[0]

    def add_node(
        self, node_type: str, inputs: dict[Any, Any] | None = None, **settings: Any
    ) -> Any:
        """Add a node and return its outputs. Each input is a socket to link, or a value."""
        node = self.tree.nodes.new(node_type)
        for name, value in settings.items():
            setattr(node, name, value)
        for name, value in (inputs or {}).items():
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, node.inputs[name])
                source: Any = value.node
                node.location.x = max(node.location.x, source.location.x + _COLUMN_WIDTH)
            else:
                node.inputs[name].default_value = value
        node.location.y = -_ROW_HEIGHT * self._column_sizes[node.location.x]
        self._column_sizes[node.location.x] += 1
        return node.outputs

    def add_math(self, operation: str, *operands: Any) -> Any:
        """Add a Math node and return its result socket."""
        return self.add_node("ShaderNodeMath", dict(enumerate(operands)), operation=operation)[0]

    def add_vector_math(self, operation: str, *operands: Any) -> Any:
        """Add a Vector Math node and return its vector socket."""
        inputs = dict(enumerate(operands))
        return self.add_node("ShaderNodeVectorMath", inputs, operation=operation)[0]

    def combine_xyz(self, *components: Any) -> Any:
        """Return a socket with the vector of `components`."""
        return self.add_node("ShaderNodeCombineXYZ", dict(enumerate(components)))[0]

    def separate_z(self, vector: Any) -> Any:
        """Return a socket with the z component of `vector`."""
        return self.add_node("ShaderNodeSeparateXYZ", {0: vector})[2]

    def add_position(self) -> Any:
        """Return a socket with the position field."""
        return self.add_node("GeometryNodeInputPosition")[0]

    def join_geometry(self, *geometries: Any) -> Any:
        """Return a socket with `geometries` joined in the given order."""
        joined = self.add_node("GeometryNodeJoinGeometry", {0: geometries[-1]})[0]
        for geometry in geometries[-2::-1]:  # The newest link is evaluated first.
            self.tree.links.new(geometry, joined.node.inputs[0])
        return joined

    def add_object_input(self, name: str, space: str = "RELATIVE") -> Any:
        """Add an object input to the group, and return a socket with its geometry in `space`."""
        inputs = {0: self.add_input(name, "Object")}
        return self.add_node("GeometryNodeObjectInfo", inputs, transform_space=space)["Geometry"]

    def add_attribute(self, name: str, data_type: str = "FLOAT") -> Any:
        """Return a socket with the named attribute."""
        inputs = {"Name": name}
        return self.add_node("GeometryNodeInputNamedAttribute", inputs, data_type=data_type)[0]

    def add_input(self, name: str, socket_type: str) -> Any:
        """Add a group input of a type such as "Object" or "Material", and return its socket."""
        self.tree.interface.new_socket(name, socket_type=f"NodeSocket{socket_type}")
        return self.geometry.node.outputs[name]

    def set_output(self, geometry: Any) -> Any:
        """Link `geometry` to the group's output, and return the finished group."""
        self.add_node("NodeGroupOutput", {0: geometry})
        return self.tree
