"""Anatomical plausibility checks, which detect a wrong unit, coil map or axis."""

from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from ..base.errors import InputError
from ..base.messages import Message
from .corpus import MAX_JAW_LENGTH_MM, MIN_JAW_LENGTH_MM
from .drd import CoilPositions
from .roles import TONGUE_CHANNEL_PREFIXES, CoilRole
from .units import MILLIMETRES_PER_UNIT

_TYPICAL_COIL_DISTANCE_MM = 35
"""The median distance between two coils. Real recordings are within a factor of three."""

_DISTANCE_RANGES_MM = {
    (CoilRole.UPPER_LIP, CoilRole.LOWER_LIP): (5, 65),
    (CoilRole.LEFT_CORNER, CoilRole.RIGHT_CORNER): (25, 110),
    (CoilRole.UPPER_LIP, CoilRole.LEFT_CORNER): (12, 70),
    (CoilRole.UPPER_LIP, CoilRole.RIGHT_CORNER): (12, 70),
    (CoilRole.LOWER_LIP, CoilRole.JAW): (2, 70),
    (CoilRole.UPPER_LIP, CoilRole.TONGUE_TIP): (8, 75),
    (CoilRole.TONGUE_TIP, CoilRole.TONGUE_BODY): (2, 45),
    (CoilRole.TONGUE_BODY, CoilRole.TONGUE_BACK): (2, 45),
}
_DISTANCE_ORDERS = (
    (CoilRole.UPPER_LIP, tuple(TONGUE_CHANNEL_PREFIXES)),
    (CoilRole.JAW, (CoilRole.LOWER_LIP, CoilRole.UPPER_LIP)),
    (CoilRole.TONGUE_BACK, (CoilRole.TONGUE_TIP, CoilRole.UPPER_LIP)),
    (CoilRole.TONGUE_BACK, (CoilRole.TONGUE_TIP, CoilRole.LOWER_LIP)),
    (CoilRole.TONGUE_BACK, (CoilRole.TONGUE_BODY, CoilRole.TONGUE_TIP)),
)
"""An origin coil, and other coils in order of increasing distance from it."""
_ORDER_TOLERANCE_MM = 2
_MAX_PALATE_DISTANCE_MM = 30
_MIN_PALATE_EXTENT_MM, _MAX_PALATE_EXTENT_MM = 10, 200
_FORWARD_AXIS, _UP_AXIS = 0, 2


def validate_unit(path: Path, coils: CoilPositions, unit: str) -> None:
    """Raise `InputError` if the distances of `coils`, converted from `unit`, fit another unit."""
    valid_positions = [
        positions[np.isfinite(positions).all(axis=1) & positions.any(axis=1)]
        for positions in coils.values()
    ]
    centres = [np.median(positions, axis=0) for positions in valid_positions if len(positions)]
    if len(centres) < 2:
        return
    distance_mm = float(np.median([np.linalg.norm(a - b) for a, b in combinations(centres, 2)]))
    log_errors = {
        candidate: abs(
            np.log(distance_mm * scale / MILLIMETRES_PER_UNIT[unit] / _TYPICAL_COIL_DISTANCE_MM)
        )
        for candidate, scale in MILLIMETRES_PER_UNIT.items()
    }
    best_unit = min(log_errors, key=log_errors.__getitem__)
    if best_unit != unit and log_errors[best_unit] < np.log(4):
        raise InputError(
            "Read in {unit}, the coils of {path} are {distance_mm:.3g} mm apart, so the unit is "
            'wrong. Set unit = "{best_unit}" in a corpus.toml beside it.',
            unit=unit,
            path=path,
            distance_mm=distance_mm,
            best_unit=best_unit,
        )


def validate_coils(
    path: Path, coils: CoilPositions, has_known_axes: bool, jaw_length_mm: float | None
) -> None:
    """Raise `InputError` if the arrangement of `coils` is anatomically impossible."""
    if not coils or any(np.isnan(positions).all() for positions in coils.values()):
        raise InputError("No coil of {path} has usable movement. Check the coil map.", path=path)
    if jaw_length_mm is not None and not MIN_JAW_LENGTH_MM <= jaw_length_mm <= MAX_JAW_LENGTH_MM:
        raise InputError(
            "In {path}, `jaw_length_mm` must be between {low} and {high}, got {value:g}.",
            path=path,
            low=MIN_JAW_LENGTH_MM,
            high=MAX_JAW_LENGTH_MM,
            value=jaw_length_mm,
        )
    pose = {role: np.nanmedian(positions, axis=0) for role, positions in coils.items()}
    if reason := (
        _find_distance_error(pose)
        or _find_order_error(pose)
        or _find_midline_error(pose)
        or _find_swapped_lips(coils)
    ):
        raise InputError("In {path}, {reason}. Correct the coil map.", path=path, reason=reason)
    if has_known_axes and (reason := _find_direction_error(pose)):
        raise InputError(
            "In {path}, {reason}. Correct the coil map, or `forward` and `up`.",
            path=path,
            reason=reason,
        )


