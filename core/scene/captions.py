"""Caption layout: one line at a time, each word above its transcription. Lengths are in ems."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from ..base.box import Box
from ..base.timing import frames_to_seconds
from ..base.track import Label
from ..timeline.time_map import TimeMap
from ..timeline.transcript import CaptionWord
from .overlays import OverlayInstance, create_rectangle
from .text import infer_font_language, layout_text, measure_text
from .text_segmentation import get_bidi_levels, get_visual_order, split_at_line_breaks

Interval = tuple[float, float]
"""Start and end, in seconds."""

SINGLE_LINE_FONT_SIZE, MULTILINE_FONT_SIZE = 0.08, 0.056
"""The length of an em, as a fraction of the frame's shorter side."""

_TRANSCRIPTION_SCALE = 0.76
_SPACE_EM, _SYLLABLE_GAP_EM, _PHONE_GAP_EM = 0.4, 0.22, 0.1
_LINE_BREAK_PAUSE_SECONDS = 0.35
_SCRIPT_WITHOUT_SPACES = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f\U00020000-\U0003ffff]"
)
"""Thai, Lao, Tibetan, Myanmar, Khmer, kana and Chinese characters."""


@dataclass(frozen=True, slots=True)
class _Run:
    """A word, or a part of a word that has one direction, or the gap between two words."""

    text: str
    bidi_level: int
    width: float
    segments: tuple[Label, ...] = ()
    segment_gap: float = 0.0


@dataclass(frozen=True, slots=True)
class _WordBox:
    """Runs that stay on one line, and the gap before them unless they start the line."""

    gap: _Run
    runs: tuple[_Run, ...]
    interval: Interval | None
    is_breakable: bool

    @property
    def width(self) -> float:
        return sum(run.width for run in self.runs)


