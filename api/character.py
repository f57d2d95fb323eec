"""`articulens.animate`: lip sync for a character in the open Blender scene."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..core.base.messages import Message
from ..core.base.options import CharacterOptions
from ..core.base.tasks import run_task
from ..core.batch.applicability import check_analysis_options
from .backends import require_blender
from .keywords import select_options

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..addon.character.actions import Action, Object
    from ..core.animation.links import Link
    from ..core.base.files import PathLike


def animate(
    character: Object,
    source: PathLike | None = None,
    links: Sequence[Link] = (),
    *,
    method: str | None = None,
    model: PathLike | None = None,
    language: str | None = None,
    text: str | None = None,
    text_file: PathLike | None = None,
    corpus: str | None = None,
    pace: float | None = None,
    tier: str | None = None,
    speaker: str | None = None,
    phone_set: str | None = None,
    preset: str | None = None,
    start_frame: int | None = None,
    nla: bool | None = None,
    tolerance: float | None = None,
) -> Action:
    """Keyframe the mouth of `character` in the current scene, and add the audio.

    Args:
        character: The armature, the parent of the meshes, or the only mesh.
        source: A recording, a track file, a TextGrid or an EMA recording. With None, `text` is
            synthesized by rule.
        links: The controls to drive. Without `links` or `preset`, the links made in the panel are
            used, or else the preset that matches the most shape keys.
        method: The estimator for a recording: "net", "gmm", "hmm" or "ann".
        model: A model file made by `articulens.train`.
        language: "en" or "zh".
        text: The words. The animation then shows them as they should be pronounced.
        text_file: A file with the words, in place of `text`.
        corpus: A preset or a TOML file that describes the coils of an EMA recording.
        pace: The speaking rate of `text` without a source, where 1 is normal.
        tier: The name of a TextGrid's tier of phones.
        speaker: The speaker to show, in a TextGrid that has several.
        phone_set: The notation of a TextGrid's phone labels, such as "arpabet".
        preset: "arkit", "vrm", "oculus", "rhubarb", or a TOML file of links.
        start_frame: The frame at which the clip starts. The default is the scene's first frame.
        nla: Whether to add the Action as an NLA strip instead of making it the active Action.
        tolerance: The error allowed in keyframe decimation, in percent of a link's range.
            The default is 5.

    Returns:
        The new Action. The character's earlier animation continues to play from the NLA.

    Raises:
        ArticulensError: bpy is not installed, `source` cannot be read, an option is invalid or
            does not apply, or a link has no control. The scene is then unchanged.

    >>> import bpy, contextlib, io
    >>> with contextlib.redirect_stdout(io.StringIO()):  # The importer prints its progress.
    ...     _ = bpy.ops.import_scene.gltf(filepath="examples/character.glb")
    >>> animate(bpy.data.objects["Head"], "examples/amiable.wav", nla=True).name
    'Head: amiable'
    """
    options = CharacterOptions.from_keywords(select_options(locals()))
    check_analysis_options([source], options)
    require_blender(Message("Animating a character"))
    from ..addon.character.actions import animate_in_current_scene

    return run_task(animate_in_current_scene(character, source, options, links))
