"""A scene's frame range and frame rate, which Blender stores as an integer and a divisor.

This module is imported when the add-on is enabled, so it imports the scene builder lazily.
"""

from fractions import Fraction

from bpy.types import Scene


def get_frame_range(scene: Scene) -> range:
    """Return the frames that `scene` renders."""
    return range(scene.frame_start, scene.frame_end + 1)


def get_frame_rate(scene: Scene) -> Fraction:
    """Return the exact frame rate of `scene`, in frames per second."""
    from ...core.scene.builder import to_exact_fps

    return to_exact_fps(scene.render.fps / scene.render.fps_base)


def set_frame_rate(scene: Scene, fps: float) -> None:
    """Set the frame rate of `scene`. A value such as 29.97 selects the exact NTSC rate."""
    from ...core.scene.builder import to_exact_fps

    scene.render.fps = round(fps)
    scene.render.fps_base = float(round(fps) / to_exact_fps(fps))
