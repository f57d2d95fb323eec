"""Keeps directory names and the Actions of earlier recordings out of saved files."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from operator import setitem
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy

from ...core.base.options import ClipOptions
from .actions import has_manual_edits, has_recording_name, is_unassigned
from .datablocks import overwrite_name
from .stored_keys import (
    ANIMATION_KEY,
    ARCHIVED_KEY,
    BATCH_SETTINGS_KEY,
    KEYED_FPS_KEY,
    LESSON_KEY,
    QUIZ_SETTINGS_KEY,
    SETTINGS_KEY,
)
from .transactions import delete_removed_datablocks
from .versions import get_registered_property_storage, remove_duplicated_properties

_MAX_PATH_BYTES = 1023
_ANONYMOUS_ACTION_NAME = "Edited speech"
_PATH_PROPERTIES = {
    SETTINGS_KEY: [s.name for s in ClipOptions.get_specs() if s.kind is Path or s.or_file],
    BATCH_SETTINGS_KEY: ["source", "output"],
    QUIZ_SETTINGS_KEY: ["source", "output"],
}


@contextmanager
def hide_private_data(is_export: bool) -> Iterator[None]:
    """Change the open file for the duration of a save, so that it writes no private data.

    The user's own save keeps archived Actions that have manual edits, under an anonymous name.
    An export, which is a file that Articulens writes, keeps no unassigned Action.
    """
    delete_removed_datablocks()
    for datablock in (*bpy.data.scenes, *bpy.data.collections, *bpy.data.objects):
        if not datablock.library:
            remove_duplicated_properties(datablock, (ANIMATION_KEY, LESSON_KEY), _PATH_PROPERTIES)
    with ExitStack() as stack:
        for scene in bpy.data.scenes:
            _hide_panel_values(get_registered_property_storage(scene), is_export, stack)
        for action in list(bpy.data.actions):
            if action.use_fake_user and is_unassigned(action) and not action.library:
                _hide_action(action, is_export, stack)
        for sound in bpy.data.sounds:
            if ANIMATION_KEY in sound and sound.packed_file and not sound.library:
                clear_sound_directory(sound)
        if is_export:
            _hide_append_origins(stack)
        has_speech = any(KEYED_FPS_KEY in scene for scene in bpy.data.scenes)
        for screen in bpy.data.screens:
            # A temporary screen holds the file browser that an operator opened.
            if is_export or has_speech or screen.is_temporary:
                _hide_browser_directories(screen, stack)
        yield


def get_file_name(path: str) -> str:
    """Return `path` without its directories, whichever system's separators it has."""
    return PureWindowsPath(path.removeprefix("//")).name


def clear_sound_directory(sound: Any) -> None:
    """Reduce the path of a packed sound to a file name.

    The name has no "//" prefix, since saving or appending would expand that to directories.
    """
    file_name = get_file_name(sound.filepath)
    if sound.filepath != file_name:
        # Blender saves the whole fixed-size buffer, including what follows the terminator.
        sound.filepath = "_" * _MAX_PATH_BYTES
        sound.filepath = file_name


def _hide_panel_values(storage: Any, is_export: bool, stack: ExitStack) -> None:
    """Edit the raw values, which exist without the add-on and have no update callbacks."""

    def override(group_key: str, name: str, value: str) -> None:
        stack.callback(setitem, storage[group_key], name, storage[group_key][name])
        storage[group_key][name] = value

    for group_key, names in _PATH_PROPERTIES.items():
        for name in names:
            path = storage.get(group_key, {}).get(name)
            if path and get_file_name(path) != path.removeprefix("//"):
                # The lesson stores the file name of its second recording, and the two must match.
                override(group_key, name, get_file_name(path) if name == "compare" else "")
    if is_export:
        # The panel's texts may belong to another recording. Loading refills it from the lesson.
        for name, value in list(storage.get(SETTINGS_KEY, {}).items()):
            if isinstance(value, str):
                override(SETTINGS_KEY, name, "")


def _hide_action(action: Any, is_export: bool, stack: ExitStack) -> None:
    if is_export or (ARCHIVED_KEY in action and not has_manual_edits(action)):
        # Blender does not save a data-block that has no user.
        stack.callback(setattr, action, "use_fake_user", True)
        action.use_fake_user = False
    elif has_recording_name(action):
        stack.callback(setattr, action, "name", action.name)
        overwrite_name(action, _ANONYMOUS_ACTION_NAME)


def _hide_append_origins(stack: ExitStack) -> None:
    """Remove the directories from Blender's record of the file that a data-block came from."""
    for datablock in bpy.data.user_map():
        if (origin := datablock.library_weak_reference) and not datablock.library:
            path = origin.filepath
            stack.callback(setattr, origin, "filepath", path)
            origin.filepath = "_" * _MAX_PATH_BYTES
            origin.filepath = get_file_name(path)


def _hide_browser_directories(screen: Any, stack: ExitStack) -> None:
    spaces = (space for area in screen.areas for space in area.spaces)
    for params in (space.params for space in spaces if space.type == "FILE_BROWSER"):
        if params:
            stack.callback(setattr, params, "directory", params.directory)
            params.directory = b"_" * _MAX_PATH_BYTES
            params.directory = b"//"
