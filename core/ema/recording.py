"""Reading of one EMA file as coil positions by role, in millimetres at 100 Hz, with its audio."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Self

import numpy as np

from ..audio.buffer import Audio
from ..audio.decoding import MAX_DURATION_HOURS, read_audio
from ..base.errors import InputError
from ..base.files import read_text
from ..base.messages import Message
from ..base.timing import frames_to_seconds
from ..features.framing import find_true_runs
from .corpus import MAX_RATE_HZ, MIN_RATE_HZ, CorpusDescription, Speaker
from .drd import CoilPositions
from .files import find_audio_for_ema
from .readers import read_sensor_data
from .readers.sensors import SensorData, create_damaged_file_error
from .readers.tables import parse_numeric_rows
from .resampling import mask_dropouts, resample_positions
from .roles import assign_roles, find_reference_sensors
from .units import MILLIMETRES_PER_UNIT, SECONDS_PER_UNIT, LengthUnit
from .validation import validate_coils, validate_unit

logger = logging.getLogger(__name__)

_MAX_START_SECONDS = 10
_DURATION_TOLERANCE_SECONDS = 0.1
_MAX_LISTED_GAPS = 3


@dataclass(frozen=True, eq=False)
class CoilRecording:
    """The coil positions of one file. The axes are forward, left and up if `has_known_axes`."""

    path: Path
    description: CorpusDescription
    speaker: Speaker
    coils: CoilPositions
    """Role -> (frame_count, 3) in millimetres, with NaN in long gaps."""
    references: CoilPositions
    """Sensor name -> (frame_count, 3), for the sensors on the head."""
    palate: np.ndarray | None = None
    """The midsagittal palate trace, (point_count, 3) in millimetres."""
    audio: Audio | None = None
    warnings: tuple[Message, ...] = ()

    @property
    def has_known_axes(self) -> bool:
        """Whether the corpus description gives the forward and up axes."""
        return self.description.up is not None

    @property
    def frame_count(self) -> int:
        """The number of 100 Hz frames."""
        return len(next(iter(self.coils.values())))

    def add_warning(self, reason: Message) -> Self:
        """Return a copy with one more warning, which starts with the file name."""
        warning = Message("{file_name}: {reason}", file_name=self.path.name, reason=reason)
        return replace(self, warnings=(*self.warnings, warning))


def read_coil_recording(path: Path, description: CorpusDescription) -> CoilRecording:
    """Read, resample and validate the EMA file at `path`, with its audio and palate trace."""
    # A damaged file may hold any bit pattern. The validation below reports the cause.
    with np.errstate(all="ignore"):
        sensors = read_sensor_data(path, description)
        names = list(sensors.positions)
        names_by_role = assign_roles(path, names, description.coils)
        if description.references is None:
            names = [name for name in names if name not in names_by_role.values()]
        reference_names = find_reference_sensors(path, names, description.references)
        unit = sensors.unit or description.unit or LengthUnit.MILLIMETRE
        samples = {
            name: _convert_axes(path, sensors.positions[name], description)
            * MILLIMETRES_PER_UNIT[unit]
            for name in (*names_by_role.values(), *reference_names)
        }
        validate_unit(path, {role: samples[name] for role, name in names_by_role.items()}, unit)
        samples = {name: mask_dropouts(positions) for name, positions in samples.items()}
        sample_counts = {len(positions) for positions in samples.values()}
        times, period_seconds = _compute_sample_times(path, sensors, description, sample_counts)
    assignments = ", ".join(f"{role}={name}" for role, name in names_by_role.items())
    logger.debug("%s: %s in %s at %g Hz", path.name, assignments, unit, 1 / period_seconds)
    frames = {
        name: resample_positions(times, positions, period_seconds)
        for name, positions in samples.items()
        if _is_working_coil(positions, may_be_static=name in reference_names)
    }
    speaker = description.identify_speaker(path)
    audio_path = None if sensors.audio else find_audio_for_ema(path)
    recording = CoilRecording(
        path,
        description,
        replace(speaker, jaw_length_mm=sensors.jaw_length_mm or speaker.jaw_length_mm),
        {role: frames[name] for role, name in names_by_role.items() if name in frames},
        {name: frames[name] for name in reference_names if name in frames},
        _read_palate(path, description, speaker, unit),
        read_audio(audio_path) if audio_path else sensors.audio,
    )
    validate_coils(path, recording.coils, recording.has_known_axes, recording.speaker.jaw_length_mm)
    dead_coils = [role for role in names_by_role if role not in recording.coils]
    dead_coils += [name for name in reference_names if name not in recording.references]
    return reduce(CoilRecording.add_warning, _find_warnings(recording, dead_coils), recording)


def _convert_axes(path: Path, positions: np.ndarray, description: CorpusDescription) -> np.ndarray:
    """Convert (sample_count, 2 or 3) in the file's axes to (sample_count, 3): forward, left, up."""
    if positions.ndim != 2 or positions.shape[1] < 2:
        raise create_damaged_file_error(path, Message("a coil has fewer than two coordinates"))
    positions = positions[:, :3].astype(float)
    if description.missing is not None:
        positions[positions == description.missing] = np.nan
    transform = np.eye(3)[: positions.shape[1]]
    if description.forward and description.up:
        forward, up = (
            np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1)
            for axis in (description.forward, description.up)
        )
        transform = transform @ np.column_stack([forward, np.cross(up, forward), up])
    return positions @ transform


