"""The public `render` function."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ..core.base.choices import (
    AudibleClip,
    CameraAngle,
    Engine,
    HeadCutaway,
    MethodName,
    Notation,
    PhoneSet,
    Quality,
    View,
)
from ..core.base.files import PathLike
from ..core.base.options import split_options
from ..core.base.output_formats import OUTPUT_SUFFIXES
from ..core.base.tasks import Task, run_task
from .backends import JobRenderer, can_start_processes, render_in_worker
from .keywords import document_options, select_options

if TYPE_CHECKING:
    from ..core.base.track import Track
    from ..core.batch.runner import Report


@document_options
def render(
    sources: PathLike | Track | Iterable[PathLike | Track] | None,
    output: PathLike,
    format: str | None = None,
    *,
    method: MethodName | str | None = None,
    model: PathLike | None = None,
    language: str | None = None,
    text: str | None = None,
    text_file: PathLike | None = None,
    corpus: PathLike | None = None,
    pace: float | None = None,
    tier: str | None = None,
    speaker: str | None = None,
    phone_set: PhoneSet | str | None = None,
    view: View | str | None = None,
    head: HeadCutaway | str | None = None,
    angle: CameraAngle | str | None = None,
    style: PathLike | None = None,
    highlight: str | None = None,
    hide: str | None = None,
    size: str | None = None,
    fps: float | None = None,
    time: float | None = None,
    scene: str | None = None,
    transparent: bool | None = None,
    quality: Quality | str | None = None,
    engine: Engine | str | None = None,
    start_frame: int | None = None,
    thin: float | None = None,
    paper_mean: bool | None = None,
    caption: str | None = None,
    sounds: Notation | str | None = None,
    waveform: bool | None = None,
    pitch: bool | None = None,
    part_names: str | None = None,
    speed: float | None = None,
    repeat: bool | None = None,
    trim: bool | None = None,
    trim_start: float | None = None,
    trim_end: float | None = None,
    correct: str | None = None,
    compare: PathLike | None = None,
    compare_text: str | None = None,
    estimate: bool | None = None,
    compare_caption: str | None = None,
    label: str | None = None,
    compare_label: str | None = None,
    overlay: bool | None = None,
    hear: AudibleClip | str | None = None,
    align: bool | None = None,
    redo: bool | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Report:
    """Render speech as videos, stills or Blender scenes, as `articulens render` does.

    Blender is loaded only for a .blend file, the 3D view or one of its engines. A file that is
    open in Blender stays unchanged.

    Args:
        sources: Recordings, `Track`s, track files, TextGrids, EMA recordings, .blend files,
            directories or spreadsheets. With None, `text` is synthesised by rule.
        output: A file, or a directory if there are several sources or it has no suffix.
        format: An output format. By default the suffix of `output` selects it, or else MP4.

    Returns:
        The outputs that were made or up to date, and the failures of a batch.

    Raises:
        ArticulensError: An option is invalid, a single source fails, or Blender is missing.

    >>> render("examples/amiable.wav", "amiable.mp4", view="side", size="320x180").summary()
    '1 made, 0 up to date, 0 failed.'
    """
    options = select_options(locals())
    from ..core.batch.planning import list_sources

    return run_task(render_sources(list_sources(sources), output, format, options))


def render_sources(
    sources: Sequence[PathLike | Track],
    output: PathLike,
    format: str | None,
    options: dict[str, Any],
    in_empty_file: bool = False,
) -> Task[Report]:
    """Plan and run the jobs of `render`. With `in_empty_file`, Blender's open file is replaced."""
    from ..core.batch.planning import plan_jobs
    from ..core.batch.runner import run_plan

    clip_options, batch_options = split_options(options)
    plan = plan_jobs(sources, output, OUTPUT_SUFFIXES, format, clip_options, batch_options.align)
    worker = render_in_worker if can_start_processes() else None
    with JobRenderer(in_empty_file, batch_options.jobs if worker else 1) as renderer:
        return (yield from run_plan(plan, renderer.render_job, batch_options, worker))
