"""Font loading and fallback: the bundled fonts first, then the system's."""

import logging
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import uharfbuzz

from .catalog import FONT_CHARACTERS, FONT_DIRECTORY, JAPANESE_FONT

hb: Any = uharfbuzz  # The package has no type stubs.
Font = Any
"""A `uharfbuzz.Font`. Each font is loaded once, so it can be a cache key."""

_logger = logging.getLogger(__name__)


@cache
def load_bundled_font(file_name: str) -> Font:
    """Load one of `FONT_CHARACTERS`' files."""
    # Read, not memory-mapped: Windows cannot update an extension that has a mapped file.
    return hb.Font(hb.Face((FONT_DIRECTORY / file_name).read_bytes()))


@lru_cache(maxsize=1 << 14)
def find_font(characters: str, language: str | None = None) -> Font | None:
    """Return the first font that has all of `characters`, or None.

    `language` "ja" prefers the Japanese forms of Chinese characters.
    """
    for font in _iterate_candidate_fonts(characters[0], language):
        if all(font.get_nominal_glyph(ord(character)) for character in characters):
            return font
    return None


def _iterate_candidate_fonts(character: str, language: str | None) -> Iterator[Font]:
    preferred = [JAPANESE_FONT] if language == "ja" else []
    for file_name in (*preferred, *FONT_CHARACTERS):
        if re.match(f"[{FONT_CHARACTERS[file_name]}]", character):
            yield load_bundled_font(file_name)
    if font := _find_system_font(character):
        yield font


def _find_system_font(character: str) -> Font | None:
    """Return a system font that has an outline for `character`. Colour emoji have none."""
    import skia

    typeface = _get_font_manager().matchFamilyStyleCharacter(
        "", skia.FontStyle(), [], ord(character)
    )
    if typeface is None:
        return None
    font = _load_system_font(typeface.getFamilyName())
    glyph_id = font.get_nominal_glyph(ord(character))
    extents = glyph_id and font.get_glyph_extents(glyph_id)
    return font if extents and extents.width else None


@cache
def _get_font_manager() -> Any:
    import skia

    return skia.FontMgr()


@cache
def _load_system_font(family_name: str) -> Font:
    import skia

    _logger.info("Using the system font %s", family_name)
    typeface = _get_font_manager().matchFamilyStyle(family_name, skia.FontStyle())
    # Without the colour tables, a glyph's extents are those of its outline.
    tables = {
        name: typeface.getTableData(tag)
        for tag in (typeface.getTableTags() if typeface else ())
        if (name := tag.to_bytes(4).decode("latin-1")) not in ("CBDT", "COLR", "sbix", "SVG ")
    }
    return hb.Font(hb.Face.create_for_tables(lambda _, name, __: tables.get(name, b""), None))