def validate_palate(path: Path, palate: np.ndarray, pose: CoilPositions) -> None:
    """Raise `InputError` unless `palate`, (point_count, 3) in mm, is near the tongue of `pose`."""
    tongue = pose.get(CoilRole.TONGUE_BODY, pose.get(CoilRole.TONGUE_TIP))
    if tongue is None:
        return
    distance_mm = np.linalg.norm(palate - tongue, axis=1).min(initial=np.inf)
    if distance_mm > _MAX_PALATE_DISTANCE_MM or not (
        _MIN_PALATE_EXTENT_MM < np.linalg.norm(np.ptp(palate, axis=0)) < _MAX_PALATE_EXTENT_MM
    ):
        raise InputError(
            "The palate trace for {path} does not lie over its tongue. "
            "Give the trace in the axes of the coils, and its unit as `palate_unit`.",
            path=path,
        )


def _find_distance_error(pose: CoilPositions) -> Message | None:
    for (first, second), (min_mm, max_mm) in _DISTANCE_RANGES_MM.items():
        if first in pose and second in pose:
            distance_mm = float(np.linalg.norm(pose[first] - pose[second]))
            if not min_mm <= distance_mm <= max_mm:
                return Message(
                    "{first} and {second} are {distance_mm:.3g} mm apart, not {min_mm} to {max_mm}",
                    first=first,
                    second=second,
                    distance_mm=distance_mm,
                    min_mm=min_mm,
                    max_mm=max_mm,
                )
    return None


def _find_order_error(pose: CoilPositions) -> Message | None:
    for origin, roles in _DISTANCE_ORDERS:
        for near, far in pairwise(role for role in roles if role in pose and origin in pose):
            near_mm, far_mm = (np.linalg.norm(pose[role] - pose[origin]) for role in (near, far))
            if near_mm > far_mm + _ORDER_TOLERANCE_MM:
                return Message(
                    "{far} lies nearer to {origin} than {near} does",
                    far=far,
                    origin=origin,
                    near=near,
                )
    return None


def _find_midline_error(pose: CoilPositions) -> Message | None:
    if CoilRole.LEFT_CORNER not in pose or CoilRole.RIGHT_CORNER not in pose:
        return None
    lateral = pose[CoilRole.LEFT_CORNER] - pose[CoilRole.RIGHT_CORNER]
    midpoint = (pose[CoilRole.LEFT_CORNER] + pose[CoilRole.RIGHT_CORNER]) / 2
    for role in (CoilRole.UPPER_LIP, CoilRole.LOWER_LIP, CoilRole.JAW, CoilRole.TONGUE_TIP):
        if role in pose and abs((pose[role] - midpoint) @ lateral) > 0.4 * (lateral @ lateral):
            return Message("{role} is not midway between left_corner and right_corner", role=role)
    if CoilRole.UPPER_LIP in pose and CoilRole.LOWER_LIP in pose:
        up = pose[CoilRole.UPPER_LIP] - pose[CoilRole.LOWER_LIP]
        if abs(up @ lateral) > 0.6 * np.linalg.norm(up) * np.linalg.norm(lateral):
            return Message("left_corner and right_corner are one above the other")
    return None


def _find_swapped_lips(coils: CoilPositions) -> Message | None:
    if CoilRole.UPPER_LIP not in coils or CoilRole.LOWER_LIP not in coils:
        return None
    lips = coils[CoilRole.UPPER_LIP], coils[CoilRole.LOWER_LIP]
    up = np.nanmean(lips[0], axis=0) - np.nanmean(lips[1], axis=0)
    upper_std_mm, lower_std_mm = (np.nanstd(lip @ up / np.linalg.norm(up)) for lip in lips)
    if upper_std_mm > 1.5 * lower_std_mm + 0.5:
        return Message("upper_lip moves much more than lower_lip")
    return None


def _find_direction_error(pose: CoilPositions) -> Message | None:
    for first, second, axis in (
        (CoilRole.UPPER_LIP, CoilRole.LOWER_LIP, _UP_AXIS),
        (CoilRole.UPPER_LIP, CoilRole.JAW, _UP_AXIS),
        (CoilRole.UPPER_LIP, CoilRole.TONGUE_BACK, _FORWARD_AXIS),
        (CoilRole.TONGUE_TIP, CoilRole.TONGUE_BACK, _FORWARD_AXIS),
    ):
        if first in pose and second in pose:
            offset = pose[first] - pose[second]
            if offset[axis] < 0.4 * np.linalg.norm(offset):
                if axis == _UP_AXIS:
                    return Message("{first} is not above {second}", first=first, second=second)
                return Message("{first} is not in front of {second}", first=first, second=second)
    return None
