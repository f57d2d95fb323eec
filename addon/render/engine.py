"""Renders one frame with Workbench, EEVEE or Cycles."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import bpy
from bpy.types import Scene

from ...core.base.errors import OutputError
from ...core.scene.display_list import DisplayList
from ...core.scene.styles.style import TRANSPARENT
from ..blender.render_settings import ENGINE_IDS, STANDARD_VIEW_SETTINGS
from ..blender.versions import get_output_format_settings


def render_with_engine(
    scene: Scene, size: tuple[int, int], engine: str | None, transparent: bool
) -> DisplayList:
    """Render the current frame with `engine`, by default the scene's own."""
    render_settings = {
        "engine": ENGINE_IDS[engine] if engine else scene.render.engine,
        "film_transparent": transparent,
        "dither_intensity": 0,
        "use_sequencer": False,
        "use_crop_to_border": False,
        "use_multiview": False,
    }
    image_settings = get_output_format_settings("TARGA") | {
        "color_depth": "8",
        "color_management": "FOLLOW_SCENE",
        "color_mode": "RGBA" if transparent else "RGB",
    }
    # Python can read the pixels of a render only through a file.
    with (
        TemporaryDirectory() as directory,
        _override_settings(
            (scene.render, render_settings),
            (scene.display_settings, {"display_device": "sRGB"}),
            (scene.view_settings, STANDARD_VIEW_SETTINGS),
            (scene.render.image_settings, image_settings),
        ),
    ):
        path = Path(directory, "frame.tga")
        try:
            with _make_scene_current(scene):
                bpy.ops.render.render()
            # Unlike `write_still`, this prints no line for each frame.
            result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
            result.save_render(str(path), scene=scene)
        except RuntimeError as error:
            reason = str(error).strip()
            raise OutputError(
                "Blender could not render the scene. {reason}", reason=reason
            ) from error
        [frame] = av.CodecContext.create("targa", "r").decode(av.Packet(path.read_bytes()))
    return DisplayList(*size, TRANSPARENT, pixels=frame.to_ndarray(format="rgba"))


def _make_scene_current(scene: Scene) -> AbstractContextManager[object]:
    """Override the context, since the operator's `scene=` would use the current scene's frame."""
    if scene == bpy.context.scene:
        # Under an override, Blender 4.5 may crash if another thread runs Python meanwhile.
        return nullcontext()
    return bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0])


@contextmanager
def _override_settings(*overrides: tuple[object, Mapping[str, object]]) -> Iterator[None]:
    """Set values and restore them, both in the given order, since one can restrict the next."""
    settings = [
        (owner, name, getattr(owner, name), value)
        for owner, values in overrides
        for name, value in values.items()
    ]
    try:
        for owner, name, _, value in settings:
            _set_if_different(owner, name, value)
        yield
    finally:
        for owner, name, old_value, _ in settings:
            _set_if_different(owner, name, old_value)


def _set_if_different(owner: object, name: str, value: object) -> None:
    """Avoid assigning an equal value, which would make Blender evaluate the scene again."""
    if getattr(owner, name) != value:
        setattr(owner, name, value)
