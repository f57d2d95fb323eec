"""Click parameters that several commands share."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..core.base.options import Options, OptionSpec

Decorator = Callable[[Any], Any]


def add_option_flags(
    group: type[Options], *without: str, only: Collection[str] | None = None
) -> Decorator:
    """Add a flag for each option of `group`. A flag that was not typed is passed as None."""

    def decorate(function: Any) -> Any:
        for spec in reversed(group.get_specs()):
            if spec.name not in without and (only is None or spec.name in only):
                function = _create_flag(spec)(function)
        return function

    return decorate


def add_source_and_output_parameters(formats: Iterable[str]) -> Decorator:
    """Add the parameters `FILES... -o OUT [--format NAME]`."""
    add_files = click.argument("files", nargs=-1)
    add_output = click.option(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="A file. With several inputs, or without a suffix, a directory.",
    )
    add_format = click.option(
        "--format",
        type=click.Choice(list(formats), case_sensitive=False),
        help="By default the one that OUT's suffix implies, or else the first.",
    )
    return lambda function: add_files(add_output(add_format(function)))


def _create_flag(spec: OptionSpec) -> Decorator:
    flag, help = f"--{spec.name.replace('_', '-')}", f"{spec.help}."
    if spec.kind is bool:
        return click.option(flag, is_flag=True, help=help, callback=_drop_default)
    kind: Any = click.Choice(list(map(str, spec.choices)), False) if spec.choices else spec.kind
    return click.option(
        flag,
        type=kind,
        default=str(spec.default) if spec.choices and spec.default else spec.default,
        show_default=bool(spec.default),
        metavar="FILE" if spec.kind is Path else None,
        help=help,
        callback=_drop_default,
    )


def _drop_default(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    source = context.get_parameter_source(parameter.name or "")
    return None if source is ParameterSource.DEFAULT else value
