"""Assignment of a new Action to data-blocks, with their existing animation kept in the NLA."""

from collections.abc import Collection, Mapping
from typing import Any

from bpy.types import Action

from ...core.animation.keyframes import Keyframes
from ..blender.fcurves import get_fcurves, write_fcurve
from ..blender.transactions import call_on_rollback
from .controls import Control

_RESTORED_ATTRIBUTES = ("action_extrapolation", "action_blend_type", "action_influence")


def write_action_slot(
    action: Action, owner: Any, keyframes: Mapping[Control, Keyframes], start: int, as_strip: bool
) -> None:
    """Write `keyframes` from frame `start` to a new slot of `action`, and play it on `owner`.

    With `as_strip`, `action` becomes an NLA strip instead of the active Action.
    """
    _record_animation_data(owner)
    animation_data = owner.animation_data_create()
    data_paths = {control.data_path for control in keyframes}
    if not as_strip or any(fcurve.data_path in data_paths for fcurve in get_fcurves(owner)):
        _push_down_action(animation_data)
    previous_action, previous_slot = animation_data.action, animation_data.action_slot
    animation_data.action = action
    animation_data.action_slot = action.slots.new(owner.id_type, owner.name)
    for control, curve in keyframes.items():
        interpolation = "CONSTANT" if control.is_stepped else "LINEAR"
        frames = start + curve.frames
        write_fcurve(
            action, owner, control.data_path, frames, curve.values, control.index, interpolation
        )
    # Without extrapolation, other clips remain visible outside this clip's frames.
    if previous_action:
        _add_strip_track(animation_data).extrapolation = "NOTHING"
        animation_data.action, animation_data.action_slot = previous_action, previous_slot
        return
    animation_data.action_extrapolation = "NOTHING"
    animation_data.action_blend_type, animation_data.action_influence = "REPLACE", 1
    if as_strip:
        _push_down_action(animation_data)


def unassign_action(action: Action, owner: Any) -> None:
    """Remove `action` from `owner`, as its active Action and as the only strip of a track."""
    animation_data = owner.animation_data
    if animation_data.action == action:
        animation_data.action = None
    for track in list(animation_data.nla_tracks):
        if [strip.action for strip in track.strips] == [action]:
            animation_data.nla_tracks.remove(track)


def hold_lowest_strip(owner: Any, data_path: str, actions: Collection[Action]) -> None:
    """Extrapolate the lowest layer that animates `data_path`, if it plays one of `actions`.

    Outside all strips, the NLA resets a property to its default value instead of its rest value.
    """
    animation_data = owner.animation_data
    layers = [
        (strip, "extrapolation") for track in animation_data.nla_tracks for strip in track.strips
    ]
    lower_data_paths: set[str] = set()
    for layer, attribute in [*layers, (animation_data, "action_extrapolation")]:
        data_paths = _list_data_paths(layer)
        # Extrapolation would hide a lower layer that animates another of this layer's controls.
        if (
            data_path in data_paths
            and layer.action in actions
            and not data_paths & lower_data_paths
        ):
            setattr(layer, attribute, "HOLD")
        lower_data_paths |= data_paths


def _list_data_paths(layer: Any) -> set[str]:
    """Return the data paths that an NLA strip, or the active Action of animation data, animates."""
    if not (layer.action and layer.action_slot):
        return set()
    strips = (strip for action_layer in layer.action.layers for strip in action_layer.strips)
    channelbags = filter(None, (strip.channelbag(layer.action_slot) for strip in strips))
    return {fcurve.data_path for channelbag in channelbags for fcurve in channelbag.fcurves}


def _record_animation_data(owner: Any) -> None:
    """Restore the active Action and the tracks of `owner` if the active transaction fails."""
    animation_data = owner.animation_data
    if animation_data is None:
        call_on_rollback(owner.animation_data_clear)
        return
    animation_data.use_tweak_mode = False
    action, slot = animation_data.action, animation_data.action_slot
    values = {name: getattr(animation_data, name) for name in _RESTORED_ATTRIBUTES}
    tracks = list(animation_data.nla_tracks)

    def restore_animation_data() -> None:
        for track in [track for track in animation_data.nla_tracks if track not in tracks]:
            animation_data.nla_tracks.remove(track)
        animation_data.action = action
        if action:
            animation_data.action_slot = slot
        for name, value in values.items():
            setattr(animation_data, name, value)

    call_on_rollback(restore_animation_data)


def _push_down_action(animation_data: Any) -> None:
    if animation_data.action:
        strip = _add_strip_track(animation_data)
        strip.extrapolation = animation_data.action_extrapolation
        strip.blend_type = animation_data.action_blend_type
        animation_data.action, animation_data.action_extrapolation = None, "HOLD"


def _add_strip_track(animation_data: Any) -> Any:
    """Add the active Action as a strip on a new track. glTF export skips tracks with two strips."""
    action, track = animation_data.action, animation_data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    strip.action_slot = animation_data.action_slot
    strip.frame_start_ui = strip.action_frame_start
    return strip
