"""Conversion of one speaker's coil recordings to tracks of DRD features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..animation.keyframes import interpolate_gaps
from ..audio.buffer import Audio
from ..base.errors import InputError
from ..base.messages import Message
from ..base.timing import SPEECH_RATE
from ..base.track import Track
from ..features.voice_activity import find_speech_span
from . import calibration
from .corpus import Speaker
from .drd import (
    CoilPositions,
    DrdUnits,
    can_infer_orientation,
    compute_drd_features,
    compute_drd_units,
    convert_track_units,
    project_coils,
)
from .head_correction import correct_head_movement, find_reference_pose
from .recording import CoilRecording
from .roles import CoilRole
from .validation import validate_palate

_MAX_SESSION_SHIFT_MM = 6
_SPEECH_MARGIN_FRAMES = 20
_MIN_REST_FRAMES = 10


@dataclass(frozen=True, eq=False)
class EmaMeasurement:
    """The DRD features of one recording, with its audio."""

    path: Path
    speaker: Speaker
    track: Track
    """The channels of the working coils, in `units`, with NaN in long gaps."""
    units: DrdUnits
    audio: Audio | None
    warnings: tuple[Message, ...]

    @property
    def display_track(self) -> Track:
        """The track in the drawn head's units, with gaps interpolated linearly."""
        return Track(
            interpolate_gaps(convert_track_units(self.track, self.units, DrdUnits()).channels)
        )


def measure_recordings(recordings: Sequence[CoilRecording]) -> list[EmaMeasurement]:
    """Return a measurement for each of one speaker's `recordings`, in the same order.

    Recordings of one session share their origins, so more recordings give better estimates.
    """
    measurements = []
    sessions: list[list[CoilRecording]] = []
    for recording in _correct_head_movements(recordings):
        if not (recording.has_known_axes or can_infer_orientation(recording.coils)):
            raise InputError(
                "{path} has too few coils to show which way the speaker faces. "
                "Set `forward` and `up` in a corpus.toml beside it.",
                path=recording.path,
            )
        if recording.description.instructed_rest:
            if rest_pose := _estimate_rest_pose(recording):
                projections = project_coils(rest_pose, rest_pose)
                origins = {name: float(value) for name, value in projections.items()}
                measurements.append(_create_measurement(recording, rest_pose, origins))
                continue
            recording = recording.add_warning(
                Message("there is no silence for a rest pose, so the origins are estimated.")
            )
        session = next(
            (session for session in sessions if _is_same_session(session[0], recording)), None
        )
        if session is None:
            sessions.append(session := [])
        session.append(recording)
    for session in sessions:
        measurements += _calibrate_session(session)
    measurements_by_path = {measurement.path: measurement for measurement in measurements}
    return [measurements_by_path[recording.path] for recording in recordings]


def _correct_head_movements(recordings: Sequence[CoilRecording]) -> list[CoilRecording]:
    reference_poses: dict[frozenset[str], CoilPositions] = {}
    corrected_recordings = []
    for recording in recordings:
        if references := recording.references:
            pose = reference_poses.setdefault(
                frozenset(references), find_reference_pose(references)
            )
            coils = correct_head_movement(recording.coils, references, pose)
            if not all(np.isfinite(positions).any() for positions in coils.values()):
                raise InputError(
                    "The reference coils of {path} are never valid at the same time as the other "
                    "coils. List only working coils under `references` in a corpus.toml.",
                    path=recording.path,
                )
            recording = replace(recording, coils=coils)
        corrected_recordings.append(recording)
    return corrected_recordings


def _compute_mean_pose(recordings: Sequence[CoilRecording]) -> CoilPositions:
    roles = {role for recording in recordings for role in recording.coils}
    return {
        role: np.nanmean(
            np.concatenate(
                [recording.coils[role] for recording in recordings if role in recording.coils]
            ),
            axis=0,
        )
        for role in roles
    }


