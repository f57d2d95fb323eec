"""The life cycle of generated Actions: detection of manual edits, and archiving."""

import re
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Action

from .stored_keys import ACTION_CHECKSUM_KEY, ARCHIVED_KEY, DISPOSABLE_KEY
from .transactions import remove_datablocks


def mark_unedited(action: Action) -> None:
    """Record the current keyframes of `action` as the generated ones."""
    action[ACTION_CHECKSUM_KEY] = _compute_checksum(action)


def has_manual_edits(action: Action) -> bool:
    """Return True unless `action` is known to hold only its generated keyframes."""
    return action.get(ACTION_CHECKSUM_KEY) != _compute_checksum(action)


@contextmanager
def preserve_edit_state(action: Action | None) -> Iterator[None]:
    """Do not count the block's changes to `action` as manual edits."""
    was_unedited = action is not None and not has_manual_edits(action)
    yield
    if action is not None and was_unedited:
        mark_unedited(action)


def archive_action(action: Action, is_disposable: bool = False) -> None:
    """Keep an Action that was just unassigned, unless it is disposable and unedited."""
    if (is_disposable or DISPOSABLE_KEY in action) and _can_delete(action):
        remove_datablocks([action])
    else:
        action.use_fake_user, action[ARCHIVED_KEY] = True, _hash_name(action)


def has_recording_name(action: Action) -> bool:
    """Return True if `action` is archived and the user has not renamed it since."""
    return action.get(ARCHIVED_KEY) == _hash_name(action)


def create_action(name: str) -> Action:
    """Create the Action of a recording, in place of its unedited archived Actions."""
    action = bpy.data.actions.new(name)
    remove_datablocks(
        [
            other
            for other in bpy.data.actions
            if ARCHIVED_KEY in other
            and _get_base_name(other) == _get_base_name(action)
            and _can_delete(other)
        ]
    )
    action.name = name
    return action


def is_unassigned(action: Action) -> bool:
    """Return True if nothing but its fake user refers to `action`."""
    return action.users <= action.use_fake_user


def _get_base_name(action: Action) -> str:
    """Return the name without the number that Blender appends to a duplicate."""
    return re.sub(r"\.\d{3,}$", "", action.name)


def _hash_name(action: Action) -> int:
    # 16 bits detect a renaming, and are too few to identify the name.
    return zlib.crc32(action.name.encode()) & 0xFFFF


def _can_delete(action: Action) -> bool:
    return is_unassigned(action) and not has_manual_edits(action)


def _compute_checksum(action: Any) -> str:
    strips = (strip for layer in action.layers for strip in layer.strips)
    checksum = 0
    for fcurve in (f for strip in strips for bag in strip.channelbags for f in bag.fcurves):
        points = fcurve.keyframe_points
        coordinates = array("f", [0]) * (2 * len(points))
        interpolations = array("i", [0]) * len(points)
        points.foreach_get("co", coordinates)
        points.foreach_get("interpolation", interpolations)
        header = f"{fcurve.data_path} {len(fcurve.modifiers)}".encode()
        for data in (header, coordinates, interpolations):
            checksum = zlib.crc32(data, checksum)
    return f"{checksum:08x}"
