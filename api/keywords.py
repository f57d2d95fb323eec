"""Connects the typed keyword parameters of the public functions to the declared options.

Each function lists its options as keyword-only parameters whose default, None, means not given.
A test compares them with the flags of the command of the same name.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ..core.base.options import BatchOptions, CharacterOptions, ClipOptions, OptionSpec

Function = TypeVar("Function", bound=Callable[..., Any])

_SPECS = {
    spec.name: spec
    for group in (CharacterOptions, ClipOptions, BatchOptions)
    for spec in group.get_specs()
}
_DOCSTRING_WIDTH = 92


def select_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that were given among `arguments`, a function's `locals()` on entry."""
    return {
        name: value for name, value in arguments.items() if name in _SPECS and value is not None
    }


def document_options(function: Function) -> Function:
    """Insert a description of each option that `function` takes before `Returns:` in its docs."""
    names = [name for name in inspect.signature(function).parameters if name in _SPECS]
    section = "\n".join(["Keyword Args:", *(_describe_option(_SPECS[name]) for name in names)])
    docstring = inspect.getdoc(function) or ""
    function.__doc__ = docstring.replace("Returns:", f"{section}\n\nReturns:", 1)
    return function


def _describe_option(spec: OptionSpec) -> str:
    text = f"{spec.name}: {spec.help}."
    if spec.choices:
        text += f" One of {', '.join(spec.choices)}."
    elif spec.kind in (int, float):
        text += " From {} to {}.".format(*spec.limits)
    if spec.default:
        text += f" The default is {spec.default}."
    return textwrap.fill(text, _DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
