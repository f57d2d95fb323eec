"""Measurement of one EMA file, calibrated with the speaker's other recordings."""

import logging
import warnings
from pathlib import Path

from ..base.errors import ArticulensWarning, InputError, warn_user
from ..base.files import PathLike, translate_read_errors
from ..base.tasks import Progress, Task
from .corpus import find_corpus_description
from .measurement import EmaMeasurement, measure_recordings
from .recording import read_coil_recording

logger = logging.getLogger(__name__)

_MAX_CALIBRATION_FILES = 20
_TARGET_CALIBRATION_FRAMES = 6000


def measure_ema_file(path: Path, corpus: PathLike | None = None) -> Task[EmaMeasurement]:
    """Return the DRD features of `path`, and issue the warnings about it.

    The speaker's other recordings in the same directory improve the lip and tongue origins.
    `corpus` is a preset name or a corpus file.
    """
    description = find_corpus_description(path, corpus)
    recordings = [read_coil_recording(path, description)]
    with translate_read_errors(path.parent):
        sibling_paths = sorted(
            sibling
            for sibling in path.parent.iterdir()
            if sibling.name != path.name
            and sibling.suffix == path.suffix
            and description.identify_speaker(sibling).name == recordings[0].speaker.name
        )
    stride = len(sibling_paths) // _MAX_CALIBRATION_FILES + 1
    for index, sibling_path in enumerate(sibling_paths[::stride]):
        if sum(recording.frame_count for recording in recordings) >= _TARGET_CALIBRATION_FRAMES:
            break
        yield Progress("Reading coils", index / _MAX_CALIBRATION_FILES)
        try:
            with warnings.catch_warnings(action="ignore", category=ArticulensWarning):
                sibling_recording = read_coil_recording(sibling_path, description)
            measure_recordings([sibling_recording])  # Validate it before it can affect `path`.
            recordings.append(sibling_recording)
        except InputError as error:
            logger.debug("Not used for calibration: %s", error)
    measurement = measure_recordings(recordings)[0]
    for warning in measurement.warnings:
        warn_user(warning)
    return measurement
