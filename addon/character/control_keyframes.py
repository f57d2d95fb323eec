"""Computation of the decimated keyframes of each control from a track and its links."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mathutils import Euler

from ...core.animation.keyframes import Keyframes, decimate_keyframes
from ...core.animation.link_evaluator import LinkEvaluator
from ...core.animation.link_sources import SHAPE_INDEX_SOURCE
from ...core.animation.links import Link
from ...core.base.track import Track
from .controls import Control

_MIN_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class _ControlCurve:
    """The value of a control in every frame."""

    control: Control
    values: np.ndarray
    is_required: np.ndarray
    """A mask of the frames that decimation must keep."""
    span: float
    """The largest target range of the control's links, to which the tolerance is relative."""


def compute_control_keyframes(
    track: Track,
    fps: float,
    links_by_control: Mapping[Control, Sequence[Link]],
    tolerance_percent: float,
) -> dict[Control, Keyframes]:
    """Return the keyframes of each control, with rotations in each bone's own rotation mode."""
    evaluator = LinkEvaluator(track, fps)
    curves = [_evaluate_control(evaluator, *item) for item in links_by_control.items()]
    keyframes = {
        curve.control: _decimate_curve(curve, tolerance_percent)
        for curve in _convert_rotations(curves)
    }
    rest_evaluator = LinkEvaluator(Track.at_rest(1), fps)
    for control, links in links_by_control.items():
        if control.is_stepped:
            rest_value = _evaluate_control(rest_evaluator, control, links).values[0]
            keyframes[control] = _add_rest_keyframes(keyframes[control], rest_value)
    return keyframes


def _evaluate_control(
    evaluator: LinkEvaluator, control: Control, links: Sequence[Link]
) -> _ControlCurve:
    is_integer = control.is_stepped
    if any(link.source == SHAPE_INDEX_SOURCE for link in links):
        control = replace(control, is_stepped=True)
    values, is_required = evaluator.evaluate_links(links, control.is_stepped)
    span = max(abs(link.target_range[1] - link.target_range[0]) for link in links)
    values = values.round() if is_integer else values
    return _ControlCurve(control, values.clip(*control.limits), is_required, span)


def _decimate_curve(curve: _ControlCurve, tolerance_percent: float) -> Keyframes:
    if curve.control.is_stepped:
        changes = np.flatnonzero(np.diff(curve.values, prepend=np.inf))
        frames = np.union1d(changes, [len(curve.values) - 1])
        return Keyframes(frames, curve.values[frames])
    tolerance = max(tolerance_percent / 100 * curve.span, _MIN_TOLERANCE)
    return decimate_keyframes(curve.values, tolerance, curve.is_required)


def _add_rest_keyframes(keyframes: Keyframes, rest_value: float) -> Keyframes:
    """Add `rest_value` just outside each end that is not at rest, since end values are held."""
    frames = np.r_[keyframes.frames[0] - 1, keyframes.frames, keyframes.frames[-1] + 1]
    values = np.r_[rest_value, keyframes.values, rest_value]
    is_kept = np.ones(len(frames), bool)
    is_kept[[0, -1]] = keyframes.values[[0, -1]] != rest_value
    return Keyframes(frames[is_kept], values[is_kept])


def _convert_rotations(curves: Sequence[_ControlCurve]) -> Iterator[_ControlCurve]:
    """Convert degrees about a bone's axes to the components of its rotation mode."""
    curves_by_bone = defaultdict(list)
    for curve in curves:
        if curve.control.rotated_bone:
            curves_by_bone[curve.control.rotated_bone].append(curve)
        else:
            yield curve
    for bone, axis_curves in curves_by_bone.items():
        if bone.rotation_mode in ("QUATERNION", "AXIS_ANGLE"):
            yield from _convert_to_four_components(bone, axis_curves)
        else:
            for curve in axis_curves:
                yield replace(curve, values=np.radians(curve.values), span=np.radians(curve.span))


def _convert_to_four_components(
    bone: Any, axis_curves: Sequence[_ControlCurve]
) -> Iterator[_ControlCurve]:
    euler_angles = np.zeros((len(axis_curves[0].values), 3))
    for curve in axis_curves:
        euler_angles[:, curve.control.index] = np.radians(curve.values)
    components = quaternions = [Euler(angles).to_quaternion() for angles in euler_angles.tolist()]
    if bone.rotation_mode == "AXIS_ANGLE":
        components = [(quaternion.angle, *quaternion.axis) for quaternion in quaternions]
    data_path = bone.path_from_id(f"rotation_{bone.rotation_mode.lower()}")
    is_required = np.any([curve.is_required for curve in axis_curves], axis=0)
    # A quaternion's components change by half the angle.
    span = np.radians(min(curve.span for curve in axis_curves)) / 2
    for index, values in enumerate(np.array(components).T):
        yield _ControlCurve(Control(bone.id_data, data_path, index), values, is_required, span)