def _is_working_coil(positions: np.ndarray, may_be_static: bool) -> bool:
    valid_positions = positions[np.isfinite(positions).all(axis=1)]
    if len(valid_positions) <= len(positions) / 10:
        return False
    return may_be_static or bool(np.ptp(valid_positions, axis=0).any())


def _compute_sample_times(
    path: Path, sensors: SensorData, description: CorpusDescription, sample_counts: set[int]
) -> tuple[np.ndarray, float]:
    """Return the time of each sample and the sampling period, both in seconds."""
    times = sensors.times
    rate_hz = description.rate if sensors.rate_hz is None else sensors.rate_hz
    if times is not None:
        sample_counts = sample_counts | {len(times)}
    if len(sample_counts) > 1 or min(sample_counts) < 2:
        reason = Message("it has fewer than two samples, or its coils differ in length")
        raise create_damaged_file_error(path, reason)
    if times is not None:
        times = times * SECONDS_PER_UNIT[sensors.time_unit or description.time_unit]
    elif rate_hz is not None:
        times = frames_to_seconds(np.arange(min(sample_counts)), rate_hz)
    else:
        raise InputError(
            "{path} has no sample times. Set `rate` in a corpus.toml beside it.", path=path
        )
    intervals = np.diff(times)
    is_ordered = np.isfinite(times) & np.append(True, intervals >= 0)
    if not is_ordered.all():
        reason = Message(
            "the time of sample {number} is missing or decreases", number=is_ordered.argmin() + 1
        )
        raise create_damaged_file_error(path, reason)
    # Times that were rounded for printing have uneven or zero intervals, so average them.
    period_seconds = float(intervals[intervals <= np.percentile(intervals, 90)].mean())
    if not 0.99 * MIN_RATE_HZ * period_seconds <= 1 <= 1.01 * MAX_RATE_HZ * period_seconds:
        raise InputError(
            "{path} has a sample every {period:g} s, which is outside {low} to {high} Hz. "
            "Set the right `time_unit` or `rate` in a corpus.toml beside it.",
            path=path,
            period=period_seconds,
            low=MIN_RATE_HZ,
            high=MAX_RATE_HZ,
        )
    if abs(times[0]) > _MAX_START_SECONDS:  # These are clock times, not offsets into the audio.
        times = times - times[0]
    if (
        not 0
        < times[-1]
        <= min(MAX_DURATION_HOURS * 3600, 20 * len(times) * period_seconds + times[0])
    ):
        reason = Message("its {count} samples end at {end:g} s", count=len(times), end=times[-1])
        raise create_damaged_file_error(path, reason)
    return times, period_seconds


def _read_palate(
    path: Path, description: CorpusDescription, speaker: Speaker, coil_unit: str
) -> np.ndarray | None:
    if description.palate is None:
        return None
    file_name = description.palate.replace("{speaker}", speaker.name)
    candidates = (directory / file_name for directory in path.absolute().parents[:3])
    palate_path = next(filter(Path.is_file, candidates), None)
    if palate_path is None:
        return None
    rows = parse_numeric_rows(read_text(palate_path), palate_path)
    points = _convert_axes(palate_path, rows, description)
    scale = MILLIMETRES_PER_UNIT[description.palate_unit or coil_unit]
    return points[np.isfinite(points).all(axis=1)] * scale


def _find_warnings(recording: CoilRecording, dead_coils: Sequence[str]) -> Iterator[Message]:
    for name in dead_coils:
        yield Message("the coil for {name} is dead or lacks an axis, and is omitted.", name=name)
    for name, positions in {**recording.coils, **recording.references}.items():
        if (is_missing := np.isnan(positions[:, 0])).any():
            yield Message("{name} is lost from {gaps}.", name=name, gaps=_describe_gaps(is_missing))
    if recording.description.palate and recording.palate is None:
        yield Message("no palate trace was found, so the tongue's highest positions are used.")
    coil_seconds = frames_to_seconds(recording.frame_count)
    audio = recording.audio
    if audio and abs(audio.duration - coil_seconds) > _DURATION_TOLERANCE_SECONDS:
        yield Message(
            "the audio lasts {audio_seconds:.2f} s and the coils {coil_seconds:.2f} s; "
            "they are assumed to start together.",
            audio_seconds=audio.duration,
            coil_seconds=coil_seconds,
        )


def _describe_gaps(is_missing: np.ndarray) -> Message:
    """Return a list such as `1.20 to 1.45 s, 2.00 to 2.30 s` for a mask (frame_count,)."""
    gaps = [
        Message("{start:.2f} to {end:.2f} s", start=start, end=end)
        for start, end in frames_to_seconds(find_true_runs(is_missing)).tolist()
    ]
    text = reduce(
        lambda first, second: Message("{first}, {second}", first=first, second=second),
        gaps[:_MAX_LISTED_GAPS],
    )
    if len(gaps) <= _MAX_LISTED_GAPS:
        return text
    return Message("{gaps} and {count} more times", gaps=text, count=len(gaps) - _MAX_LISTED_GAPS)