@dataclass(frozen=True)
class Typesetter:
    """The layout of `words`, with their transcription below them if `with_sounds` is True."""

    words: Sequence[CaptionWord]
    with_sounds: bool

    @property
    def height(self) -> float:
        """The height of a line with its transcription, in ems."""
        return 1.15 * self._shows_words + 1.5 * self._segment_scale * self._shows_segments

    @property
    def width(self) -> float:
        """The width of the whole caption on one line, in ems."""
        return sum(box.gap.width + box.width for box in self._boxes) - self._boxes[0].gap.width

    def fit_font_size(self, width: float) -> float:
        """Return the length of an em at which the caption's lines fit `width`, in frame units."""
        if self.width * MULTILINE_FONT_SIZE * 0.8 <= width:
            return min(SINGLE_LINE_FONT_SIZE, width / self.width)
        return min(MULTILINE_FONT_SIZE, width / self._min_line_width)

    def layout_overlays(self, box: Box, time_map: TimeMap) -> Iterator[OverlayInstance]:
        """Yield the glyphs and underlines, centred in `box` and timed through `time_map`."""
        size = self.fit_font_size(box.width)
        lines = self._break_lines(box.width / size + 1e-6)
        highlights = self._retime_segments(time_map)
        top = box.center[1] + self.height * size / 2
        for line, interval in _schedule_lines(lines, time_map):
            runs = [run for word in line for run in (word.gap, *word.runs)][1:]
            x = box.center[0] - size * sum(run.width for run in runs) / 2
            for index in get_visual_order([run.bidi_level for run in runs]):
                run = runs[index]
                center = x + size * run.width / 2
                yield from self._layout_word(run, center, top - 0.88 * size, size, interval)
                bottom = top - self.height * size
                yield from self._layout_segments(run, center, bottom, size, interval, highlights)
                x += size * run.width

    @cached_property
    def _shows_segments(self) -> bool:
        return self.with_sounds and any(word.segments for word in self.words)

    @cached_property
    def _shows_words(self) -> bool:
        """False where the words equal their transcription, as typed pinyin does."""
        return not self._shows_segments or any(
            word.text not in ("", "".join(segment.text for segment in word.segments))
            for word in self.words
        )

    @property
    def _segment_scale(self) -> float:
        return _TRANSCRIPTION_SCALE if self._shows_words else 1

    @cached_property
    def _language(self) -> str | None:
        return infer_font_language("".join(word.text for word in self.words))

    @cached_property
    def _boxes(self) -> list[_WordBox]:
        """The words in logical order, with the bidi levels that they have in the whole caption."""
        texts = [" " * word.spaced + word.text for word in self.words]
        levels, boxes, start = get_bidi_levels("".join(texts)), [], 0
        for word, text in zip(self.words, texts, strict=True):
            text_levels = levels[start : (start := start + len(text))] or [0]
            runs = self._split_runs(word, text_levels[word.spaced :])
            has_space = word.spaced and word.text
            gap_width = _SPACE_EM if has_space else _SYLLABLE_GAP_EM * self._shows_segments
            is_breakable = not runs[0].segments and _SCRIPT_WITHOUT_SPACES.search(word.text)
            gap = _Run("", text_levels[0], gap_width)
            boxes.append(_WordBox(gap, runs, word.interval, len(runs) == 1 and bool(is_breakable)))
        return boxes

    @cached_property
    def _min_line_width(self) -> float:
        return max(part.width for box in self._boxes for part in self._split_box(box, 0))

    def _split_runs(self, word: CaptionWord, levels: Sequence[int]) -> tuple[_Run, ...]:
        """Split `word` where its direction changes. The longest run takes the transcription."""
        runs, start = [], 0
        for level, group in groupby(levels):
            text = word.text[start : (start := start + len(list(group)))]
            runs.append(self._create_run(text * self._shows_words, level))
        runs = runs or [_Run("", 0, 0)]
        index = max(range(len(runs)), key=lambda index: len(runs[index].text))
        segments = word.segments if self._shows_segments else ()
        run = replace(runs[index], segments=segments, segment_gap=_PHONE_GAP_EM * word.in_ipa)
        runs[index] = replace(run, width=max(run.width, self._measure_segments(run), 0.1))
        return tuple(runs)

    def _create_run(self, text: str, bidi_level: int) -> _Run:
        width = measure_text(text, language=self._language, bidi_level=bidi_level)
        return _Run(text, bidi_level, width)

    def _measure_segments(self, run: _Run) -> float:
        advances = sum(measure_text(segment.text) + run.segment_gap for segment in run.segments)
        return max(advances - run.segment_gap, 0) * self._segment_scale

    def _split_box(self, box: _WordBox, max_width: float) -> Iterator[_WordBox]:
        """Yield `box`, in parts of similar width if it is breakable and wider than `max_width`."""
        if not box.is_breakable or box.width <= max_width:
            yield box
            return
        level = box.runs[0].bidi_level
        pieces = [self._create_run(text, level) for text in split_at_line_breaks(box.runs[0].text)]
        even_width = max_width and _get_even_line_width(box.width, max_width)
        groups: list[list[_Run]] = []
        used_width = math.inf
        for piece in pieces:
            # The margin allows for kerning between the pieces.
            if used_width >= even_width or used_width + piece.width > 0.97 * max_width:
                groups.append([])
                used_width = 0.0
            groups[-1].append(piece)
            used_width += piece.width
        start, end = box.interval or (0, 0)
        gap = box.gap
        for group in groups:
            run = self._create_run("".join(piece.text for piece in group), level)
            duration = (end - start) * len(run.text) / len(box.runs[0].text)
            part_interval = box.interval and (start, start + duration)
            yield _WordBox(gap, (run,), part_interval, is_breakable=False)
            gap, start, end = _Run("", level, 0), start + duration, end + duration

    def _break_lines(self, max_width: float) -> list[list[_WordBox]]:
        if self.width <= max_width:
            return [self._boxes]
        even_width = _get_even_line_width(self.width, max_width)
        lines: list[list[_WordBox]] = []
        used_width, previous_end = math.inf, 0.0
        for box in (part for word in self._boxes for part in self._split_box(word, max_width)):
            start, end = box.interval or (previous_end, previous_end)
            follows_pause = start - previous_end > _LINE_BREAK_PAUSE_SECONDS
            advance = box.gap.width + box.width
            if (
                used_width > (max_width / 4 if follows_pause else even_width)
                or used_width + advance > max_width
            ):
                lines.append([])
                used_width = -box.gap.width
            lines[-1].append(box)
            used_width, previous_end = used_width + advance, end
        return lines

    def _retime_segments(self, time_map: TimeMap) -> dict[Label, list[Interval]]:
        """Return the lesson intervals in which each segment is spoken, one for each pass."""
        segments = list(dict.fromkeys(segment for word in self.words for segment in word.segments))
        intervals = defaultdict(list)
        for index, start, end in time_map.retime_spans((s.start, s.end) for s in segments):
            intervals[segments[index]].append((start, end))
        return intervals

    def _layout_word(
        self, run: _Run, center: float, baseline: float, size: float, interval: Interval
    ) -> Iterator[OverlayInstance]:
        language, level = self._language, run.bidi_level
        x = center - size * measure_text(run.text, language=language, bidi_level=level) / 2
        return layout_text(
            run.text, "text", x, baseline, size, *interval, language=language, bidi_level=level
        )

    def _layout_segments(
        self,
        run: _Run,
        center: float,
        bottom: float,
        word_size: float,
        line_interval: Interval,
        highlights: dict[Label, list[Interval]],
    ) -> Iterator[OverlayInstance]:
        """Yield the transcription. A segment is accented and underlined while it is spoken."""
        x = center - word_size * self._measure_segments(run) / 2
        size = word_size * self._segment_scale
        line_start, line_end = line_interval
        for segment in run.segments:
            width = size * measure_text(segment.text)
            spoken = (
                span for span in highlights[segment] if line_start <= sum(span) / 2 < line_end
            )
            times = [line_start, *(time for span in spoken for time in span), line_end]
            for index, interval in enumerate(pairwise(times)):
                role = "accent" if index % 2 else "text"
                yield from layout_text(segment.text, role, x, bottom + 0.42 * size, size, *interval)
                if index % 2:
                    underline = Box(x, bottom + 0.02 * size, x + width, bottom + 0.1 * size)
                    yield create_rectangle(underline, role, *interval)
            x += width + size * run.segment_gap


