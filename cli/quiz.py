"""`articulens quiz`."""

from pathlib import Path
from typing import Any

import click

from ..core.base.options import QUIZ_OPTION_NAMES, ClipOptions
from .flags import add_option_flags
from .progress import run_with_progress


@click.command("quiz")
@click.argument("sources", nargs=-1)
@click.option(
    "-o", "--output", required=True, type=Path, metavar="DIRECTORY", help="Gets index.html."
)
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="A,B,...",
    help="Labels to tell apart; by default ai,ia,ao,ua and ei,ie,ou,uo, as in the first paper.",
)
@add_option_flags(ClipOptions, only=QUIZ_OPTION_NAMES)
def command(
    sources: tuple[str, ...], output: Path, groups: tuple[str, ...], **options: Any
) -> None:
    """Make an identification test: silent clips in an offline web page.

    Each of SOURCES is a directory of one speaker's recordings, or a recording, named after its
    label. With none, the labels are synthesized by rule.
    """
    from ..api.quiz_clips import write_quiz
    from ..core.web.quiz_rounds import assign_speaker_aliases, plan_rounds

    rounds = plan_rounds(sources, groups)
    page = run_with_progress(write_quiz(rounds, output, ClipOptions.from_keywords(options)))
    label_groups = dict.fromkeys(", ".join(quiz_round.sources) for quiz_round in rounds)
    click.echo(f"Wrote {page}, which tests {'; '.join(label_groups)}.")
    if len(aliases := assign_speaker_aliases(rounds)) > 1:
        click.echo(
            f"Speakers: {', '.join(f'{alias} = {name}' for name, alias in aliases.items())}."
        )
