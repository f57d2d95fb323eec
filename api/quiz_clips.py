"""Renders the silent clips of the identification test, and writes its page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.base.manifest import (
    OutputState,
    check_output_replaceable,
    get_output_state,
    protect_output,
)
from ..core.base.options import QUIZ_OPTION_NAMES, ClipOptions
from ..core.base.tasks import Task
from ..core.base.track import Track
from ..core.batch.applicability import check_analysis_options
from ..core.batch.jobs import Job
from ..core.timeline.clips import load_clip
from ..core.web.quiz_page import write_quiz_page
from ..core.web.quiz_rounds import QuizRound, get_synthesis_text
from .backends import JobRenderer

_ACOUSTIC_CHANNELS = ("pitch", "voicing", "airflow")
"""The test is about the shape of the mouth, so these are not shown."""
_DEFAULT_SIZE = "960x540"


def write_quiz(
    rounds: Sequence[QuizRound], output_directory: Path, options: ClipOptions
) -> Task[Path]:
    """Write index.html, which embeds the clips, and return it. The clips also stay in clips/."""
    sources = (source for quiz_round in rounds for source in quiz_round.sources.values())
    check_analysis_options(sources, options)
    options = ClipOptions(**{name: getattr(options, name) for name in QUIZ_OPTION_NAMES})
    options = replace(options, size=options.size or _DEFAULT_SIZE)
    items = [item for quiz_round in rounds for item in quiz_round.sources.items()]
    page_path = output_directory / "index.html"
    video_paths = [output_directory / "clips" / f"{index + 1}.mp4" for index in range(len(items))]
    for path in (page_path, *video_paths):
        check_output_replaceable(path)
    tracks = []
    for label, source in items:
        tracks.append((yield from _load_silent_track(label, source, options)))
    with JobRenderer(owns_blender=False) as renderer:
        for track, path in zip(tracks, video_paths, strict=True):
            with protect_output(path):
                yield from renderer.render_job(Job(track, path, "mp4", options))
    paths = iter(video_paths)
    with protect_output(page_path):
        videos = [
            (quiz_round, {label: next(paths) for label in quiz_round.sources})
            for quiz_round in rounds
        ]
        write_quiz_page(page_path, videos)
    _delete_stale_clips(output_directory / "clips", video_paths)
    return page_path


def _delete_stale_clips(directory: Path, current_paths: Sequence[Path]) -> None:
    """Delete the unedited clips of an earlier, longer test, which may show other speakers."""
    for path in set(directory.glob("*.mp4")).difference(current_paths):
        if path.stem.isdecimal() and get_output_state(path) is OutputState.UNCHANGED:
            path.unlink()


def _load_silent_track(label: str, source: Path | None, options: ClipOptions) -> Task[Track]:
    if source is None:
        text, language = get_synthesis_text(label)
        options = replace(options, text=text, language=options.language or language)
    channels = (yield from load_clip(source, options)).track.channels
    return Track({name: v * (name not in _ACOUSTIC_CHANNELS) for name, v in channels.items()})
