"""`articulens evaluate`."""

from pathlib import Path
from typing import Any

import click

from .progress import run_with_progress
from .train import add_corpus_parameters, print_notes


@click.command("evaluate")
@add_corpus_parameters("model")
@click.option("--hold-out", is_flag=True, help="Train without each speaker, and test on that one.")
@click.option(
    "--protocol",
    is_flag=True,
    help="Repeat a paper's study and draw its figures: the first's on EMA, the second's on speech.",
)
@click.option(
    "--limit", type=click.IntRange(1), metavar="COUNT", help="Use only about this many recordings."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@click.option(
    "-o",
    "--output",
    type=Path,
    metavar="OUT",
    help="A JSON file, or a directory for it and the figures; with --protocol, by default results.",
)
def command(directory: Path, output: Path | None, as_json: bool, **options: Any) -> None:
    """Score a method or a model.

    DIRECTORY holds EMA recordings with their audio, which gives r and RMSE for each channel
    and speaker. A directory of speech corpora gives the figures of the model card.
    """
    from ..training.evaluation.runner import EvaluationOptions, run_evaluation

    report = run_with_progress(run_evaluation(directory, EvaluationOptions(**options), output))
    print_notes(report.notes)
    click.echo(report.to_json() if as_json else report.to_markdown())
