"""The parts of the 3D view, the flat parts of its midsagittal section, and its colliders."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..parts import PARTS
from ..tables import AnatomyView
from .arches import LOWER_ARCH, UPPER_ARCH
from .face import build_skin
from .jaw import build_jaw_body, build_ramus
from .lining import build_lining
from .lips import build_lip_colliders, build_lips
from .palate import build_hard_palate, build_velum, compute_vault_points, compute_velum_grid
from .surface import Surface, build_grid_surface, join_surfaces, mirror_surface, stack_coordinates
from .tongue import build_tongue

OPACITY_PROPERTIES = {
    "far_face": "Opacity of the far half of the skin; at 1 it has its cut and the throat's wall",
    "near_face": "Opacity of the near half of the skin and lips",
    "near_roof": "Opacity of the near half of the palate and upper teeth",
    "near_jaw": "Opacity of the near half of the jaw and lower teeth",
}
"""Custom property name -> tooltip. Driver expressions refer to these names."""


@dataclass(frozen=True)
class SolidPart:
    """A part of the 3D view. Its opacities are driver expressions of `OPACITY_PROPERTIES`."""

    label: str
    build_half_surface: Callable[[], Surface]
    style_part: str
    """The side-view part whose colour and visibility this part follows."""
    near_opacity: str
    far_opacity: str = "1"
    curve_part: str = ""
    """A curve of the paper's model whose visibility also shows this part."""
    color_expression: str = "1.1 * color"
    """The colour, in terms of that of `style_part`. The default offsets the darker shading."""
    roughness: float = 0.38
    fallback_grey: float = 0.75
    """The grey level in a style that gives `style_part` no fill."""


SOLID_PARTS = {
    "skin": SolidPart("Skin", build_skin, "head", "near_face", "far_face", roughness=0.75),
    "lips": SolidPart(
        "Lips",
        build_lips,
        "upper_lip",
        "min(2.5 * near_face, 1)",
        curve_part="upper_lip_curve",
        fallback_grey=0.45,
    ),
    "lining": SolidPart(
        "Cheek and throat",
        build_lining,
        "lower_gum",
        "floor(near_face)",
        "floor(far_face)",
        color_expression="(0.6 - 0.4 * floor(near_face)) * color",
        roughness=0.8,
    ),
    "palate": SolidPart(
        "Hard palate", build_hard_palate, "palate", "near_roof", curve_part="palate_curve"
    ),
    "velum": SolidPart("Soft palate", build_velum, "velum", "near_roof", curve_part="palate_curve"),
    "upper_teeth": SolidPart(
        "Upper teeth",
        UPPER_ARCH.build_crowns,
        "upper_teeth",
        "near_roof",
        curve_part="palate_curve",
    ),
    "lower_teeth": SolidPart(
        "Lower teeth",
        LOWER_ARCH.build_crowns,
        "lower_teeth",
        "near_jaw",
        curve_part="lower_teeth_curve",
    ),
    "lower_gum": SolidPart(
        "Lower gum", LOWER_ARCH.build_gum, "lower_gum", "near_jaw", curve_part="lower_teeth_curve"
    ),
    "jaw": SolidPart(
        "Jaw", build_jaw_body, "jaw", "near_jaw", curve_part="lower_teeth_curve", roughness=0.7
    ),
    "ramus": SolidPart(
        "Ramus",
        build_ramus,
        "jaw",
        "near_jaw * ceil(near_face)",
        curve_part="lower_teeth_curve",
        roughness=0.7,
    ),
}
"""The parts that become two objects each: a far half and a near half."""

TONGUE = SolidPart(
    "Tongue",
    build_tongue,
    "tongue",
    "1",
    curve_part="tongue_curve",
    color_expression="(1.1 - 0.4 * floor(near_face)) * color",
    fallback_grey=0.3,
)

_SECTION_OPACITY = "floor(far_face) * (1 - floor(near_face))"
_JAW_SECTION_OPACITY = f"{_SECTION_OPACITY} * (1 - floor(near_jaw))"
SECTION_OPACITY_EXPRESSIONS = {
    name: _JAW_SECTION_OPACITY if name in ("jaw", "lower_teeth") else _SECTION_OPACITY
    for name, part in PARTS.items()
    if part.view == AnatomyView.SIDE
    and part.role not in ("backdrop", "frame", "cavity", "turbinate", "muscle", "curve")
    and name not in ("tongue", "key_points")
}
"""The side-view parts shown on the section. The others lie behind it or have a 3D surface."""

_TOOTH_CLEARANCE_MM = 0.25


def build_collider_surface() -> Surface:
    """Build the surface with which the 3D tongue collides, for both halves of the head.

    The surface is coarse and smooth, so that ray casts are fast and cannot pass between two teeth.
    """
    upper_stations, lower_stations = UPPER_ARCH.space_stations(22), LOWER_ARCH.space_stations(16)
    vault = compute_vault_points(upper_stations, 8)
    upper_teeth = UPPER_ARCH.compute_hull_points(upper_stations, _TOOTH_CLEARANCE_MM)[:, 1:]
    lingual_gum = LOWER_ARCH.compute_gum_points(lower_stations)[:, :6]
    lower_teeth = LOWER_ARCH.compute_hull_points(lower_stations, _TOOTH_CLEARANCE_MM)
    y, x = np.meshgrid(np.linspace(25, -50, 4), np.linspace(0, 24, 5), indexing="ij")
    pharyngeal_wall = stack_coordinates(-85 + (x / 8) ** 2, y, x)
    surfaces = [
        build_grid_surface(np.hstack([vault, upper_teeth])),
        LOWER_ARCH.build_surface(np.hstack([lingual_gum, lower_teeth])),
        build_grid_surface(*compute_velum_grid(12, 15)),
        build_lip_colliders(),
        build_grid_surface(pharyngeal_wall),
    ]
    return mirror_surface(join_surfaces(surfaces))
