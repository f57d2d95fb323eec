"""Sets up 3D viewports and timelines to show a rig as the video does."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Area, Scene, Screen, Window

from ..rig import Rig, get_aspect_ratio
from ..rig.surfaces.display import set_studio_light

_HIDDEN_OVERLAYS = (
    *("floor", "ortho_grid", "axis_x", "axis_y", "cursor", "text"),
    *("extras", "relationship_lines", "object_origins"),
)
"""The other overlays stay on, since Edit Mode draws its control points with them."""
_SIDEBAR_PIXELS, _TOOLBAR_PIXELS, _HEADER_PIXELS = 330, 60, 120


def show_in_viewport(scene: Scene, rig: Rig, screens: Iterable[Screen] | None = None) -> None:
    """Frame `rig` in the largest 3D view of `screens`, by default of those that show `scene`."""
    if screens is None:
        screens = [w.screen for w in bpy.context.window_manager.windows if w.scene == scene]
    for screen in screens:
        if areas := [area for area in screen.areas if area.type == "VIEW_3D"]:
            _frame_rig(max(areas, key=lambda area: area.width * area.height), scene, rig)


def fit_camera_views(scene: Scene) -> None:
    """Fit the camera's frame into each camera view, after the aspect ratio has changed."""
    for _, area in _iterate_areas(scene, "VIEW_3D"):
        if (view := area.spaces[0].region_3d).view_perspective == "CAMERA":
            _fit_camera_frame(area, view, get_aspect_ratio(scene))


def fit_timelines(scene: Scene) -> None:
    """Zoom each timeline to the scene's frame range, so that the phone markers are legible."""
    if bpy.app.background:
        return
    for window, area in _iterate_areas(scene, "TIMELINE"):
        region = next(region for region in area.regions if region.type == "WINDOW")
        with bpy.context.temp_override(window=window, area=area, region=region):
            bpy.ops.anim.scene_range_frame()


def _iterate_areas(scene: Scene, ui_type: str) -> Iterator[tuple[Window, Any]]:
    for window in bpy.context.window_manager.windows:
        if window.scene == scene:
            yield from ((window, area) for area in window.screen.areas if area.ui_type == ui_type)


def _frame_rig(area: Area, scene: Scene, rig: Rig) -> None:
    space: Any = area.spaces[0]
    view = space.region_3d
    area.tag_redraw()
    if view.view_perspective == "CAMERA" and scene.camera == rig.camera:
        return
    # The pivot for orbiting once the user leaves the camera view.
    view.view_location = rig.controller.matrix_basis.translation
    camera_data: Any = rig.camera.data
    view.view_distance = 1.5 * camera_data.ortho_scale
    view.view_rotation = (rig.controller.matrix_basis @ rig.camera.matrix_basis).to_quaternion()
    view.view_perspective = "CAMERA" if scene.camera == rig.camera else "ORTHO"
    if scene.camera == rig.camera:
        space.shading.light = "FLAT"
        set_studio_light(space.shading, rig.view == "3d")
        space.shading.background_type = "WORLD"
        space.shading.show_object_outline = False
        for overlay in _HIDDEN_OVERLAYS:
            setattr(space.overlay, f"show_{overlay}", False)
        _fit_camera_frame(area, view, get_aspect_ratio(scene))
    if not bpy.app.background:
        _open_sidebar(area, space)


def _fit_camera_frame(area: Area, view: Any, aspect_ratio: float) -> None:
    """Zoom the camera's frame to the space between the toolbar and the sidebar."""
    ui_scale = bpy.context.preferences.system.ui_scale or 1
    width = area.width - (_SIDEBAR_PIXELS + _TOOLBAR_PIXELS) * ui_scale
    height = area.height - _HEADER_PIXELS * ui_scale
    if min(width, height) <= 0:
        return
    zoom = min(width, height * aspect_ratio) / min(aspect_ratio, 1) / max(area.width, area.height)
    # The inverse of Blender's BKE_screen_view3d_zoom_to_fac.
    view.view_camera_zoom = 50 * (math.sqrt(4 * zoom) - math.sqrt(2))
    offset_pixels = (_SIDEBAR_PIXELS - _TOOLBAR_PIXELS) * ui_scale
    view.view_camera_offset = offset_pixels / (4 * zoom * area.width), 0


def _open_sidebar(area: Area, space: Any) -> None:
    """Show the Articulens tab, which may be hidden after a drop or File > Import."""
    space.show_region_ui = True
    sidebar: Any = next(region for region in area.regions if region.type == "UI")
    with suppress(AttributeError, TypeError):  # A sidebar has no tabs until it has been drawn.
        sidebar.active_panel_category = "Articulens"
