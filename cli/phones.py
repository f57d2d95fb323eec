"""`articulens phones`."""

from pathlib import Path
from typing import Any

import click

from ..core.base.options import AnalysisOptions, LessonOptions
from .flags import add_option_flags
from .progress import run_with_progress


@click.command("phones")
@click.argument("file", type=Path)
@click.option("-o", "--output", type=Path, metavar="FILE", help="Save as a TextGrid, JSON or CSV.")
@add_option_flags(AnalysisOptions, "pace")
@add_option_flags(LessonOptions, only=["correct"])
def command(file: Path, output: Path | None, **options: Any) -> None:
    """List a recording's phones, with ? after the uncertain ones, and correct them."""
    from ..api.analysis import transcribe_phones
    from ..core.phonetics.corrections import describe_phone, get_confidence_suffix

    track = run_with_progress(transcribe_phones(file, output, options))
    for number, phone in enumerate(track.phones, 1):
        name = describe_phone(phone.text, track.language) + get_confidence_suffix(phone)
        click.echo(f"{number:4} {phone.start:7.2f} {phone.end:7.2f}  {name}")
