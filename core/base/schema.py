"""Validation of parsed JSON and TOML tables, with messages that name the key and the value."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from .errors import InputError
from .messages import Message

_MAX_VALUE_CHARACTERS = 40


@dataclass(frozen=True)
class ValueSchema:
    """A type that msgspec can validate, and its description for an error message."""

    annotation: Any
    description: Message


TableSchema = Mapping[str, "ValueSchema | TableSchema"]
"""The permitted keys of a table, each with the schema of its value."""


def create_choice_schema(choices: Collection[str]) -> ValueSchema:
    """Return the schema of a string that is one of `choices`."""
    literal: Any = Literal
    description = Message("one of {choices}", choices=", ".join(choices))
    return ValueSchema(literal[tuple(map(str, choices))], description)


def create_range_schema(minimum: float, maximum: float) -> ValueSchema:
    """Return the schema of a number from `minimum` to `maximum`, inclusive."""
    return ValueSchema(
        Annotated[float, msgspec.Meta(ge=minimum, le=maximum)],
        Message("a number from {minimum:g} to {maximum:g}", minimum=minimum, maximum=maximum),
    )


def validate_value(value: Any, schema: ValueSchema | TableSchema, path: object, key: str) -> Any:
    """Return `value` converted to `schema`, or raise `InputError`.

    `path` is the file, and `key` the dotted position of `value` in it ("" for the whole file).
    msgspec's own messages omit the value and the choices, so each value is converted separately.
    """
    if isinstance(schema, ValueSchema):
        try:
            return msgspec.convert(value, schema.annotation)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(
                "{path}: `{key}` must be {expected}, got {value}.",
                path=path,
                key=key,
                expected=schema.description,
                value=json.dumps(value, ensure_ascii=False, default=str)[:_MAX_VALUE_CHARACTERS],
            ) from error
    table = validate_value(value, ValueSchema(dict, Message("a table in braces")), path, key)
    prefix = key and f"{key}."
    if unknown_keys := table.keys() - schema.keys():
        raise InputError(
            "{path} has the unknown key `{key}`. Use one of {choices}.",
            path=path,
            key=prefix + min(unknown_keys),
            choices=", ".join(sorted(schema)),
        )
    return {name: validate_value(table[name], schema[name], path, prefix + name) for name in table}
