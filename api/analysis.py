"""The public functions that turn sources into tracks."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..core.base.choices import MethodName, PhoneSet
from ..core.base.files import PathLike, check_output_not_input, check_output_not_recording
from ..core.base.options import ClipOptions, split_options
from ..core.base.tasks import Task, run_task
from ..core.base.track import Track
from ..core.batch.applicability import OptionContext, check_options_apply
from ..core.batch.planning import check_output_not_ema, check_path, list_sources
from ..core.batch.runner import Report
from ..core.batch.tracks import export_tracks, load_track
from ..core.formats.track_files import write_track
from ..core.timeline.clips import load_clip
from .keywords import document_options, select_options


@document_options
def analyze(
    source: PathLike | Track | None = None,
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
    correct: str | None = None,
) -> Track:
    """Return the movement in `source`, or without a source a demonstration of `text`.

    Args:
        source: A recording, a track or its file, a TextGrid, or an EMA recording.

    Returns:
        The channels at 100 frames per second, with the phones and words where they are known.

    Raises:
        ArticulensError: `source` cannot be read, `text` differs from the recording, or an option
            is invalid or does not apply to `source`.

    >>> track = analyze("examples/amiable.wav")
    >>> bool(track["La"].max() > 0.2)
    True
    """
    options = ClipOptions.from_keywords(select_options(locals()))
    if not (source is None or isinstance(source, Track)):
        check_path("source", source)
    check_options_apply(options.explicit_names, [OptionContext(source, None, options)])
    return run_task(load_track(source, options))


@document_options
def save_tracks(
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
    correct: str | None = None,
    fps: float | None = None,
    align: bool | None = None,
    redo: bool | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Report:
    """Analyze `sources` and write a track file for each, as `articulens analyze` does.

    Args:
        sources: Recordings, tracks or their files, TextGrids, EMA recordings, directories or
            spreadsheets. With None, `text` is synthesized by rule.
        output: A file, or a directory if there are several sources or it has no suffix.
        format: A track format. By default the suffix of `output` selects it, or else CSV.

    Returns:
        The outputs that were made or up to date, and the failures of a batch.

    Raises:
        ArticulensError: An option is invalid or applies to no source, or a single source fails.

    >>> save_tracks("examples/mandarin", "tracks", language="zh").summary()
    '17 made, 0 up to date, 0 failed.'
    """
    options = split_options(select_options(locals()))
    return run_task(export_tracks(list_sources(sources), output, format, *options))


def transcribe_phones(
    source: Path, output: Path | None, keywords: Mapping[str, Any]
) -> Task[Track]:
    """Return the track of `source` with its corrected phones, and write it to any `output`."""
    from ..core.timeline.lessons import correct_clip, ensure_phones

    options = ClipOptions.from_keywords(keywords)
    # `language` also applies to a source without phones, whose audio is analyzed.
    check_options_apply(
        options.explicit_names - {"language"}, [OptionContext(source, None, options)]
    )
    if output:
        check_output_not_input(output, [source, *options.get_file_paths().values()])
        check_output_not_recording(output)
        check_output_not_ema(output, options)
    clip = yield from ensure_phones((yield from load_clip(source, options)), options)
    track = (yield from correct_clip(clip, options)).track
    if output:
        write_track(track, output)
    return track
