"""Loading of any source as a clip: a track with its audio.

The estimators and the text front end are slow to import, so only a source that needs them does.
"""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..audio.buffer import Audio
from ..audio.decoding import open_and_load_audio, open_audio
from ..base.channels import MOVEMENT_CHANNELS
from ..base.errors import InputError, MismatchError, warn_user
from ..base.files import PathLike
from ..base.options import AnalysisOptions, LessonOptions
from ..base.tasks import Task
from ..base.timing import SPEECH_RATE
from ..base.track import Track
from ..formats.sources import find_sibling_audio
from ..formats.subtitles import read_transcript
from ..formats.track_files import read_track
from .sources import SourceKind, classify_source

_MAX_NAME_LENGTH = 40
_TRACK_OBJECT_NAME = "track"
_MAX_STILL_RANGE = 1e-3

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Clip:
    """A track and its audio. `name` may be drawn or stored, so it never includes a directory."""

    name: str
    track: Track
    audio: Audio | None = None
    source: Path | None = None
    features: Track | None = None
    """An EMA recording in the speaker's own units and with its gaps, unlike `track`."""

    @property
    def export_track(self) -> Track:
        """The track that is written to a track file."""
        return self.track if self.features is None else self.features


def load_clip(source: PathLike | Track | None, options: AnalysisOptions) -> Task[Clip]:
    """Load a recording, track, TextGrid or EMA recording. With no `source`, synthesize the text."""
    options = _read_text_file(options)
    if source is None:
        return _synthesize_clip(options)
    if isinstance(source, Track):
        check_no_transcript(_TRACK_OBJECT_NAME, options)
        return Clip(_TRACK_OBJECT_NAME, source)
    path = Path(source)
    kind = classify_source(path, options.corpus)
    _logger.debug("Loading %s as %s", path, kind)
    match kind:
        case SourceKind.RECORDING:
            return (yield from _load_recording(path, options))
        case SourceKind.TRACK | SourceKind.TEXTGRID:
            return (yield from _load_track_file(path, kind, options))
        case SourceKind.EMA:
            return (yield from _load_ema_file(path, options))
    raise InputError(
        "{path} is a directory, a spreadsheet or a scene. Choose one recording or track.", path=path
    )


def estimate_clip_track(audio: Audio, options: AnalysisOptions) -> Task[Track]:
    """Analyze `audio` with `options`, importing the estimators on first use."""
    from ..estimation.analysis import analyze_audio

    return (yield from analyze_audio(audio, options))


def resolve_language(options: AnalysisOptions, caption: str | None) -> str | None:
    """Return the language of `options`, or else that which `caption` determines.

    Where `options.text` is given it determines the language, and the caption may be a translation.
    """
    if options.language or options.text is not None or not caption:
        return options.language
    from .transcript import infer_caption_language

    return infer_caption_language(caption)


def check_no_transcript(name: PathLike, options: AnalysisOptions) -> None:
    """Raise `InputError` if `options` give words for the source `name`, which is not analyzed."""
    if options.text is not None or options.text_file:
        raise InputError(
            "{name} already holds the movement. Give `text` or `text_file` with a recording only.",
            name=name,
        )


def _load_recording(path: Path, options: AnalysisOptions) -> Task[Clip]:
    caption = options.caption if isinstance(options, LessonOptions) else None
    options = replace(options, language=resolve_language(options, caption))
    audio, analysis_audio = yield from open_and_load_audio(path, SPEECH_RATE)
    try:
        track = yield from estimate_clip_track(analysis_audio, options)
    except MismatchError as error:
        raise MismatchError("{path}: {reason}", path=path, reason=error.message) from error
    if not audio.info.is_silent and _is_still(track):
        warn_user(
            "{path} holds no speech that can be detected. Record it again nearer the microphone.",
            path=path,
        )
    return Clip(path.stem, track, audio, path)


def _is_still(track: Track) -> bool:
    names = [name for name in MOVEMENT_CHANNELS if name in track.channels]
    return not track.phones and all(np.ptp(track[name]) < _MAX_STILL_RANGE for name in names)


def _load_track_file(path: Path, kind: SourceKind, options: AnalysisOptions) -> Task[Clip]:
    check_no_transcript(path, options)
    if kind is SourceKind.TEXTGRID:
        track = read_track(
            path,
            options.language,
            tier=options.tier,
            speaker=options.speaker,
            phone_set=options.phone_set,
        )
    else:  # The TextGrid options may be meant for the other clip of a comparison.
        track = read_track(path)
    audio_path = find_sibling_audio(path)
    if audio_path is None:
        return Clip(path.stem, track, source=path)
    audio = yield from open_audio(audio_path)
    return Clip(path.stem, track, audio.cut_frames(0, len(track)), path)


def _load_ema_file(path: Path, options: AnalysisOptions) -> Task[Clip]:
    from ..ema.replay import measure_ema_file

    check_no_transcript(path, options)
    measured = yield from measure_ema_file(path, options.corpus)
    return Clip(path.stem, measured.display_track, measured.audio, path, measured.track)


def _read_text_file(options: AnalysisOptions) -> AnalysisOptions:
    """Return `options` with the words of `text_file` as `text`."""
    if options.text_file is None:
        return options
    if options.text is not None:
        raise InputError("The words are given both as `text` and as `text_file`. Leave one out.")
    return replace(options, text=read_transcript(options.text_file), text_file=None)


def _synthesize_clip(options: AnalysisOptions) -> Clip:
    from ..phonetics.demonstration import demonstrate

    if not options.text:
        raise InputError("There is nothing to show. Give a recording or some words.")
    name = " ".join(options.text.split())[:_MAX_NAME_LENGTH]
    return Clip(name, demonstrate(options.text, options.language, options.pace))
