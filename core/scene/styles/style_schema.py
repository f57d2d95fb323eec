"""The schema of style files. This module imports msgspec, so presets load without it."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ...anatomy.parts import PARTS
from ...base.messages import Message
from ...base.names import fold_name
from ...base.options import MAX_LINE_WIDTH_MM
from ...base.schema import ValueSchema, create_choice_schema, create_range_schema, validate_value
from .style import PALETTE_NAMES

_HEX_COLOR_PATTERN = r"^\s*#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})\s*$"
_HexColor = Annotated[str, msgspec.Meta(pattern=_HEX_COLOR_PATTERN)]
_COLOR = ValueSchema(
    _HexColor | None,
    Message('a colour such as "#e07a7a", or null'),
)
_PART_STYLE = {
    "fill": _COLOR,
    "line": _COLOR,
    "width": create_range_schema(0, MAX_LINE_WIDTH_MM),
    "opacity": create_range_schema(0, 1),
    "visible": ValueSchema(bool, Message("true or false")),
}
_STYLE = {
    "articulens_style": ValueSchema(float, Message("a number")),
    "name": ValueSchema(str | int | float | None, Message("a string")),
    "based_on": ValueSchema(str, Message("a string")),
    **dict.fromkeys(PALETTE_NAMES, _COLOR),
    "all": _PART_STYLE,
    "roles": {part.role: _PART_STYLE for part in PARTS.values()},
    "parts": dict.fromkeys(PARTS, _PART_STYLE),
    "highlight": ValueSchema(str | list[str], Message("a string or a list of strings")),
}


def validate_style_document(
    document: Any, preset_names: Collection[str], path: Path
) -> dict[str, Any]:
    """Return the parsed style file `path`, validated and normalised, or raise `InputError`.

    In the result, `highlight` is a list, and `based_on`, if present, is one of `preset_names`.
    """
    document = validate_value(document, _STYLE, path, "")
    if isinstance(document.setdefault("highlight", []), str):
        document["highlight"] = [document["highlight"]]
    for part_name in document["highlight"]:
        validate_value(part_name, create_choice_schema(sorted(PARTS)), path, "highlight")
    if (base_name := document.get("based_on")) is not None:
        base_name = {fold_name(name): name for name in preset_names}.get(
            fold_name(base_name), base_name
        )
        schema = create_choice_schema(preset_names)
        document["based_on"] = validate_value(base_name, schema, path, "based_on")
    return document
