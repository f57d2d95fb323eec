"""One line of text as glyph outlines, shaped by HarfBuzz. Lengths are in ems unless stated."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby

from ..base.errors import warn_user
from .fonts.selection import Font, find_font, hb, load_bundled_font
from .overlays import OverlayInstance, OverlayShape
from .text_segmentation import get_bidi_levels, get_visual_order, split_clusters

_FONT_SCALE = 0.99
"""Makes Inter's capitals 0.72 em high."""
_MISSING_GLYPH_FONT = "NotoSans.ttf"
_KANA = re.compile("[\u3041-\u30fa\uff66-\uff9d]")
_UNDRAWN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\U0001f3fb-\U0001f3ff]")
"""Control characters, surrogates, and emoji skin tones, which an outline cannot show."""
_DEFAULT_IGNORABLE = re.compile(
    "[\xad\u034f\u061c\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e0fff]"
)
"""HarfBuzz draws nothing for these, so a font need not have them."""


@dataclass(frozen=True, slots=True)
class _Glyph:
    font: Font
    glyph_id: int
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class _ShapedLine:
    glyphs: tuple[_Glyph, ...]
    advance: float
    missing_characters: str


def measure_text(text: str, *, language: str | None = None, bidi_level: int | None = None) -> float:
    """Return the advance of `text` in ems. The keywords are those of `layout_text`."""
    return _shape_line(text, language, bidi_level).advance


def layout_text(
    text: str,
    role: str,
    x: float,
    y: float,
    size: float,
    start: float = -math.inf,
    end: float = math.inf,
    *,
    language: str | None = None,
    bidi_level: int | None = None,
) -> Iterator[OverlayInstance]:
    """Yield one instance for each visible glyph of a line with left edge `x` and baseline `y`.

    `size` is the length of an em; `start` and `end` are seconds. A part of a longer text takes that
    text's `language` (see `infer_font_language`) and its own `bidi_level` there; both default to
    what `text` implies. Warn of each character that no font has, which is drawn as a box.
    """
    line = _shape_line(text, language, bidi_level)
    for character in line.missing_characters:
        warn_user(
            "No font on this computer has an outline for {character} ({code_point}), so it is "
            "drawn as a box. Install a font that has it, such as a Noto font, or remove it.",
            character=character,
            code_point=f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip(),
        )
    for glyph in line.glyphs:
        if (shape := _get_glyph_shape(glyph.font, glyph.glyph_id)).loops:
            left, baseline = x + glyph.x * size, y + glyph.y * size
            yield OverlayInstance(shape, role, left, baseline, size, size, start, end)


def infer_font_language(text: str) -> str | None:
    """Return "ja" if `text` has kana, so that its Chinese characters take their Japanese forms."""
    return "ja" if _KANA.search(text) else None


@lru_cache(maxsize=1 << 13)
def _shape_line(text: str, language: str | None, bidi_level: int | None) -> _ShapedLine:
    text = _UNDRAWN.sub(lambda match: " " if match[0].isspace() else "", text)
    text = unicodedata.normalize("NFC", text)
    language = language or infer_font_language(text)
    levels = get_bidi_levels(text) if bidi_level is None else [bidi_level] * len(text)
    runs = list(_split_runs(text, levels, language))
    code_points = list(map(ord, text))
    glyphs, advance, missing = [], 0.0, {}
    for run_index in get_visual_order([level for level, *_ in runs]):
        level, font, start, length = runs[run_index]
        buffer = hb.Buffer()
        # Five characters on either side are the context that HarfBuzz uses for joining.
        context_start = max(start - 5, 0)
        context = code_points[context_start : start + length + 5]
        buffer.add_codepoints(context, start - context_start, length)
        buffer.cluster_level = hb.BufferClusterLevel.CHARACTERS
        buffer.direction = "rtl" if level % 2 else "ltr"
        # The default language is the system's, which would make the result depend on it.
        buffer.language = language or "und"
        buffer.guess_segment_properties()
        hb.shape(font, buffer)
        scale = _FONT_SCALE / font.face.upem
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
            if not info.codepoint:
                missing[chr(context[info.cluster])] = None
            x, y = advance + position.x_offset * scale, position.y_offset * scale
            glyphs.append(_Glyph(font, info.codepoint, x, y))
            advance += position.x_advance * scale
    return _ShapedLine(tuple(glyphs), advance, "".join(missing))


def _split_runs(
    text: str, levels: list[int], language: str | None
) -> Iterator[tuple[int, Font, int, int]]:
    """Yield (level, font, start index, length) for each run of one embedding level and font."""
    keys: list[tuple[int, Font]] = []
    for cluster in split_clusters(text):
        level = levels[len(keys)]
        visible = _DEFAULT_IGNORABLE.sub("", cluster).strip() or " "
        if font := find_font(visible, language):
            keys += [(level, font)] * len(cluster)
        else:
            fonts = (find_font(_DEFAULT_IGNORABLE.sub(" ", c), language) for c in cluster)
            keys += [(level, font or load_bundled_font(_MISSING_GLYPH_FONT)) for font in fonts]
    start = 0
    for (level, font), run in groupby(keys):
        yield level, font, start, (length := len(list(run)))
        start += length


@cache
def _get_glyph_shape(font: Font, glyph_id: int) -> OverlayShape:
    from .paths import OutlinePen

    pen = OutlinePen(_FONT_SCALE / font.face.upem)
    font.draw_glyph_with_pen(glyph_id, pen)
    return pen.create_shape()
