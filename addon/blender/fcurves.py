"""Bulk conversion between keyframe arrays and F-curves."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, Keyframe, Object

from ...core.animation.keyframes import Keyframes
from ...core.base.channels import CHANNELS
from .actions import archive_action, create_action, mark_unedited
from .stored_keys import DISPOSABLE_KEY
from .transactions import call_on_rollback, needs_rollback

_KEYFRAME_FIELDS = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, np.float32)),
    **dict.fromkeys(("back", "amplitude", "period"), (1, np.float32)),
    **dict.fromkeys(("handle_left_type", "handle_right_type"), (1, np.int32)),
    **dict.fromkeys(("interpolation", "easing", "type"), (1, np.int32)),
    **dict.fromkeys(("select_control_point", "select_left_handle"), (1, np.bool_)),
    "select_right_handle": (1, np.bool_),
}
"""Property of a keyframe -> its element count and type."""


def write_fcurve(
    action: Action,
    datablock: ID,
    data_path: str,
    frames: np.ndarray,
    values: np.ndarray,
    index: int = 0,
    interpolation: str = "LINEAR",
) -> FCurve:
    """Replace the keyframes of one F-curve of `action`, which must be assigned to `datablock`.

    `frames` and `values` have shape (keyframe_count,).
    """
    old_fcurves = get_fcurves(datablock) if needs_rollback(action) else None
    fcurve = action.fcurve_ensure_for_datablock(datablock, data_path, index=index)
    if old_fcurves is not None and fcurve not in old_fcurves:
        call_on_rollback(partial(_get_channelbags(datablock)[0].fcurves.remove, fcurve))
    _record_keyframes(fcurve)
    points = fcurve.keyframe_points
    points.clear()
    points.add(len(frames))
    points.foreach_set("co", np.column_stack([frames, values]).astype(np.float32).ravel())
    interpolation_property: Any = Keyframe.bl_rna.properties["interpolation"]
    mode = interpolation_property.enum_items[interpolation].value
    points.foreach_set("interpolation", np.full(len(frames), mode, np.int32))
    fcurve.update()
    return fcurve


def replace_keyframes(fcurve: FCurve, frames: np.ndarray, values: np.ndarray) -> None:
    """Set `values` on the integer `frames`, and keep the curve's value on every other frame."""
    _record_keyframes(fcurve)
    points: Any = fcurve.keyframe_points
    keyed_frames = _read_keyframe_field(fcurve, "co")[::2]
    # On a decimated curve, a keyframe on each side stops the change from spreading.
    borders = np.setdiff1d(np.union1d(frames - 1, frames + 1), np.union1d(frames, keyed_frames))
    border_keyframes = [(frame, fcurve.evaluate(frame)) for frame in borders.tolist()]
    for index in np.flatnonzero(np.isin(keyed_frames.round(), frames))[::-1].tolist():
        points.remove(points[index], fast=True)
    for frame, value in [*border_keyframes, *zip(frames.tolist(), values.tolist(), strict=True)]:
        points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"
    fcurve.update()


def get_action(datablock: ID) -> Action | None:
    """Return the Action that is assigned to `datablock`, or None."""
    animation_data = getattr(datablock, "animation_data", None)
    return animation_data and animation_data.action


def get_fcurves(datablock: ID) -> list[FCurve]:
    """Return the F-curves of the Action slot that is assigned to `datablock`."""
    return [fcurve for channelbag in _get_channelbags(datablock) for fcurve in channelbag.fcurves]


def get_channel_fcurves(controller: Object) -> dict[str, FCurve]:
    """Return the F-curve of each keyed channel, by channel name."""
    fcurves = {fcurve.data_path: fcurve for fcurve in get_fcurves(controller)}
    return {name: fcurves[path] for name in CHANNELS if (path := _get_data_path(name)) in fcurves}


def create_channel_action(
    controller: Object, name: str, keyframes: Mapping[str, Keyframes], start: int
) -> Action:
    """Assign a new Action with `keyframes` from frame `start`, and archive the previous one."""
    animation_data: Any = controller.animation_data_create()
    if old_action := animation_data.action:
        animation_data.action = None
        archive_action(old_action)
    action = animation_data.action = create_action(name)
    for channel in CHANNELS.values():
        controller[channel.name] = channel.rest
    write_channels(controller, keyframes, start)
    mark_unedited(action)
    return action


def mark_action_disposable(controller: Object) -> None:
    """Let the next import delete the controller's Action, unless it has another user."""
    if (action := get_action(controller)) and action.users == 1:
        action[DISPOSABLE_KEY] = True


def write_channels(controller: Object, keyframes: Mapping[str, Keyframes], start: int) -> None:
    """Replace the F-curves of the channels in `keyframes`, whose frame 0 is at frame `start`."""
    animation_data: Any = controller.animation_data
    for name, channel in keyframes.items():
        frames = start + channel.frames
        write_fcurve(
            animation_data.action, controller, _get_data_path(name), frames, channel.values
        )


def read_channels(controller: Object, frames: range) -> dict[str, np.ndarray]:
    """Evaluate each keyed channel on `frames`. Each array has shape (len(frames),)."""
    return {
        name: np.fromiter(map(fcurve.evaluate, frames), float, len(frames))
        for name, fcurve in get_channel_fcurves(controller).items()
    }


def _get_channelbags(datablock: ID) -> list[Any]:
    animation_data = getattr(datablock, "animation_data", None)
    if not (animation_data and animation_data.action and animation_data.action_slot):
        return []
    strips = (strip for layer in animation_data.action.layers for strip in layer.strips)
    return [bag for strip in strips if (bag := strip.channelbag(animation_data.action_slot))]


def _get_data_path(channel_name: str) -> str:
    return f'["{channel_name}"]'


def _read_keyframe_field(fcurve: FCurve, name: str) -> np.ndarray:
    width, dtype = _KEYFRAME_FIELDS[name]
    values = np.empty(width * len(fcurve.keyframe_points), dtype)
    fcurve.keyframe_points.foreach_get(name, values)
    return values


def _record_keyframes(fcurve: Any) -> None:
    """Restore the current keyframes of `fcurve` if the active transaction fails."""
    if not needs_rollback(fcurve.id_data):
        return
    count = len(fcurve.keyframe_points)
    fields = {name: _read_keyframe_field(fcurve, name) for name in _KEYFRAME_FIELDS}

    def restore() -> None:
        fcurve.keyframe_points.clear()
        fcurve.keyframe_points.add(count)
        for name, values in fields.items():
            fcurve.keyframe_points.foreach_set(name, values)
        fcurve.id_data.update_tag()

    call_on_rollback(restore)
