"""A task is a generator of short steps, so that Blender can run long work without threads.

Each step yields its progress and the generator returns the result. A script runs it to the end,
a modal operator advances it on a timer, and closing it cancels the work through `finally`.
"""

import signal
import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import ArticulensWarning
from .messages import Message

T = TypeVar("T")

STOP_SIGNALS = [
    number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
]
"""Ctrl-C, `kill` and a closed terminal. Windows lacks the last."""


@dataclass(frozen=True)
class Progress:
    """The name of a task's current stage, and the completed fraction of that stage."""

    stage: str
    fraction: float


Task = Generator[Progress, None, T]


def collect_warnings(task: Task[T], messages: list[Message]) -> Task[T]:
    """Run `task`, and append its `ArticulensWarning`s to `messages` instead of issuing them."""
    show_other = warnings.showwarning

    def show_warning(warning: Any, *details: Any, **keywords: Any) -> None:
        if not isinstance(warning, ArticulensWarning):
            show_other(warning, *details, **keywords)
        elif warning.message not in messages:
            messages.append(warning.message)

    with closing(task):
        while True:
            # The filters are global, so they apply for one step and never across a yield.
            with warnings.catch_warnings(action="always", category=ArticulensWarning):
                warnings.showwarning = show_warning
                try:
                    progress = next(task)
                except StopIteration as stop:
                    return stop.value
            yield progress


def run_task(task: Task[T], report: Callable[[Progress], None] = lambda _: None) -> T:
    """Run `task` to its end, pass each `Progress` to `report`, and return the result."""
    with closing(task):
        while True:
            try:
                report(next(task))
            except StopIteration as stop:
                return stop.value
