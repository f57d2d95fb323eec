"""`articulens train`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..core.base.options import AnalysisOptions
from .flags import add_option_flags
from .progress import run_with_progress


def add_corpus_parameters(*option_names: str) -> Callable[[Any], Any]:
    """Add the parameters that `train` and `evaluate` share, and the flags `option_names`."""
    decorators = [
        click.argument("directory", type=Path),
        add_option_flags(AnalysisOptions, only=["method", "corpus", *option_names]),
        click.option("--mixtures", type=int, help="For gmm; by default 8."),
        click.option("--trajectory", is_flag=True, help="The trajectory form of gmm."),
    ]

    def decorate(function: Any) -> Any:
        for add_parameter in reversed(decorators):
            function = add_parameter(function)
        return function

    return decorate


@click.command("train")
@add_corpus_parameters()
@click.option("-o", "--output", required=True, type=Path, metavar="MODEL.npz", help="The model.")
@click.option("--leave-out", multiple=True, metavar="SPEAKER", help="Keep a speaker for testing.")
@click.option("--sex", type=click.Choice(["F", "M"], False), help="Train on these speakers alone.")
def command(
    directory: Path,
    output: Path,
    method: str | None,
    corpus: str | None,
    mixtures: int | None,
    trajectory: bool,
    leave_out: tuple[str, ...],
    sex: str | None,
) -> None:
    """Fit a method to your own articulography.

    DIRECTORY holds EMA recordings with their audio. The model works with --model and in the
    panel. A directory of speech corpora rebuilds a shipped model.
    """
    from ..training.config import TrainingConfig
    from ..training.runner import train_model

    config = TrainingConfig.from_options(method, mixtures, trajectory)
    *notes, summary = run_with_progress(
        train_model(directory, output, config, corpus, leave_out, sex)
    )
    print_notes(notes)
    click.echo(summary)


def print_notes(notes: Sequence[str], max_count: int = 20) -> None:
    """Print at most `max_count` of a corpus's `notes` to standard error."""
    for note in notes[:max_count]:
        click.echo(note, err=True)
    if len(notes) > max_count:
        click.echo(f"And {len(notes) - max_count} more; evaluate -o saves them all.", err=True)
