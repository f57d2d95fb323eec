"""`articulens render`."""

from typing import Any

import click

from ..core.base.options import BatchOptions, ClipOptions
from ..core.base.output_formats import OUTPUT_FORMATS
from .flags import add_option_flags, add_source_and_output_parameters
from .progress import run_and_report


@click.command("render")
@add_source_and_output_parameters(OUTPUT_FORMATS)
@add_option_flags(ClipOptions)
@add_option_flags(BatchOptions)
def command(files: tuple[str, ...], output: str, format: str | None, **options: Any) -> None:
    """Make videos, stills or Blender scenes of speech.

    FILES are recordings, saved tracks, TextGrids, EMA recordings, edited .blend files, directories,
    or spreadsheets of files and words. With --text and no file, the words are shown silently.
    """
    from ..api.rendering import render_sources

    run_and_report(render_sources(files, output, format, options, in_empty_file=True))
