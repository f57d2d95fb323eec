"""The direct backend: renders a job from its scene description, without Blender."""

import numpy as np

from ..animation.keyframes import find_peak_displacement_frame
from ..base.output_formats import OUTPUT_FORMATS, OutputKind
from ..base.tasks import Task
from ..scene.builder import build_scene, describe_columns, get_fps
from ..scene.description import SceneDescription
from ..scene.evaluation import evaluate_scene, interpolate_keyframes
from ..scene.handouts import build_key_poses, get_frame_at
from ..timeline.clips import load_clip
from ..timeline.lessons import Lesson, build_lesson
from ..video.writer import check_transparency, write_key_poses, write_stills
from .jobs import Job
from .segments import write_video_in_workers


def render_directly(job: Job, max_workers: int | None = 1) -> Task[None]:
    """Load the source of `job`, and write its 2D video, still or key poses.

    A long MP4 uses up to `max_workers` processes, or with None all cores.
    """
    options, kind = job.options, OUTPUT_FORMATS[job.format].kind
    check_transparency(job.output, job.format, options.transparent)
    lesson = yield from build_lesson((yield from load_clip(job.source, options)), options)
    if kind is OutputKind.KEY_POSES:
        yield from _render_key_poses(lesson, job)
        return
    scene = build_scene(lesson, options)
    del lesson  # Frees the track, which is large for a long recording.
    if kind is OutputKind.STILL:
        still = evaluate_scene(scene, [_select_still_frame(scene, options.time)])
        write_stills(list(still), job.output, job.format)
        return
    yield from write_video_in_workers(scene, job.output, job.format, options.quality, max_workers)


def _render_key_poses(lesson: Lesson, job: Job) -> Task[None]:
    poses = build_key_poses(lesson.clips, job.options, float(get_fps(job.options)))
    scene = describe_columns(poses.columns, poses.keyframes, poses.frames[-1] + 1, poses.options)
    stills = evaluate_scene(scene, [scene.start_frame + frame for frame in poses.frames])
    return write_key_poses(stills, poses.symbols, job.output, job.format)


def _select_still_frame(scene: SceneDescription, seconds: float | None) -> int:
    if seconds is not None:
        return get_frame_at(seconds, float(scene.fps), scene.frames)
    frames = np.arange(scene.frames.stop - scene.start_frame)
    channels = interpolate_keyframes(scene.heads[0].keyframes, frames)
    return scene.start_frame + find_peak_displacement_frame(channels)
