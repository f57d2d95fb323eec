"""Animation of a character in a .blend or glTF file, for `articulens animate`."""

import re
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.animation.presets import find_best_preset
from ...core.base.errors import InputError, OutputError
from ...core.base.files import (
    PathLike,
    check_output_not_input,
    translate_read_errors,
    write_atomically,
)
from ...core.base.options import CharacterOptions
from ...core.base.tasks import Progress, Task
from ..blender.frame_rates import set_frame_rate
from ..blender.privacy import get_file_name, hide_private_data
from .actions import animate_character
from .controls import list_shape_key_names
from .stored_links import read_stored_links

_GLTF_FPS = 30
_MAX_PATH_BYTES = 1023


def animate_character_file(
    path: Path,
    character_name: str | None,
    source: PathLike | None,
    output: Path,
    options: CharacterOptions,
) -> Task[None]:
    """Animate the character in `path` from `source`, and write the scene to `output`.

    This replaces the file that Blender has open, so it is only for a process of its own.
    """
    if output.suffix.lower() not in (".blend", ".glb"):
        raise OutputError(
            "{path} cannot hold a character, so end its name with .blend or .glb.", path=output
        )
    check_output_not_input(output, filter(None, [path, source, *options.get_file_paths().values()]))
    if output.suffix.lower() == ".glb" and options.start_frame is None:
        # Time 0 of a glTF animation is frame 0, and a player starts the audio there.
        options = replace(options, start_frame=0)
    with redirect_stdout(StringIO()):  # The glTF add-on prints its progress.
        scene = _open_scene(path)
    yield from animate_character(scene, _find_character(scene, character_name), source, options)
    yield Progress("Writing", 1)
    with redirect_stdout(StringIO()):
        _save_file(output, is_imported=path.suffix.lower() != ".blend")


def _open_scene(path: Path) -> Scene:
    """Open a .blend file, or import a glTF file into an empty one."""
    with translate_read_errors(path):
        path.open("rb").close()
    try:
        if path.suffix.lower() == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), use_scripts=False)
        else:
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            set_frame_rate(bpy.context.scene, _GLTF_FPS)
            bpy.ops.import_scene.gltf(filepath=str(path.absolute()))
            _clear_image_directories()
    except RuntimeError as error:
        if match := re.search(r"Extension (\w+) is not available", str(error)):
            raise InputError(
                "{path} needs the glTF extension {extension}, which this Blender cannot import. "
                "Export the character again without that extension or compression.",
                path=path,
                extension=match[1],
            ) from error
        raise InputError(
            "{path} cannot be opened. Give a .blend or a .glb file.", path=path
        ) from error
    scene: Any = bpy.context.scene
    return scene


def _clear_image_directories() -> None:
    """Reduce the paths of the textures that the glTF importer has packed to their file names."""
    for image in bpy.data.images:
        if image.packed_file:
            # Blender saves the whole fixed-size buffer, including what follows the terminator.
            for filepath in ("_" * _MAX_PATH_BYTES, get_file_name(image.filepath_raw)):
                image.filepath_raw = image.packed_files[0].filepath = filepath


def _find_character(scene: Scene, name: str | None) -> Object:
    """Return the object `name`, or the only one with links or with shape keys of a preset."""
    if name:
        if name not in scene.objects:
            raise InputError(
                "The scene has no object {name}. Check the name given with --character.", name=name
            )
        return scene.objects[name]
    candidates = [obj for obj in scene.objects if read_stored_links(obj)] or [
        obj
        for obj in scene.objects
        if not obj.parent and (meshes := list_shape_key_names(obj)) and find_best_preset(*meshes)
    ]
    if not candidates:
        raise InputError(
            "The scene has no character with the shape keys of a preset, so name one with "
            "--character."
        )
    if len(candidates) > 1:
        raise InputError(
            "The scene has the characters {names}, so name one with --character.",
            names=", ".join(obj.name for obj in candidates),
        )
    return candidates[0]


def _save_file(path: Path, is_imported: bool) -> None:
    with write_atomically(path.absolute()) as temporary_path:
        try:
            if path.suffix.lower() == ".blend":
                # The animator's own .blend keeps its unassigned Actions and its editors' state.
                with hide_private_data(is_export=is_imported):
                    bpy.ops.wm.save_as_mainfile(filepath=str(temporary_path), copy=True)
            else:
                bpy.ops.export_scene.gltf(filepath=str(temporary_path))
        except RuntimeError as error:
            raise OutputError(
                "Blender cannot write {path}: {reason}", path=path, reason=str(error).strip()
            ) from error
