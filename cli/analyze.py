"""`articulens analyze`."""

from typing import Any

import click

from ..core.base.options import AnalysisOptions, BatchOptions, LessonOptions, split_options
from ..core.formats.track_files import TRACK_FORMATS
from .flags import add_option_flags, add_source_and_output_parameters
from .progress import run_and_report


@click.command("analyze")
@add_source_and_output_parameters(TRACK_FORMATS)
@add_option_flags(AnalysisOptions)
@add_option_flags(LessonOptions, only=["correct"])
@click.option("--fps", type=float, help="The frame rate of a DAT file; by default 24.")
@add_option_flags(BatchOptions)
def command(files: tuple[str, ...], output: str, format: str | None, **options: Any) -> None:
    """Estimate the movement in recordings, and save it as tracks.

    FILES are recordings, directories of them, or spreadsheets that list them. Tracks, TextGrids and
    EMA recordings are converted. With --text and no file, the words are synthesized by rule.
    """
    from ..core.batch.tracks import export_tracks

    run_and_report(export_tracks(files, output, format, *split_options(options)))
