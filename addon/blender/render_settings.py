"""Render settings with which Blender's Render Animation matches the rasterizer's video."""

from typing import Any

from bpy.types import Scene

from .materials import create_flat_world, has_flat_shader
from .versions import EEVEE_ENGINE_ID, get_output_format_settings

ENGINE_IDS = {"workbench": "BLENDER_WORKBENCH", "eevee": EEVEE_ENGINE_ID, "cycles": "CYCLES"}
STANDARD_VIEW_SETTINGS = {
    "view_transform": "Standard",
    "look": "None",
    "exposure": 0,
    "gamma": 1,
    "use_curve_mapping": False,
    "use_white_balance": False,
}
"""Colour management that changes no colour. Blender's default turns white into grey."""


def set_up_rendering(scene: Any) -> None:
    """Select unlit colours, a world that styles can colour, and H.264 output with audio.

    The camera, the resolution and the frame rate are not changed.
    """
    scene.render.engine = ENGINE_IDS["workbench"]
    scene.render.dither_intensity = 0
    for name, value in STANDARD_VIEW_SETTINGS.items():
        setattr(scene.view_settings, name, value)
    shading = scene.display.shading
    shading.light, shading.color_type = "FLAT", "TEXTURE"
    shading.show_object_outline = shading.show_specular_highlight = False
    if not has_flat_world(scene):
        scene.world = create_flat_world("Articulens background")
    _set_video_output(scene.render)


def has_flat_world(scene: Scene) -> bool:
    """Return True if `scene` has a world that styles may colour."""
    return scene.world is not None and has_flat_shader(scene.world)


def _set_video_output(render: Any) -> None:
    for name, value in get_output_format_settings("FFMPEG").items():
        setattr(render.image_settings, name, value)
    render.image_settings.color_mode = "RGB"
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
    render.ffmpeg.constant_rate_factor = "HIGH"
    render.ffmpeg.audio_codec, render.ffmpeg.audio_bitrate = "AAC", 128
    render.filepath = "//"
