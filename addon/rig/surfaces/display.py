"""Shows a rig's 3D view: the cutaway, the camera angle and the lighting."""

from collections.abc import Sequence
from math import radians
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Euler, Vector

from ....core.anatomy.surfaces.parts import OPACITY_PROPERTIES
from ....core.base.choices import CameraAngle, HeadCutaway
from ....core.base.errors import InputError
from ....core.base.options import PictureOptions
from ....core.scene.view_layout import (
    CAMERA_ANGLES_DEGREES,
    CAMERA_SPAN_FRACTION,
    CAMERA_TARGET_MM,
    CUTAWAY_OPACITIES,
)
from ..baking import is_baked
from ..model import UNITS_PER_MM, Rig
from .builder import build_surfaces

_ANGLE_KEY = "articulens_angle"
_SAMPLE_COUNTS = ("8", "5")
"""Workbench's anti-aliasing in 2D and in 3D, where each sample draws every surface again."""
_STUDIO_LIGHT = "paint.sl"
"""The one of Blender's studio lights that changes colours least."""


def set_surfaces_visible(rig: Rig, visible: bool) -> None:
    """Show or hide the 3D view, building it on first use. The side view must be framed first."""
    if visible:
        _ensure_root(rig)
        _aim_camera(rig)
    elif "3d" not in rig.helpers:
        return
    for collection in rig.get_helper("3d").users_collection:
        collection.hide_viewport = collection.hide_render = not visible
    for scene in rig.controller.users_scene:
        display: Any = scene.display
        previous_light = display.shading.light
        set_studio_light(display.shading, visible)
        if display.shading.light != previous_light and display.render_aa in _SAMPLE_COUNTS:
            display.render_aa = _SAMPLE_COUNTS[visible]
    screens: Any = bpy.data.screens
    for area in (area for screen in screens for area in screen.areas if area.type == "VIEW_3D"):
        set_studio_light(area.spaces[0].shading, visible)


def apply_3d_options(rig: Rig, options: PictureOptions) -> None:
    """Apply `options.head`, and store `options.angle` for the next arrangement of the views."""
    if options.angle:
        rig.controller[_ANGLE_KEY] = str(options.angle)
    if options.head:
        _set_opacities(_ensure_root(rig), CUTAWAY_OPACITIES[HeadCutaway(options.head)])


def copy_opacities(rig: Rig, source_rig: Rig) -> None:
    """Give `rig` the cutaway of `source_rig`, if both have a 3D view."""
    if (root := rig.helpers.get("3d")) and (source_root := source_rig.helpers.get("3d")):
        _set_opacities(root, [source_root[name] for name in OPACITY_PROPERTIES])


def set_studio_light(shading: Any, enabled: bool) -> None:
    """Switch `shading` between flat and studio lighting. A light that the user chose stays."""
    if enabled and shading.light == "FLAT":
        shading.light = "STUDIO"
        # The available names depend on the shading type: other types list HDRIs instead.
        shading_type, shading.type = shading.type, "SOLID"
        shading.studio_light, shading.type = _STUDIO_LIGHT, shading_type
        shading.show_specular_highlight = True
    elif not enabled and (shading.light, shading.studio_light) == ("STUDIO", _STUDIO_LIGHT):
        shading.light = "FLAT"


def _ensure_root(rig: Rig) -> Object:
    if root := rig.helpers.get("3d"):
        return root
    if is_baked(rig):
        raise InputError(
            "{rig} was baked without its 3D view. Import the speech again.", rig=rig.controller.name
        )
    _set_opacities(root := build_surfaces(rig), CUTAWAY_OPACITIES[HeadCutaway.CUT])
    return root


def _set_opacities(root: Object, opacities: Sequence[float]) -> None:
    for name, opacity in zip(OPACITY_PROPERTIES, opacities, strict=True):
        root[name] = float(opacity)
    root.update_tag()


def _aim_camera(rig: Rig) -> None:
    angle = rig.controller.get(_ANGLE_KEY, CameraAngle.THREE_QUARTER)
    azimuth, elevation = CAMERA_ANGLES_DEGREES[angle]
    camera: Any = rig.camera
    rotation = Euler((radians(90 - elevation), 0, radians(-azimuth)))
    target = rig.get_helper("side").matrix_basis @ (Vector(CAMERA_TARGET_MM) * UNITS_PER_MM)
    camera.location = target + rotation.to_matrix() @ Vector((0, 0, camera.location.length))
    camera.rotation_euler = rotation
    camera.data.ortho_scale *= CAMERA_SPAN_FRACTION
