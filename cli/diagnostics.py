"""Warnings and the `--verbose` log on standard error."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..core.base.errors import ArticulensWarning

_LOG_FORMAT = "%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s"

_package_logger = logging.getLogger(__name__.partition(".cli.")[0])


@contextmanager
def print_warnings() -> Iterator[None]:
    """Print each distinct `ArticulensWarning` that the block issues as one line."""
    show_other_warning, printed = warnings.showwarning, set[str]()

    def show_warning(warning: Any, *details: Any, **keywords: Any) -> None:
        if not isinstance(warning, ArticulensWarning):
            show_other_warning(warning, *details, **keywords)
        elif warning.message not in printed:
            printed.add(warning.message)
            click.echo(f"Warning: {warning.message}", err=True)

    with warnings.catch_warnings(action="always", category=ArticulensWarning):
        warnings.showwarning = show_warning
        yield


def _enable_logging(context: click.Context, _: click.Parameter, is_verbose: bool) -> None:
    """Send the package's log to standard error until the command ends."""
    if not is_verbose or _package_logger.handlers:
        return
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(_LOG_FORMAT))
    context.call_on_close(lambda: _package_logger.removeHandler(handler))
    context.call_on_close(lambda: _package_logger.setLevel(logging.NOTSET))
    _package_logger.addHandler(handler)
    _package_logger.setLevel(logging.DEBUG)


VERBOSE_OPTION = click.Option(
    ["-v", "--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_enable_logging,
    help="Log each step, and the tracebacks of failed jobs, to standard error.",
)
