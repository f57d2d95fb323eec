"""Keeps private data out of the files that the user saves, and releases it on loading."""

from contextlib import ExitStack

import bpy

from ..blender.privacy import hide_private_data
from .panel import has_rig

_save_stack = ExitStack()


@bpy.app.handlers.persistent
def _begin_save(*_: object) -> None:
    if scenes := [scene for scene in bpy.data.scenes if has_rig(scene)]:
        from ..document.blend_files import upgrade_scenes

        upgrade_scenes(scenes)
    _save_stack.enter_context(hide_private_data(is_export=False))


@bpy.app.handlers.persistent
def _end_save(*_: object) -> None:
    _save_stack.close()


@bpy.app.handlers.persistent
def _end_session(*_: object) -> None:
    from ..document.session import clear_session_values

    clear_session_values()


_HANDLERS = (
    (bpy.app.handlers.save_pre, _begin_save),
    (bpy.app.handlers.save_post, _end_save),
    (bpy.app.handlers.save_post_fail, _end_save),
    (bpy.app.handlers.load_post, _end_session),
)


def register() -> None:
    """Add the save and load handlers."""
    for handlers, handler in _HANDLERS:
        handlers.append(handler)


def unregister() -> None:
    """Remove the save and load handlers."""
    for handlers, handler in _HANDLERS:
        handlers.remove(handler)
