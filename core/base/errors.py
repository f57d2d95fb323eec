"""Errors and warnings for users. Each names the file or parameter, the cause and the remedy."""

import warnings
from typing import Any

from .messages import Message


class _MessageException(Exception):
    """An exception that is built from a literal template and its arguments, or a `Message`."""

    def __init__(self, template: str, /, **arguments: Any) -> None:
        is_message = isinstance(template, Message)
        self.message = template if is_message else Message(template, **arguments)
        super().__init__(self.message)


class ArticulensError(_MessageException):
    """Base class of the errors that the panel and the command show without a traceback."""


class InputError(ArticulensError):
    """A file, a text or an option is invalid."""


class OutputError(ArticulensError):
    """An output cannot be written."""


class MismatchError(InputError):
    """The given words differ from the words in the recording."""


class ArticulensWarning(_MessageException, UserWarning):
    """The result is usable, but the user should know how it was obtained."""


def warn_user(template: str, /, **arguments: Any) -> None:
    """Issue an `ArticulensWarning`. The command prints it, and the panel reports it."""
    warnings.warn(ArticulensWarning(template, **arguments), stacklevel=2)


def require_version(name: object, version: int, max_version: int) -> None:
    """Raise `InputError` if the stored file `name` has a format newer than `max_version`."""
    if version > max_version:
        raise InputError(
            "{name} has format {version}, and this Articulens reads formats up to {max_version}. "
            "Update Articulens to open it.",
            name=name,
            version=version,
            max_version=max_version,
        )
