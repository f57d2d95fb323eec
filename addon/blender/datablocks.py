"""Identification and deletion of data-blocks."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable

import bpy
from bpy.types import ID, Collection, Key, NodeTree, Object, Scene

_MAX_NAME_BYTES = 255
_SHARED_TYPES = (Scene, Collection, Object, NodeTree)


def get_datablock_uids() -> set[int]:
    """Return the session UID of every data-block in the open file."""
    return {datablock.session_uid for datablock in bpy.data.user_map()}


def delete_with_dependencies(is_selected: Callable[[ID], bool]) -> None:
    """Delete the selected data-blocks, and the data, materials and Actions that only they use."""
    # `ID.users` still counts the references of cleared modifiers, and the user map does not.
    user_map = bpy.data.user_map()
    if not (deleted := set(filter(is_selected, user_map))):
        return
    while orphans := {
        datablock
        for datablock, users in user_map.items()
        if datablock not in deleted
        and not (datablock.use_fake_user or isinstance(datablock, _SHARED_TYPES))
        and users & deleted
        and users - {datablock} <= deleted
    }:
        deleted |= orphans
    _delete(deleted)


def remove_scenes(
    scenes: Iterable[Scene], protected_uids: Container[int], owned_uids: Container[int] = ()
) -> None:
    """Delete `scenes` with the data-blocks that only they use, except `protected_uids`.

    The data-blocks in `owned_uids` count as used by `scenes`, even if they no longer are.
    """
    dependencies, user_map = defaultdict(set), bpy.data.user_map()
    for datablock, users in user_map.items():
        for user in users:
            dependencies[user].add(datablock)

    def find_reachable(frontier: set[ID]) -> set[ID]:
        reachable = set()
        while frontier:
            reachable |= frontier
            frontier = {used for user in frontier for used in dependencies[user]} - reachable
        return reachable

    removed: set[ID] = set(scenes)
    roots = removed | {datablock for datablock in user_map if datablock.session_uid in owned_uids}
    unused = find_reachable(roots) - find_reachable(set[ID](bpy.data.scenes) - removed) | removed
    _delete(datablock for datablock in unused if datablock.session_uid not in protected_uids)


def overwrite_name(datablock: ID, name: str) -> None:
    """Rename `datablock` so that no byte of its old name remains.

    Blender saves the whole fixed-size buffer, including what follows the terminator.
    """
    datablock.name = "_" * _MAX_NAME_BYTES
    datablock.name = name


def _delete(datablocks: Iterable[ID]) -> None:
    # Shape keys are deleted with their owners.
    bpy.data.batch_remove([datablock for datablock in datablocks if not isinstance(datablock, Key)])
