"""`articulens split`."""

from pathlib import Path

import click

from .progress import run_with_progress


@click.command("split")
@click.argument("memo", type=Path)
@click.option("-o", "--output", type=Path, metavar="DIRECTORY", help="By default beside MEMO.")
@click.option(
    "--words", default="", help="The words in order, separated by commas; or a .txt file."
)
def command(memo: Path, output: Path | None, words: str) -> None:
    """Cut a memo into words at its pauses.

    Writes a WAV for each word, and a spreadsheet of files and words that `render` takes.
    """
    from ..core.batch.splitting import split_memo

    click.echo(run_with_progress(split_memo(memo, output, words)))
