"""Build examples/character.glb: a cartoon head with the Oculus visemes as shape keys."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from articulens.addon.blender.versions import ensure_node_tree

Color = tuple[float, float, float, float]


@dataclass(frozen=True)
class MouthShape:
    """A pose of the mouth. Lengths are in head radii."""

    half_width: float
    upper_lip_raise: float
    lower_lip_drop: float
    teeth_fraction: float
    """The fraction of the opening's height that the upper teeth cover."""


OUTPUT_PATH = Path(__file__).parents[1] / "examples" / "character.glb"
MOUTH_SHAPES = {
    "Basis": MouthShape(0.30, 0.006, 0.006, 0.2),
    "viseme_PP": MouthShape(0.27, 0, 0, 0),
    "viseme_FF": MouthShape(0.30, 0.06, 0.01, 1),
    "viseme_TH": MouthShape(0.30, 0.06, 0.09, 0.45),
    "viseme_DD": MouthShape(0.32, 0.06, 0.08, 0.6),
    "viseme_kk": MouthShape(0.32, 0.07, 0.13, 0.4),
    "viseme_CH": MouthShape(0.23, 0.09, 0.08, 0.8),
    "viseme_SS": MouthShape(0.37, 0.05, 0.05, 0.9),
    "viseme_nn": MouthShape(0.31, 0.06, 0.10, 0.5),
    "viseme_RR": MouthShape(0.20, 0.07, 0.08, 0.4),
    "viseme_aa": MouthShape(0.31, 0.11, 0.28, 0.2),
    "viseme_E": MouthShape(0.36, 0.08, 0.17, 0.3),
    "viseme_ih": MouthShape(0.40, 0.06, 0.09, 0.5),
    "viseme_oh": MouthShape(0.19, 0.11, 0.20, 0.1),
    "viseme_ou": MouthShape(0.10, 0.07, 0.08, 0),
}
COLUMN_POSITIONS = -np.cos(np.linspace(0, np.pi, 17))
"""The x of each vertex column of the mouth, from -1 to 1, denser at the corners."""
SKIN_COLOR, NOSE_COLOR, LIP_COLOR = (0.95, 0.62, 0.2, 1), (0.9, 0.4, 0.12, 1), (0.6, 0.12, 0.1, 1)
WHITE, DARK_RED = (1, 1, 1, 1), (0.06, 0.005, 0.01, 1)
FACE_ROW_COLORS = (LIP_COLOR, WHITE, DARK_RED, DARK_RED, DARK_RED, LIP_COLOR)
"""From the top: the upper lip, the teeth, three rows of the cavity and the lower lip."""


def compute_mouth_vertices(shape: MouthShape) -> np.ndarray:
    """Return the vertices of `shape` on the head's surface, (vertex_count, 3), top row first."""
    top, bottom = shape.upper_lip_raise, -shape.lower_lip_drop
    opening_fractions = np.append(0, np.linspace(shape.teeth_fraction, 1, 4))
    opening_heights = top - (top - bottom) * opening_fractions
    row_heights = np.array([top + 0.035, *opening_heights, bottom - 0.045])[:, None]
    x = COLUMN_POSITIONS * (shape.half_width + np.array([0.03, 0, 0, 0, 0, 0, 0.03])[:, None])
    z = row_heights * np.sqrt(1 - COLUMN_POSITIONS**2) + 0.5 * x**2 - 0.38
    return np.stack([x, -np.sqrt(1.03 - x**2 - z**2), z], axis=-1).reshape(-1, 3)


def add_material(mesh_object: Any, color: Color) -> None:
    """Append a material of the linear RGBA `color` to `mesh_object`."""
    material: Any = bpy.data.materials.new(mesh_object.name)
    material.diffuse_color = color
    ensure_node_tree(material).nodes["Principled BSDF"].inputs["Base Color"].default_value = color
    mesh_object.data.materials.append(material)


def add_sphere(
    name: str,
    color: Color,
    parent: Any = None,
    radius: float = 1.0,
    location: tuple[float, float, float] = (0, 0, 0),
) -> Any:
    """Add a smooth sphere to the scene and return it. A child of `parent` has fewer segments."""
    segment_count = 12 if parent else 32
    bpy.ops.mesh.primitive_uv_sphere_add(
        segments=segment_count, ring_count=segment_count // 2, radius=radius, location=location
    )
    bpy.ops.object.shade_smooth()
    sphere: Any = bpy.context.object
    sphere.name, sphere.parent = name, parent
    add_material(sphere, color)
    return sphere


def add_mouth(head: Any) -> None:
    """Add the mouth to `head`, with a shape key for each of `MOUTH_SHAPES`."""
    column_count = len(COLUMN_POSITIONS)
    grid = np.arange((len(FACE_ROW_COLORS) + 1) * column_count).reshape(-1, column_count)
    faces = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
    mesh = bpy.data.meshes.new("Mouth")
    open_vertices = compute_mouth_vertices(MOUTH_SHAPES["viseme_aa"])
    mesh.from_pydata(open_vertices.tolist(), [], faces.reshape(-1, 4).tolist())
    mouth = bpy.data.objects.new("Mouth", mesh)
    head.users_collection[0].objects.link(mouth)
    mouth.parent = head
    colors = list(dict.fromkeys(FACE_ROW_COLORS))
    for color in colors:
        add_material(mouth, color)
    material_indices = np.repeat([colors.index(c) for c in FACE_ROW_COLORS], column_count - 1)
    mesh.polygons.foreach_set("material_index", material_indices.tolist())
    mesh.vertices.foreach_set("co", compute_mouth_vertices(MOUTH_SHAPES["Basis"]).ravel())
    mesh.shade_smooth()
    for name, shape in MOUTH_SHAPES.items():
        shape_key = mouth.shape_key_add(name=name)
        shape_key.data.foreach_set("co", compute_mouth_vertices(shape).ravel())
        shape_key.value = 0


def main() -> None:
    """Build the character in an empty scene and export it to `OUTPUT_PATH`."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    head = add_sphere("Head", SKIN_COLOR)
    add_sphere("Nose", NOSE_COLOR, head, radius=0.12, location=(0, -0.98, 0))
    for x in (-0.33, 0.33):
        add_sphere("Eye", WHITE, head, radius=0.2, location=(x, -0.8, 0.3))
        add_sphere("Pupil", DARK_RED, head, radius=0.09, location=(x, -0.94, 0.31))
    add_mouth(head)
    bpy.ops.export_scene.gltf(
        filepath=str(OUTPUT_PATH), export_texcoords=False, export_morph_normal=False
    )


if __name__ == "__main__":
    main()
