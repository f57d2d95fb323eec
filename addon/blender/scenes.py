"""Temporary scenes to render in, which leave the user's scenes unchanged."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import bpy
from bpy.types import Scene

from ...core.base.timing import DEFAULT_VIDEO_FPS
from .datablocks import get_datablock_uids, remove_scenes
from .frame_rates import set_frame_rate

SceneFactory = Callable[[], AbstractContextManager[Scene]]


@contextmanager
def open_empty_file() -> Iterator[Scene]:
    """Replace the open file with an empty one, and yield its scene. Unsaved work is discarded."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    set_frame_rate(bpy.context.scene, DEFAULT_VIDEO_FPS)
    yield bpy.context.scene


@contextmanager
def open_temporary_scene() -> Iterator[Scene]:
    """Yield a new empty scene in the open file, and delete it with its contents afterwards."""
    old_uids = get_datablock_uids()
    scene = bpy.data.scenes.new("Articulens")
    try:
        set_frame_rate(scene, DEFAULT_VIDEO_FPS)
        yield scene
    finally:
        remove_scenes([scene], old_uids)


@contextmanager
def open_scene_copy(original: Scene) -> Iterator[Scene]:
    """Yield a full copy of `original`, and delete it with its contents afterwards."""
    old_uids = get_datablock_uids()
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    active_scene = window.scene
    window.scene = original
    with bpy.context.temp_override(window=window):
        bpy.ops.scene.new(type="FULL_COPY")
    scene, window.scene = window.scene, active_scene
    copied_uids = get_datablock_uids() - old_uids
    try:
        yield scene
    finally:
        with suppress(ReferenceError):
            remove_scenes([scene], old_uids, copied_uids)
