"""Runs render jobs in Blender scenes."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.animation.keyframes import find_peak_displacement_frame
from ...core.base.channels import CHANNELS
from ...core.base.errors import InputError
from ...core.base.files import PathLike
from ...core.base.options import BatchOptions, ClipOptions, LessonOptions, PictureOptions
from ...core.base.output_formats import OUTPUT_FORMATS, OUTPUT_SUFFIXES, OutputKind
from ...core.base.tasks import Task
from ...core.base.track import Track
from ...core.batch.jobs import Job
from ...core.batch.planning import plan_jobs
from ...core.batch.runner import Report, run_plan
from ...core.scene.handouts import get_frame_at
from ...core.timeline.clips import Clip, check_no_transcript
from ...core.timeline.sources import SourceKind, classify_source
from ..blender.fcurves import get_fcurves, mark_action_disposable, read_channels
from ..blender.frame_rates import get_frame_range, get_frame_rate
from ..blender.scenes import SceneFactory
from ..blender.sound_strips import get_strips
from ..blender.versions import get_strip_range
from ..document import scene_setup
from ..document.animation import require_animation_range
from ..document.blend_files import open_blend_scene
from ..document.importing import apply_clip, apply_picture_options, import_source, synchronize_scene
from ..document.lesson_updates import apply_explicit_options
from ..rig import check_rigs, find_rigs
from .frame_renderer import open_frame_renderer
from .writing import write_scene

_RIG_OPTION_NAMES = frozenset({"view", "head", "angle", "style", "highlight", "hide"})
# One frame at rest, then every channel displaced.
_FINGERPRINT_TRACK = Track(
    {c.name: np.repeat([c.rest, (c.low + 2 * c.high) / 3], [1, 199]) for c in CHANNELS.values()}
)


class SceneCache(ExitStack):
    """Renders jobs, and reuses one scene for as long as their picture options are equal."""

    def __init__(self, open_scene: SceneFactory, max_workers: int | None = 1) -> None:
        super().__init__()
        self._open_scene, self._max_workers = open_scene, max_workers
        self._cached: tuple[PictureOptions, Scene] | None = None

    def render_job(self, job: Job) -> Task[None]:
        """Import or open the source of `job`, and write its output."""
        if classify_source(job.source, job.options.corpus) is SourceKind.SCENE:
            yield from _render_saved_scene(job, self._max_workers)
            return
        scene = self._get_scene(PictureOptions.from_options(job.options))
        rig, _ = yield from import_source(scene, job.source, job.options)
        # Otherwise one speaker's Action would stay in the scene of the next.
        for scene_rig in find_rigs(scene):
            mark_action_disposable(scene_rig.controller)
        frames = require_animation_range(rig).frames
        scene_setup.set_end_frame(scene, frames[-1])
        if OUTPUT_FORMATS[job.format].kind is OutputKind.STILL and job.options.time is None:
            channels = read_channels(rig.controller, frames)
            scene.frame_set(frames[find_peak_displacement_frame(channels)])
        _seek(scene, job.options.time)
        yield from write_scene(scene, rig, job.output, job.format, job.options, self._max_workers)

    def _get_scene(self, options: PictureOptions) -> Scene:
        options = replace(options, time=None)
        if self._cached is None or self._cached[0] != options:
            self._cached = None
            self.close()
            self._cached = options, self.enter_context(self._open_scene())
        return self._cached[1]


def render_batch(
    open_scene: SceneFactory,
    sources: Sequence[PathLike],
    output: PathLike,
    format: str | None,
    options: ClipOptions,
    batch_options: BatchOptions,
    fingerprint: str,
) -> Task[Report]:
    """Render `sources` in this process, in scenes whose appearance has `fingerprint`."""
    plan = plan_jobs(sources, output, OUTPUT_SUFFIXES, format, options, batch_options.align)
    with SceneCache(open_scene) as cache:
        return (yield from run_plan(plan, cache.render_job, batch_options, None, fingerprint))


def fingerprint_appearance(open_scene: SceneFactory) -> Task[str]:
    """Return a digest of two test frames and of the scene's own animation and strips."""
    from ...core.video.rasterizer import rasterize

    digest = hashlib.sha256()
    with open_scene() as scene:
        rig = yield from apply_clip(scene, Clip("Test", _FINGERPRINT_TRACK), ClipOptions())
        with scene_setup.select_render_camera(scene, rig), open_frame_renderer(scene) as renderer:
            for frame in range(scene.frame_current, scene.frame_current + 2):
                digest.update(rasterize(renderer.render_frame(frame)).tobytes())
        owners: list[Any] = [obj for obj in scene.objects if obj != rig.controller]
        owners += [obj.data for obj in owners] + list(bpy.data.materials)
        keys = [key.co[:] for o in owners for f in get_fcurves(o) for key in f.keyframe_points]
        strips = [(strip.name, *get_strip_range(strip), strip.mute) for strip in get_strips(scene)]
        digest.update(repr((get_frame_rate(scene), scene.frame_start, keys, strips)).encode())
    return digest.hexdigest()


def _render_saved_scene(job: Job, max_workers: int | None) -> Task[None]:
    assert isinstance(job.source, Path)
    check_no_transcript(job.source, job.options)
    with open_blend_scene(job.source, job.options.scene) as scene:
        rig = next(iter(find_rigs(scene)), None)
        if rig is None:
            check_rigs(scene)
            _check_no_rig_options(job.source, job.options)
        apply_picture_options(scene, rig, job.options)
        synchronize_scene(scene)
        if rig:
            yield from apply_explicit_options(scene, rig, job.options)
        _seek(scene, job.options.time)
        yield from write_scene(scene, rig, job.output, job.format, job.options, max_workers)


def _check_no_rig_options(path: Path, options: ClipOptions) -> None:
    """Raise `InputError` if `options` has a value that only a scene with a rig can apply."""
    names = _RIG_OPTION_NAMES | LessonOptions.get_names()
    for spec in options.get_specs():
        is_set = spec.name in options.explicit_names or getattr(options, spec.name) != spec.default
        if is_set and spec.name in names:
            raise InputError(
                "`{name}` applies to an Articulens rig, and the scene in {path} has none. Omit "
                "`{name}`, or import speech into the scene.",
                name=spec.name,
                path=path,
            )


def _seek(scene: Scene, seconds: float | None) -> None:
    if seconds is not None:
        scene.frame_set(get_frame_at(seconds, float(get_frame_rate(scene)), get_frame_range(scene)))
