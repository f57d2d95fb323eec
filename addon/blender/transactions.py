"""Scene updates that either complete or leave the scene as it was.

A transaction restores changed data-blocks in place and deletes new ones. It cannot restore a
deleted one, so code inside a transaction deletes through `remove_datablocks` or `remove_objects`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
from bpy.types import ID, Collection, Key, Object, Scene

from .datablocks import delete_with_dependencies, get_datablock_uids
from .snapshots import Restore, snapshot_scene

REMOVED_NAME = "Articulens (removed)"
"""The name of what awaits deletion at commit, which frees the old name for a replacement."""


@dataclass
class _Transaction:
    old_uids: set[int]
    commit_callbacks: list[Callable[[], object]] = field(default_factory=list)
    rollback_callbacks: list[Callable[[], object]] = field(default_factory=list)


_transaction: _Transaction | None = None
_is_deletion_postponed = False


@contextmanager
def update_atomically(scene: Scene) -> Iterator[None]:
    """Restore `scene` and its rigs if the block raises. A nested block joins the outer one.

    The block must not yield: the user could edit, undo or save the half-updated scene.
    """
    global _transaction
    if _transaction:
        yield
        return
    restores = snapshot_scene(scene)
    transaction = _transaction = _Transaction(get_datablock_uids())
    try:
        yield
    except BaseException:
        _roll_back(transaction, restores)
        raise
    else:
        for callback in transaction.commit_callbacks:
            callback()
    finally:
        _transaction = None
        delete_removed_datablocks()


@contextmanager
def postpone_deletion() -> Iterator[None]:
    """Leave deletions to the next `delete_removed_datablocks`, for use in a depsgraph handler.

    Freeing a data-block there crashes any later handler that reads the depsgraph's updates.
    """
    global _is_deletion_postponed
    _is_deletion_postponed = True
    try:
        yield
    finally:
        _is_deletion_postponed = False


def delete_removed_datablocks() -> None:
    """Delete the data-blocks that `remove_datablocks` has marked, if that is safe now."""
    if not (_transaction or _is_deletion_postponed):
        delete_with_dependencies(lambda datablock: datablock.name.startswith(REMOVED_NAME))


def is_in_transaction() -> bool:
    """Return True while an update or its rollback is in progress."""
    return _transaction is not None


def needs_rollback(datablock: ID) -> bool:
    """Return True if a transaction is active and `datablock` existed before it began."""
    return _transaction is not None and datablock.session_uid in _transaction.old_uids


def call_on_rollback(callback: Callable[[], object]) -> None:
    """Call `callback` if the active transaction fails. Callbacks run in reverse order."""
    if _transaction:
        _transaction.rollback_callbacks.append(callback)


def call_on_commit(callback: Callable[[], object]) -> None:
    """Call `callback` when the active transaction completes, or now if there is none."""
    if _transaction:
        _transaction.commit_callbacks.append(callback)
    else:
        callback()


def remove_datablocks(datablocks: Iterable[ID]) -> None:
    """Delete `datablocks` at commit, with the data, materials and Actions that only they use."""
    if datablocks := list(datablocks):
        for datablock in datablocks:
            datablock.name, datablock.use_fake_user = REMOVED_NAME, False
        delete_removed_datablocks()


def remove_objects(objects: Iterable[Object], collections: Iterable[Collection] = ()) -> None:
    """Unlink and unparent `objects` and `collections` now, and delete them at commit."""
    objects, collections = set(objects), set(collections)
    for parent in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        for obj in objects.intersection(parent.objects):
            parent.objects.unlink(obj)
        for collection in collections.intersection(parent.children):
            parent.children.unlink(collection)
    for obj in objects:
        obj.parent = None
    remove_datablocks([*objects, *collections])


def _roll_back(transaction: _Transaction, restores: list[Restore]) -> None:
    for callback in reversed(transaction.rollback_callbacks):
        callback()
    new = [
        datablock
        for datablock in bpy.data.user_map()
        if datablock.session_uid not in transaction.old_uids
    ]
    # Renaming the new data-blocks first frees the names that the old ones get back.
    remove_datablocks(datablock for datablock in new if not isinstance(datablock, Key))
    remove_objects(datablock for datablock in new if isinstance(datablock, Object))
    # Restoring one property can change another, such as a parent and its inverse matrix.
    for restore in (*restores, *restores):
        restore()