def _estimate_rest_pose(recording: CoilRecording) -> CoilPositions | None:
    """Return the pose in the silence before and after the speech, or None if that is too short."""
    if recording.audio is None:
        return None
    span = find_speech_span(recording.audio.resampled(SPEECH_RATE).samples)
    positions = np.stack(list(recording.coils.values()))[:, : recording.audio.frame_count]
    is_rest = np.isfinite(positions).all(axis=(0, 2))
    is_rest[max(span.start - _SPEECH_MARGIN_FRAMES, 0) : span.stop + _SPEECH_MARGIN_FRAMES] = False
    if is_rest.sum() < _MIN_REST_FRAMES:
        return None
    # A trimmed mean is invariant to rotation, unlike a median of each axis.
    positions = positions[:, is_rest]
    offsets = positions - positions.mean(axis=1, keepdims=True)
    deviations = np.linalg.norm(offsets, axis=2).sum(axis=0)
    rest_positions = positions[:, deviations <= np.median(deviations)].mean(axis=1)
    return dict(zip(recording.coils, rest_positions, strict=True))


def _is_same_session(first: CoilRecording, second: CoilRecording) -> bool:
    """Return False if the upper lip's mean position shows that the coils or the head moved."""
    role = CoilRole.UPPER_LIP
    if role not in first.coils or role not in second.coils or not first.description.head_fixed:
        return True
    shift = np.nanmean(first.coils[role], axis=0) - np.nanmean(second.coils[role], axis=0)
    return bool(np.linalg.norm(shift) < _MAX_SESSION_SHIFT_MM)


def _calibrate_session(session: Sequence[CoilRecording]) -> list[EmaMeasurement]:
    session_pose = _compute_mean_pose(session)
    poses = [
        session_pose if recording.description.head_fixed else _compute_mean_pose([recording])
        for recording in session
    ]
    projections = _concatenate_projections(session, poses)
    is_mouth_open = np.concatenate(
        [
            calibration.detect_open_mouth(recording.audio, recording.frame_count)
            for recording in session
        ]
    )
    origins, has_lip_closure = calibration.estimate_lip_origins(
        projections, is_mouth_open, [recording.frame_count for recording in session]
    )
    origins |= calibration.estimate_jaw_origins(projections)
    origins |= calibration.estimate_tongue_origins(projections)
    first = session[0]
    if first.palate is not None and first.description.head_fixed:
        validate_palate(first.path, first.palate, session_pose)
        origins |= calibration.raise_origins_to_palate(origins, session_pose, first.palate)
    if not has_lip_closure:
        warning = Message("the audio has no lip closure, so the minimum lip opening is assumed.")
        session = [recording.add_warning(warning) for recording in session]
    return [
        _create_measurement(recording, pose, origins)
        for recording, pose in zip(session, poses, strict=True)
    ]


def _concatenate_projections(
    recordings: Sequence[CoilRecording], poses: Sequence[CoilPositions]
) -> dict[str, np.ndarray]:
    """Return the projections of all `recordings` in sequence, with NaN where one lacks a coil."""
    parts = [
        project_coils(recording.coils, pose)
        for recording, pose in zip(recordings, poses, strict=True)
    ]
    gaps = [np.full(recording.frame_count, np.nan) for recording in recordings]
    return {
        name: np.concatenate([part.get(name, gap) for part, gap in zip(parts, gaps, strict=True)])
        for name in set().union(*parts)
    }


def _create_measurement(
    recording: CoilRecording, pose: CoilPositions, origins: dict[str, float]
) -> EmaMeasurement:
    units = compute_drd_units(pose, origins, recording.speaker.jaw_length_mm)
    features = compute_drd_features(project_coils(recording.coils, pose), origins, units)
    track = Track({name: values for name, values in features.items() if np.isfinite(values).any()})
    if not track.channels:
        raise InputError(
            "The coils of {path} give no channel. Check the coil map.", path=recording.path
        )
    return EmaMeasurement(
        recording.path, recording.speaker, track, units, recording.audio, recording.warnings
    )
