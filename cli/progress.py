"""Runs a command's task, with a progress bar if it takes long."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeVar

import click

from ..core.base.tasks import Progress, Task, run_task

if TYPE_CHECKING:
    from ..core.batch.runner import Report

T = TypeVar("T")

_SECONDS_BEFORE_BAR, _SECONDS_BETWEEN_BARS = 0.5, 0.2


def run_with_progress(task: Task[T]) -> T:
    """Run `task` to its end, with a progress bar if standard error is a terminal."""
    next_update_time = time.monotonic() + _SECONDS_BEFORE_BAR
    update_bar = None
    with ExitStack() as stack:

        def report_progress(progress: Progress) -> None:
            nonlocal update_bar, next_update_time
            if time.monotonic() > next_update_time and sys.stderr.isatty():
                update_bar = update_bar or _open_bar(stack)
                update_bar(progress)
                next_update_time = time.monotonic() + _SECONDS_BETWEEN_BARS

        return run_task(task, report_progress)


def run_and_report(task: "Task[Report]") -> None:
    """Run a plan, print its failures and summary, and exit with code 1 if a job failed."""
    report = run_with_progress(task)
    for failure in report.failures:
        click.echo(f"Error: {failure}", err=True)
    if report.kept or len(report.made) + len(report.failures) > 1:
        click.echo(report.summary())
    if report.failures:
        sys.exit(1)


def _open_bar(stack: ExitStack) -> Callable[[Progress], None]:
    from rich import progress as rich
    from rich.console import Console

    bar = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # Its thread could crash Blender 4.5 as an engine starts a frame.
    )
    task_id = stack.enter_context(bar).add_task("", total=1)
    return lambda progress: bar.update(
        task_id, description=progress.stage, completed=progress.fraction, refresh=True
    )
