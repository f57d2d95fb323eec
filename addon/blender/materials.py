"""Unlit materials that render identically in Workbench, EEVEE, Cycles and the rasterizer.

The colour is the material's `diffuse_color` (Viewport Display in the Material tab), with the
opacity as its alpha. Workbench reads it directly, and drivers copy it into the shader.
"""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import ID, Material, Object, World

from .drivers import add_driver
from .versions import ensure_node_tree

FILL_SLOT, LINE_SLOT = 0, 1
"""The material slot indices of a part."""

_NODE_SPACING = 280


def create_flat_material(name: str, rgba: Sequence[float] = (0, 0, 0, 1)) -> Material:
    """Create an unlit material with the linear colour `rgba`."""
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color = rgba
    tree, (emission, transparency, mix, output) = _create_nodes(
        material, "Emission", "BsdfTransparent", "MixShader", "OutputMaterial"
    )
    tree.links.new(transparency.outputs[0], mix.inputs[1])
    tree.links.new(emission.outputs[0], mix.inputs[2])
    tree.links.new(mix.outputs[0], output.inputs[0])
    _drive_shader_color(emission, material, "diffuse_color")
    _drive_socket(mix.inputs[0], 0, material, "diffuse_color[3]")
    return material


def assign_part_materials(part: Object, label: str) -> None:
    """Append a new fill material and a new line material to `part`."""
    curve: Any = part.data
    curve.materials.append(create_flat_material(f"{label} fill", (0.8, 0.8, 0.8, 1)))
    curve.materials.append(create_flat_material(f"{label} line"))


def create_flat_world(name: str) -> World:
    """Create a white world whose shader copies the colour under Viewport Display."""
    world = bpy.data.worlds.new(name)
    world.color = (1, 1, 1)
    tree, (background, output) = _create_nodes(world, "Background", "OutputWorld")
    tree.links.new(background.outputs[0], output.inputs[0])
    _drive_shader_color(background, world, "color")
    return world


def has_flat_shader(owner: Material | World) -> bool:
    """Return True if the shader is still as `create_flat_material` or `create_flat_world` built."""
    tree: Any = owner.node_tree
    if tree is None or tree.animation_data is None:
        return False
    source_types = sorted(link.from_node.type for link in tree.links)
    driver_count = sum(not driver.mute for driver in tree.animation_data.drivers)
    return (source_types, driver_count) in [
        (["BSDF_TRANSPARENT", "EMISSION", "MIX_SHADER"], 4),
        (["BACKGROUND"], 3),
    ]


def copy_shader_color(material: Any) -> None:
    """Copy a colour that was picked under Surface to `diffuse_color`, before its driver runs."""
    if has_flat_shader(material):
        emission = next(node for node in material.node_tree.nodes if node.type == "EMISSION")
        shader_color = emission.inputs[0].default_value[:3]
        if shader_color != material.diffuse_color[:3]:
            material.diffuse_color[:3] = shader_color


def _create_nodes(owner: Material | World, *node_types: str) -> tuple[Any, list[Any]]:
    tree = ensure_node_tree(owner)
    tree.nodes.clear()
    nodes = [tree.nodes.new(f"ShaderNode{node_type}") for node_type in node_types]
    for column, node in enumerate(nodes):
        node.location.x = _NODE_SPACING * column
    return tree, nodes


def _drive_shader_color(shader: Any, source: ID, color_path: str) -> None:
    shader.label = "Follows Viewport Display"
    for index in range(3):
        _drive_socket(shader.inputs[0], index, source, f"{color_path}[{index}]")


def _drive_socket(socket: Any, index: int, source: ID, source_path: str) -> None:
    data_path = socket.path_from_id("default_value")
    add_driver(socket.id_data, data_path, "source", {"source": (source, source_path)}, index)
