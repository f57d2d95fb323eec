"""`articulens animate`."""

from pathlib import Path
from typing import Any

import click

from ..core.base.messages import Message
from ..core.base.options import CharacterOptions
from .flags import add_option_flags
from .progress import run_with_progress


@click.command("animate")
@click.argument("scene", type=Path)
@click.argument("source", type=Path, required=False)
@click.option("-o", "--output", type=Path, required=True, metavar="OUT", help="A .blend or .glb.")
@click.option("--character", metavar="NAME", help="The object, where the scene has several.")
@add_option_flags(CharacterOptions)
def command(
    scene: Path, source: Path | None, output: Path, character: str | None, **keywords: Any
) -> None:
    """Lip-sync your own character.

    SCENE is a .blend or glTF file. SOURCE is a recording, a saved track or a TextGrid; with
    --text and no SOURCE, the words are synthesized by rule.
    """
    from ..api.backends import require_blender
    from ..core.batch.applicability import check_analysis_options

    options = CharacterOptions.from_keywords(keywords)
    check_analysis_options([source], options)
    require_blender(Message("Animating a character"))
    from ..addon.character.files import animate_character_file

    run_with_progress(animate_character_file(scene, character, source, output, options))
