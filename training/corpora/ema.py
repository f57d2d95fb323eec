"""Loading of a directory of EMA recordings as pairs of audio and measured movement."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core.base.channels import DRD_CHANNELS
from ...core.base.errors import InputError
from ...core.base.files import PathLike, translate_read_errors
from ...core.base.messages import Message
from ...core.base.tasks import Progress, Task
from ...core.base.timing import SPEECH_RATE
from ...core.base.track import Track
from ...core.ema.corpus import Speaker, find_corpus_description
from ...core.ema.drd import DrdUnits, convert_track_units
from ...core.ema.files import list_ema_files
from ...core.ema.measurement import EmaMeasurement, measure_recordings
from ...core.ema.recording import CoilRecording, read_coil_recording
from ...core.estimation.chunking import HOP_SAMPLES
from ...core.features.voice_activity import find_speech_span


@dataclass(frozen=True, eq=False)
class EmaUtterance:
    """One recording's audio and measured movement, of equal duration."""

    path: Path
    speaker: Speaker
    samples: np.ndarray
    """Mono audio at 16 kHz."""
    track: Track
    """The DRD features, scaled so that the corpus's average speaker fits the drawn head.

    Without the scaling, a model of closely spaced coils would exaggerate every movement.
    """
    units: DrdUnits
    """The units of `track`."""
    speaker_units: DrdUnits
    """The speaker's own units, as the paper defines them."""

    @cached_property
    def speech_span(self) -> slice:
        """The frames from the start to the end of the speech."""
        return find_speech_span(self.samples)


@dataclass(frozen=True)
class EmaCorpus:
    """The usable utterances, and warnings that name files without their directories."""

    utterances: Sequence[EmaUtterance]
    warnings: Sequence[str]


def load_ema_corpus(
    directory: Path, corpus: PathLike | None = None, limit: int | None = None
) -> Task[EmaCorpus]:
    """Read at most `limit` recordings under `directory`. `corpus` is a preset or a corpus file.

    Unusable files are skipped with a warning. If they are half or more, raise the first error.
    """
    paths = _find_recording_paths(directory, corpus)
    paths = paths[:: math.ceil(len(paths) / limit) if limit else 1]
    recordings_by_speaker: dict[str, list[CoilRecording]] = defaultdict(list)
    errors: list[InputError] = []
    for index, path in enumerate(paths):
        yield Progress("Reading coils", index / len(paths))
        description = find_corpus_description(path, corpus)
        try:
            recording = _resample_audio(read_coil_recording(path, description))
            recordings_by_speaker[recording.speaker.name].append(recording)
        except InputError as error:
            errors.append(error)
    if len(errors) * 2 >= len(paths):
        raise errors[0]
    measurements = [
        measurement
        for recordings in recordings_by_speaker.values()
        for measurement in measure_recordings(recordings)
    ]
    warnings = [f"Left out: {_remove_directories(error.message)}" for error in errors]
    warnings += [str(warning) for measurement in measurements for warning in measurement.warnings]
    mean_units = DrdUnits(
        *np.mean([astuple(measurement.units) for measurement in measurements], axis=0)
    )
    return EmaCorpus(
        [_create_utterance(measurement, mean_units) for measurement in measurements], warnings
    )


def list_speakers(utterances: Iterable[EmaUtterance]) -> list[Speaker]:
    """Return the distinct speakers, in order of first appearance."""
    return list({utterance.speaker.name: utterance.speaker for utterance in utterances}.values())


def list_measured_channels(utterances: Iterable[EmaUtterance]) -> list[str]:
    """Return the names of the DRD channels that at least one utterance has, in standard order."""
    names = {name for utterance in utterances for name in utterance.track.channels}
    return [channel.name for channel in DRD_CHANNELS if channel.name in names]


def _remove_directories(value: object) -> object:
    """Reduce the paths in a message to file names, because reports are saved and shared."""
    if isinstance(value, Message):
        arguments = {
            name: _remove_directories(argument) for name, argument in value.arguments.items()
        }
        return value.template.format_map(arguments)
    return value.name if isinstance(value, Path) else value


def _find_recording_paths(directory: Path, corpus: PathLike | None) -> list[Path]:
    with translate_read_errors(directory):
        if directory.is_file():
            return [directory]
        if not directory.is_dir():
            raise InputError("The folder {path} does not exist. Check its name.", path=directory)
        subdirectories = sorted(Path(name) for name, _, _ in os.walk(directory))
        paths = [
            path for subdirectory in subdirectories for path in list_ema_files(subdirectory, corpus)
        ]
    if not paths:
        raise InputError(
            "{path} has no EMA recordings (.pos, .mat, .ema, .txy, .npz, or a table of coils).",
            path=directory,
        )
    return paths


def _resample_audio(recording: CoilRecording) -> CoilRecording:
    if recording.audio is None:
        raise InputError(
            "{path} has no audio. Put a WAV file of the same name beside it.", path=recording.path
        )
    return replace(recording, audio=recording.audio.resampled(SPEECH_RATE))


def _create_utterance(measurement: EmaMeasurement, mean_units: DrdUnits) -> EmaUtterance:
    assert measurement.audio is not None
    frame_count = min(len(measurement.track), measurement.audio.frame_count)
    units_mm = np.multiply(astuple(measurement.units), astuple(DrdUnits())) / astuple(mean_units)
    return EmaUtterance(
        measurement.path,
        measurement.speaker,
        measurement.audio.samples[: frame_count * HOP_SAMPLES],
        convert_track_units(measurement.track.cut(0, frame_count), mean_units, DrdUnits()),
        DrdUnits(*units_mm),
        measurement.units,
    )
