"""The `articulens` command. Each module here that defines `command` is a subcommand.

Those modules import NumPy and other libraries inside their functions, so that `--help` is fast.
"""

import pkgutil
import signal
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from ..core.base.errors import ArticulensError
from ..core.base.tasks import STOP_SIGNALS
from .diagnostics import VERBOSE_OPTION, print_warnings


class _LazyGroup(click.Group):
    """Imports a subcommand on first use, and prints its errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _list_module_names() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _list_module_names():
            return None
        command = getattr(import_module(f".{cmd_name}", __name__), "command", None)
        if command and VERBOSE_OPTION not in command.params:
            command.params.append(VERBOSE_OPTION)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with print_warnings():
                return super().invoke(ctx)
        except ArticulensError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            # Even `Path.is_dir` fails for a path that is forbidden or too long.
            if not error.filename:
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from error


def _list_module_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


@click.group(
    cls=_LazyGroup,
    params=[VERBOSE_OPTION],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="articulens")
def commands() -> None:
    """Show how speech is made: lips, jaw and tongue animated from any recording."""


def main() -> None:
    """Run the command with the arguments of this process."""
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows, a pipe's default encoding has no IPA.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    for number in STOP_SIGNALS:
        # Ctrl-C has a handler already, and a signal that `nohup` ignores stays ignored.
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _exit_on_signal)
    commands()


def _exit_on_signal(number: int, _: object) -> None:
    """Raise `SystemExit`, so that unwinding deletes the unfinished outputs."""
    signal.signal(number, lambda *_: None)  # A closed terminal sends its signal twice.
    sys.exit(128 + number)
