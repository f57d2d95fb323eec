"""The jobs of `articulens analyze`, which save the movement in each source as a track."""

from collections.abc import Sequence

from ..base.files import PathLike
from ..base.options import BatchOptions, ClipOptions
from ..base.tasks import Progress, Task
from ..base.track import Track
from ..formats.track_files import TRACK_FORMATS, write_track
from ..timeline.clips import load_clip
from .jobs import Job
from .planning import plan_jobs
from .runner import Report, run_plan


def export_tracks(
    sources: Sequence[PathLike | Track],
    output: PathLike,
    format: str | None,
    options: ClipOptions,
    batch_options: BatchOptions,
) -> Task[Report]:
    """Plan and run the jobs that write a track file for each of `sources`."""
    suffixes = {name: track_format.suffix for name, track_format in TRACK_FORMATS.items()}
    plan = plan_jobs(sources, output, suffixes, format, options, batch_options.align)
    return run_plan(plan, _export_track, batch_options, worker=_export_track)


def load_track(source: PathLike | Track | None, options: ClipOptions) -> Task[Track]:
    """Return the track of `source`, with the corrections of `options` applied."""
    clip = yield from load_clip(source, options)
    if not options.correct:
        return clip.export_track
    from ..timeline.lessons import correct_clip

    return (yield from correct_clip(clip, options)).track


def _export_track(job: Job) -> Task[None]:
    track = yield from load_track(job.source, job.options)
    yield Progress("Writing", 1)
    sound_file = job.source_path and job.source_path.name
    write_track(track, job.output, job.format, sound_file=sound_file, fps=job.options.fps)
