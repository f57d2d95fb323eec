"""An emission material with built-in shading, which looks the same under any lighting."""

from typing import Any

from bpy.types import Material

from ...blender.materials import create_flat_material

_LIGHT_OFFSET_FROM_VIEW = (0, 0, 0.45)
_MIN_STRENGTH, _MAX_STRENGTH = 0.14, 0.95


def create_self_lit_material(name: str, roughness: float) -> Material:
    """Create a material that imitates Workbench's studio light in EEVEE and Cycles."""
    material: Any = create_flat_material(name, (0.8, 0.8, 0.8, 1))
    material.roughness, tree = roughness, material.node_tree
    [emission] = (node for node in tree.nodes if node.type == "EMISSION")

    def add_input_node(socket: Any, kind: str, output: str | int = 0, **settings: Any) -> Any:
        node = tree.nodes.new(f"ShaderNode{kind}")
        for setting, value in settings.items():
            setattr(node, setting, value)
        node.location.x = socket.node.location.x - 200
        tree.links.new(node.outputs[output], socket)
        return node

    strength = add_input_node(emission.inputs["Strength"], "MapRange")
    strength.inputs["To Min"].default_value = _MIN_STRENGTH
    strength.inputs["To Max"].default_value = _MAX_STRENGTH
    cosine = add_input_node(strength.inputs[0], "VectorMath", "Value", operation="DOT_PRODUCT")
    direction = add_input_node(cosine.inputs[0], "VectorMath", operation="NORMALIZE")
    light_vector = add_input_node(direction.inputs[0], "VectorMath", operation="ADD")
    light_vector.inputs[1].default_value = _LIGHT_OFFSET_FROM_VIEW
    geometry = add_input_node(light_vector.inputs[0], "NewGeometry", "Incoming")
    tree.links.new(geometry.outputs["Normal"], cosine.inputs[1])
    return material
