"""Frame sizes in pixels, and their names."""

import re

from .errors import InputError

SIZES = {
    "wide": (1280, 720),
    "square": (1080, 1080),
    "upright": (720, 1280),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "4k": (3840, 2160),
}
_MIN_SIDE_PIXELS, _MAX_SIDE_PIXELS = 4, 4096


def parse_size(text: str) -> tuple[int, int]:
    """Return the width and height in pixels of a name in `SIZES` or of `WIDTHxHEIGHT`."""
    name = text.strip().lower()
    if name in SIZES:
        return SIZES[name]
    if not (match := re.fullmatch(r"(\d{1,9})\s*[x×*]\s*(\d{1,9})", name)):
        raise InputError(
            "`size` must be WIDTHxHEIGHT, such as 1280x720, or one of {choices}, got {value!r}.",
            choices=", ".join(SIZES),
            value=text,
        )
    return validate_size(int(match[1]), int(match[2]))


def validate_size(width: int, height: int) -> tuple[int, int]:
    """Return `width` and `height` in pixels, or raise `InputError` if one is out of range."""
    if min(width, height) < _MIN_SIDE_PIXELS or max(width, height) > _MAX_SIDE_PIXELS:
        raise InputError(
            "Each side of `size` must be between {low} and {high} pixels, got {width}x{height}.",
            low=_MIN_SIDE_PIXELS,
            high=_MAX_SIDE_PIXELS,
            width=width,
            height=height,
        )
    return width, height
