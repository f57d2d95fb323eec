"""Style files: JSON that holds only the differences from the preset named by `based_on`."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ...anatomy.parts import PARTS
from ...base.color import Color, color_to_hex, hex_to_color, replace_opacity
from ...base.errors import InputError, require_version
from ...base.files import PathLike, read_text, translate_read_errors, write_atomically
from ...base.names import fold_name
from .style import PALETTE_NAMES, TRANSPARENT, PartStyle, Style

FORMAT_VERSION = 1
DEFAULT_STYLE = "textbook"

_PRESET_DIRECTORY = Path(__file__).with_name("presets")
_MAX_FILE_BYTES = 1 << 20


def load_style_presets() -> dict[str, Style]:
    """Return every preset by its name, with the default first."""
    return {name: _load_preset(name) for name in _list_preset_names()}


def load_style(name_or_path: PathLike) -> Style:
    """Load a preset by a name such as "High contrast", or a style file by its path."""
    for name in _list_preset_names():
        if fold_name(name) == fold_name(str(name_or_path)):
            return _load_preset(name)
    with translate_read_errors(name_or_path) as path:
        if not (path.suffix or path.exists()):
            raise InputError(
                "There is no style '{name}'. Choose from {choices}, or give a style file.",
                name=name_or_path,
                choices=", ".join(_list_preset_names()),
            )
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise InputError("{path} is larger than 1 MB, so it is not a style file.", path=path)
    from .style_schema import validate_style_document

    document = validate_style_document(_read_document(path), _list_preset_names(), path)
    return _apply_document(_load_preset(document.get("based_on", DEFAULT_STYLE)), document, path)


def save_style(style: Style, path: PathLike) -> None:
    """Write `style` to `path`, with only those part settings that differ from its preset."""
    preset_styles = _load_preset(style.preset).part_styles
    changes = {
        name: _to_entry(part_style).items() - _to_entry(preset_styles[name]).items()
        for name, part_style in style.part_styles.items()
    }
    document = {
        "articulens_style": FORMAT_VERSION,
        "name": style.name,
        "based_on": style.preset,
        **{name: color_to_hex(color) for name, color in style.palette.items()},
        "parts": {name: dict(sorted(items)) for name, items in changes.items() if items},
        "highlight": sorted(style.highlights),
    }
    with write_atomically(path) as temporary_path:
        text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
        temporary_path.write_text(text, "utf-8")


@cache
def _list_preset_names() -> list[str]:
    names = (path.stem for path in _PRESET_DIRECTORY.glob("*.json"))
    return sorted(names, key=lambda name: (name != DEFAULT_STYLE, name))


@cache
def _load_preset(name: str) -> Style:
    """Load a shipped preset without validation, which the tests do."""
    path = _PRESET_DIRECTORY / f"{name}.json"
    blank_style = Style("", name, {}, dict.fromkeys(PARTS, PartStyle()))
    return _apply_document(blank_style, json.loads(read_text(path)), path)


def _read_document(path: Path) -> dict[str, Any]:
    """Parse `path`, and check that it is a style file of a supported version."""
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            "{path} is not valid JSON (line {line}: {reason}). Correct it or save it again.",
            path=path,
            line=error.lineno,
            reason=error.msg,
        ) from error
    except (RecursionError, ValueError):  # Excessive nesting, or an integer with too many digits.
        document = None
    if not isinstance(document, dict) or type(document.get("articulens_style")) not in (int, float):
        raise InputError(
            '{path} is not an Articulens style, which contains "articulens_style": {version}. '
            "Choose a style file.",
            path=path,
            version=FORMAT_VERSION,
        )
    require_version(path, document["articulens_style"], FORMAT_VERSION)
    return document


def _apply_document(base: Style, document: Mapping[str, Any], path: Path) -> Style:
    """Return `base` with the settings of a valid `document`. More specific settings win."""
    roles, parts = document.get("roles", {}), document.get("parts", {})
    part_styles = dict(base.part_styles)
    for name, part in PARTS.items():
        for entry in filter(None, (document.get("all"), roles.get(part.role), parts.get(name))):
            part_styles[name] = _apply_entry(part_styles[name], entry)
    palette = {
        name: replace_opacity(_parse_color(document[name]), 1.0)
        for name in PALETTE_NAMES
        if name in document
    }
    return replace(
        base,
        name=str(document.get("name") or path.stem),
        palette={**base.palette, **palette},
        part_styles=part_styles,
        highlights=frozenset(document.get("highlight", [])),
    )


def _apply_entry(part_style: PartStyle, entry: Mapping[str, Any]) -> PartStyle:
    fill = _parse_color(entry["fill"]) if "fill" in entry else part_style.fill
    line = _parse_color(entry["line"]) if "line" in entry else part_style.line
    opacity = entry.get("opacity", 1)
    return PartStyle(
        fill=replace_opacity(fill, fill[3] * opacity),
        line=replace_opacity(line, line[3] * opacity),
        width=entry.get("width", part_style.width),
        visible=entry.get("visible", part_style.visible),
    )


def _to_entry(part_style: PartStyle) -> dict[str, Any]:
    return {
        "fill": color_to_hex(part_style.fill),
        "line": color_to_hex(part_style.line),
        "width": round(part_style.width, 3),
        "visible": part_style.visible,
    }


@lru_cache(maxsize=128)
def _parse_color(text: str | None) -> Color:
    """Parse `#rgb`, `#rrggbb` or `#rrggbbaa`, with an optional `#`. None is transparent."""
    if text is None:
        return TRANSPARENT
    digits = text.strip().removeprefix("#")
    if len(digits) == 3:
        digits = "".join(2 * digit for digit in digits)
    return hex_to_color(f"#{digits}")
