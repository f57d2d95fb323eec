"""Saving a scene as a .blend file, and opening the scene of one."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
from bpy.types import Scene

from ...core.base.errors import InputError, OutputError
from ...core.base.files import check_output_not_input, translate_read_errors, write_atomically
from ...core.base.tasks import Progress, Task
from ..blender.datablocks import get_datablock_uids, remove_scenes
from ..blender.privacy import hide_private_data
from ..blender.scenes import open_scene_copy
from ..rig import Rig, check_rigs, find_rigs
from .animation import get_source_path, is_source_file, upgrade_animation
from .storage import upgrade_lesson
from .viewport import show_in_viewport


def save_scene(scene: Scene, path: Path, _options: object = None) -> Task[None]:
    """Write `scene` to `path`, without the other open scenes and without private data."""
    yield Progress("Writing", 1)
    upgrade_scenes([scene])
    # Blender prints the name that it saves under, and gives no cause for a read-only directory.
    with write_atomically(path) as temporary_path, TemporaryDirectory() as directory:
        saved_path = str(Path(directory, path.name))
        try:
            with hide_private_data(is_export=True):
                _write_blend(scene, saved_path)
        except RuntimeError as error:
            raise OutputError(
                "Blender cannot write {path}: {reason}", path=path, reason=str(error).strip()
            ) from error
        shutil.move(saved_path, temporary_path, shutil.copyfile)


def upgrade_scenes(scenes: Iterable[Scene]) -> None:
    """Convert the lessons of `scenes` to the current format, which holds no private data."""
    for scene in scenes:
        for rig in (rig for rig in find_rigs(scene) if not rig.controller.library):
            upgrade_animation(scene, rig)
            upgrade_lesson(rig)


def check_output_not_source(rigs: Sequence[Rig], path: Path) -> None:
    """Raise `OutputError` if `path` is the source file of one of `rigs`, even after reopening."""
    sources = [path if is_source_file(rig, path) else get_source_path(rig) for rig in rigs]
    check_output_not_input(path, filter(None, sources))


@contextmanager
def open_blend_scene(path: Path, name: str | None = None) -> Iterator[Scene]:
    """Yield a temporary copy of the scene `name` in `path`, and run none of its scripts."""
    if bpy.data.filepath and Path(bpy.data.filepath).resolve() == path.resolve():
        # Blender cannot append from the file that it has open.
        with open_scene_copy(_select_scene(path, dict(bpy.data.scenes.items()), name)) as scene:
            yield scene
        return
    old_uids = get_datablock_uids()
    with _disable_scripts():
        scenes = _append_scenes(path)
        appended_uids = get_datablock_uids() - old_uids
        try:
            for scene in scenes.values():
                # Freestyle runs its style modules even if scripts are disabled.
                if any(layer.freestyle_settings.mode == "SCRIPT" for layer in scene.view_layers):
                    scene.render.use_freestyle = False
            check_rigs(scene := _select_scene(path, scenes, name))
            yield scene
        finally:
            remove_scenes(scenes.values(), old_uids, appended_uids)


def _write_blend(scene: Scene, path: str) -> None:
    if len(bpy.data.scenes) > 1:
        bpy.data.libraries.write(path, {scene}, path_remap="ABSOLUTE", compress=True)
        return
    for rig in find_rigs(scene)[:1]:
        show_in_viewport(scene, rig, bpy.data.screens)
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True, compress=True, relative_remap=False)


def _append_scenes(path: Path) -> dict[str, Scene]:
    with translate_read_errors(path), path.open("rb"):
        try:
            library: Any = bpy.data.libraries.load(str(path.absolute()))
            with library as (source, target):
                names = list(source.scenes)
                target.scenes = list(names)
        except (OSError, RuntimeError) as error:
            raise InputError(
                "{path} is damaged, or is from a newer Blender than {version}. Save it again, or "
                "render it in Blender.",
                path=path,
                version=bpy.app.version_string,
            ) from error
    return {name: scene for name, scene in zip(names, target.scenes, strict=True) if scene}


def _select_scene(path: Path, scenes: dict[str, Scene], name: str | None) -> Scene:
    names_with_rigs = [key for key, scene in scenes.items() if find_rigs(scene)]
    candidates = [name] if name else names_with_rigs or list(scenes)
    if len(candidates) != 1 or candidates[0] not in scenes:
        raise InputError(
            "{path} has the scenes {names}, so name one with --scene.",
            path=path,
            names=", ".join(scenes),
        )
    return scenes[candidates[0]]


@contextmanager
def _disable_scripts() -> Iterator[None]:
    preferences = bpy.context.preferences.filepaths
    was_enabled, preferences.use_scripts_auto_execute = preferences.use_scripts_auto_execute, False
    try:
        yield
    finally:
        preferences.use_scripts_auto_execute = was_enabled
