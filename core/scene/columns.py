"""The heading and the caption of each clip in a frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..base.box import Box
from ..base.choices import Notation
from ..base.options import ClipOptions
from ..timeline.lessons import RetimedClip
from ..timeline.time_map import TimeMap
from ..timeline.transcript import align_caption
from .captions import Typesetter
from .overlays import OverlayInstance


class CaptionBlock(Protocol):
    """Text under a head. Its width and height are in ems."""

    @property
    def width(self) -> float:
        """The width of the widest line."""
        ...

    @property
    def height(self) -> float:
        """The height of all rows."""
        ...

    def fit_font_size(self, width: float, /) -> float:
        """Return the font size at which the text fits `width`, both in frame units."""
        ...

    def layout_overlays(self, box: Box, time_map: TimeMap, /) -> Iterator[OverlayInstance]:
        """Place the text in `box`, timed by `time_map`."""
        ...


@dataclass(frozen=True)
class Column:
    """One clip, with the text above and below its head."""

    clip: RetimedClip
    heading: str | None
    caption: CaptionBlock | None


def build_columns(clips: Sequence[RetimedClip], options: ClipOptions) -> list[Column]:
    """Return a column for each of one or two `clips`. A single clip has no heading."""
    shows_phones = options.sounds in (Notation.IPA, Notation.PINYIN)
    reference_text = options.compare_text if options.caption or shows_phones else None
    texts = options.caption, options.compare_caption or reference_text or options.caption
    headings = _select_headings(clips, options) if len(clips) > 1 else [None]
    columns = []
    for clip, heading, text in zip(clips, headings, texts, strict=False):
        words, text = [], (text or "").strip()
        if text or shows_phones:
            words = align_caption(
                clip.source.track, text, options.sounds, options.language, time_map=clip.time_map
            )
        caption = Typesetter(words, options.sounds != Notation.NONE) if words else None
        columns.append(Column(clip, heading, caption))
    return columns


def _select_headings(clips: Sequence[RetimedClip], options: ClipOptions) -> list[str]:
    first, second = (clip.source.name for clip in clips)
    if first == second and options.compare:
        first, second = f"{first} (1)", f"{second} (2)"
    elif first == second and options.compare_text:
        first, second = "As spoken", "As it should be"
    elif first == second:
        first, second = "Measured", "Estimated"
    return [options.label or first, options.compare_label or second]
