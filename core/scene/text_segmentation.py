"""Unicode rules for a line of text: clusters, line break positions and bidirectional order."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

_CLUSTER_EXTENDERS = "\u02de\u0e33\u200c\u200d\uff9e\uff9f"
"""Not marks, but shaped with the preceding letter: ˞, Thai SARA AM, joiners and kana voicing."""
_HANGUL_VOWEL_OR_FINAL = re.compile("[\u1160-\u11ff]")
_NO_BREAK_BEFORE = frozenset("ะาๅๆฯぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶーゝゞヽヾ々〜")
_NO_BREAK_AFTER = frozenset("เแโใไั")
_THAI_SILENCER = "\u0e4c"
_VIRAMA_COMBINING_CLASS = 9
_RIGHT_TO_LEFT_CLASSES = frozenset(("R", "AL", "AN", "RLE", "RLO", "RLI"))
_DEBUG_LEVEL = re.compile(r"^ +Level\(\s+(\d+)", re.MULTILINE)


def split_clusters(text: str) -> list[str]:
    """Split `text` into base characters, each with the marks and joiners that follow it."""
    starts = [index for index, c in enumerate(text) if not index or not _extends_cluster(c)]
    return [text[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=False)]


def split_at_line_breaks(text: str) -> list[str]:
    """Split `text`, which has no spaces, into the shortest parts that a line break may separate.

    Latin words, conjuncts, Thai vowels, small kana and punctuation stay with their neighbours.
    """
    parts: list[list[str]] = []
    for cluster in split_clusters(text):
        if not parts or can_break_between(parts[-1][-1], cluster):
            parts.append([])
        parts[-1].append(cluster)
    return ["".join(part) for part in parts]


def can_break_between(before: str, after: str) -> bool:
    """Return True if a line may end after the cluster `before` and start with `after`."""
    return not (
        (before + after).isascii()
        or unicodedata.category(before[0]) in ("Ps", "Pi")
        or unicodedata.category(after[0]) in ("Pe", "Pf", "Po")
        or unicodedata.combining(before[-1]) == _VIRAMA_COMBINING_CLASS
        or not _NO_BREAK_AFTER.isdisjoint(before)
        or after[0] in _NO_BREAK_BEFORE
        or _THAI_SILENCER in after
    )


def has_right_to_left(text: str) -> bool:
    """Return True if `text` has any character that makes its order differ from left to right."""
    classes = map(unicodedata.bidirectional, set(text))
    return not _RIGHT_TO_LEFT_CLASSES.isdisjoint(classes)


def get_bidi_levels(text: str) -> list[int]:
    """Return each character's embedding level (UAX #9). Odd levels run from right to left."""
    if not has_right_to_left(text):
        return [0] * len(text)
    from bidi import get_display

    # python-bidi offers the levels only in its debug output, one for each UTF-8 byte.
    data = text.encode(errors="replace")
    byte_levels = _DEBUG_LEVEL.findall(str(get_display(data.decode(), debug=True)))
    is_first_byte = (byte & 0xC0 != 0x80 for byte in data)
    return [int(level) for level, first in zip(byte_levels, is_first_byte, strict=True) if first]


def get_visual_order(levels: Sequence[int]) -> list[int]:
    """Return the indices of items with these embedding `levels`, from left to right (rule L2)."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        runs = groupby(order, lambda index, level=level: levels[index] >= level)
        order = [index for reverse, run in runs for index in list(run)[:: -1 if reverse else 1]]
    return order


def _extends_cluster(character: str) -> bool:
    return (
        unicodedata.category(character)[0] == "M"
        or character in _CLUSTER_EXTENDERS
        or bool(_HANGUL_VOWEL_OR_FINAL.match(character))
    )