def _get_even_line_width(total_width: float, max_width: float) -> float:
    """Return the width that spreads a text evenly over its lines, so the last one is not short."""
    return total_width / math.ceil(total_width / (0.9 * max_width))


def _schedule_lines(
    lines: Sequence[Sequence[_WordBox]], time_map: TimeMap
) -> list[tuple[Sequence[_WordBox], Interval]]:
    """Return each line with its lesson interval, which ends midway to the next line's speech."""
    if len(lines) == 1:
        return [(lines[0], (-math.inf, math.inf))]
    # Line i has edges 2i and 2i + 1. Those of a line without timed words are interpolated.
    edges = {0: 0.0, 2 * len(lines) - 1: frames_to_seconds(np.nanmax(time_map.positions))}
    for index, line in enumerate(lines):
        if intervals := [box.interval for box in line if box.interval]:
            edges |= {2 * index: intervals[0][0], 2 * index + 1: intervals[-1][1]}
    times = np.interp(range(2 * len(lines)), sorted(edges), [edges[i] for i in sorted(edges)])
    spans = list(time_map.retime_spans(zip(times[::2], times[1::2], strict=True)))
    changes = [(end + next_start) / 2 for (_, _, end), (_, next_start, _) in pairwise(spans)]
    intervals = pairwise([-math.inf, *changes, math.inf])
    return [(lines[span[0]], interval) for span, interval in zip(spans, intervals, strict=False)]
