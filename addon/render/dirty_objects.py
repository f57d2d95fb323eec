"""Tracks which objects Blender re-evaluates, so that the others need not be extracted again."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
from bpy.types import Action, Curve, GeometryNodeTree, Key, Mesh, Object

_OBJECT_DATA_TYPES = (Key, Curve, Mesh, Action, GeometryNodeTree)
"""An update of one of these is accompanied by an update of each object that it affects."""


class DirtyObjectTracker:
    """Collects the dependency graph's updates."""

    def __init__(self) -> None:
        self._dirty_uids: set[int] | None = None
        self.edit_count = 0
        """The number of updates that no frame change caused."""

    def pop_dirty_uids(self) -> set[int] | None:
        """Return the session UIDs of the objects updated since the last call, or None for all."""
        uids, self._dirty_uids = self._dirty_uids, set()
        return None if has_other_frame_handlers() else uids

    def record_frame_change(self, _: object, depsgraph: Any) -> None:
        """Handle `frame_change_post`."""
        for update in depsgraph.updates:
            datablock = update.id.original
            if isinstance(datablock, Object) and self._dirty_uids is not None:
                self._dirty_uids.add(datablock.session_uid)
            elif not isinstance(datablock, _OBJECT_DATA_TYPES):
                self._dirty_uids = None

    def record_edit(self, *_: object) -> None:
        """Handle `depsgraph_update_post`."""
        self._dirty_uids = None
        self.edit_count += 1


def has_other_frame_handlers() -> bool:
    """Return True if another script runs at each frame. Blender does not report its changes."""
    handlers = bpy.app.handlers
    return len(handlers.frame_change_pre) + len(handlers.frame_change_post) > 1


@contextmanager
def track_dirty_objects() -> Iterator[DirtyObjectTracker]:
    """Yield a tracker whose handlers are registered for the duration of the block."""
    tracker = DirtyObjectTracker()
    registrations: list[tuple[Any, Any]] = [
        (bpy.app.handlers.frame_change_post, tracker.record_frame_change),
        (bpy.app.handlers.depsgraph_update_post, tracker.record_edit),
    ]
    for handlers, handler in registrations:
        handlers.append(handler)
    try:
        yield tracker
    finally:
        for handlers, handler in registrations:
            with suppress(ValueError):  # Opening a file removes it.
                handlers.remove(handler)
