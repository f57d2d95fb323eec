"""Writes what a Blender scene shows, in any output format."""

from pathlib import Path

import bpy
from bpy.types import Scene

from ...core.base.files import check_output_not_input
from ...core.base.options import PictureOptions
from ...core.base.output_formats import OUTPUT_FORMATS, OutputKind
from ...core.base.tasks import Progress, Task
from ..blender.frame_rates import get_frame_range, get_frame_rate
from ..document.animation import get_source_path
from ..document.blend_files import check_output_not_source, save_scene
from ..document.importing import synchronize_scene
from ..document.scene_setup import select_render_camera
from ..rig import Rig, check_rigs, find_rigs
from .audio_clips import get_audio_clips, warn_of_ignored_strips
from .frame_renderer import open_frame_renderer
from .handouts import show_key_poses


def write_scene(
    scene: Scene,
    rig: Rig | None,
    path: Path,
    format: str,
    options: PictureOptions,
    max_workers: int | None = 1,
) -> Task[None]:
    """Write `scene` to `path`, through the camera of `rig` if the scene's does not show it.

    Only `engine`, `quality` and `transparent` are read from `options`. A long MP4 uses up to
    `max_workers` processes, or with None all cores.
    """
    check_output_not_source(find_rigs(scene), path)
    scene_files = filter(None, [bpy.data.filepath, *bpy.utils.blend_paths(absolute=True)])
    check_output_not_input(path, scene_files)
    if rig is None:
        check_rigs(scene)
    synchronize_scene(scene)
    with select_render_camera(scene, rig):
        if OUTPUT_FORMATS[format].kind is OutputKind.SCENE:
            yield from save_scene(scene, path)
        else:
            yield from render_scene(scene, path, format, options, max_workers)


def render_scene(
    scene: Scene, path: Path, format: str, options: PictureOptions, max_workers: int | None = 1
) -> Task[None]:
    """Render the frame range, the current frame or the key poses, as `format` requires."""
    from ...core.batch.segments import write_video_in_workers
    from ...core.video import writer
    from ...core.video.frame_sequence import FrameSequence

    writer.check_transparency(path, format, options.transparent)
    output_format = OUTPUT_FORMATS[format]
    transparent = output_format.has_alpha and (options.transparent or scene.render.film_transparent)
    renderer_context = open_frame_renderer(scene, options.engine, transparent)
    if output_format.kind is OutputKind.KEY_POSES:
        with show_key_poses(scene) as phones, renderer_context as renderer:
            stills = map(renderer.render_frame, phones)
            yield from writer.write_key_poses(stills, list(phones.values()), path, format)
    elif output_format.kind is OutputKind.STILL:
        yield Progress("Rendering", 0)
        with renderer_context as renderer:
            writer.write_stills([renderer.render_frame(scene.frame_current)], path, format)
    else:
        frames, fps = get_frame_range(scene), get_frame_rate(scene)
        audio_clips = get_audio_clips(scene) if output_format.has_audio else ()
        warn_of_ignored_strips(scene)
        with renderer_context as renderer:
            display_lists = renderer.render_frames(frames)
            sequence = FrameSequence(display_lists, len(frames), renderer.size, fps, audio_clips)
            yield from write_video_in_workers(sequence, path, format, options.quality, max_workers)


def suggest_output_path(scene: Scene) -> Path:
    """Return an MP4 path beside the recording that differs from the recording's own."""
    source = next(filter(None, map(get_source_path, find_rigs(scene))), None)
    base_path = source or Path(bpy.data.filepath or Path.home() / "speech")
    path = base_path.with_suffix(".mp4")
    return path.with_stem(f"{path.stem}-mouth") if base_path.suffix.lower() == ".mp4" else path
