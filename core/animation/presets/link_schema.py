"""The schema of link files. This module imports msgspec, so shipped presets load without it."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from ...base.errors import InputError, require_version
from ...base.messages import Message
from ...base.schema import ValueSchema, create_choice_schema, validate_value
from ..link_sources import LINK_SOURCES
from ..links import KIND_LABELS, TRANSFORM_LABELS

FORMAT_VERSION = 1

_NON_EMPTY = msgspec.Meta(min_length=1)
_VERSION = ValueSchema(float, Message("a number"))
_LINK_LIST = ValueSchema(Annotated[list, _NON_EMPTY], Message("a list of links"))
_RANGE = ValueSchema(tuple[float, float], Message("a pair of numbers"))
_LINK = {
    "source": create_choice_schema(LINK_SOURCES),
    "target": ValueSchema(
        str | Annotated[list[str], _NON_EMPTY], Message("a string or a list of strings")
    ),
    "kind": create_choice_schema([str(kind) for kind in KIND_LABELS]),
    "source_range": _RANGE,
    "target_range": _RANGE,
    "transform": create_choice_schema(TRANSFORM_LABELS),
    "object": ValueSchema(str, Message("a string")),
}


def validate_link_tables(document: dict[str, Any], path: Path) -> list[dict[str, Any]]:
    """Return the validated `links` tables of the parsed file `path`, or raise `InputError`."""
    validate_value(document.get("version", 1), _VERSION, path, "version")
    require_version(path, document.get("version", 1), FORMAT_VERSION)
    tables = validate_value(document.get("links", []), _LINK_LIST, path, "links")
    for index, table in enumerate(tables):
        tables[index] = validate_value(table, _LINK, path, f"links[{index}]")
        if missing_keys := {"source", "target"} - table.keys():
            key = f"links[{index}].{min(missing_keys)}"
            raise InputError("{path} lacks the required key `{key}`.", path=path, key=key)
    return tables
