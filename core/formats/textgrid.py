"""Praat TextGrids: export of a track's labels, and import of labels as a track."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ..base.choices import PhoneSet
from ..base.errors import InputError, OutputError
from ..base.timing import FRAME_RATE, MAX_DURATION_HOURS, count_frames
from ..base.track import Label, Track
from ..phonetics.inventory import find_language
from ..phonetics.labels import are_chinese_words, read_phone_labels, read_word_labels
from ..phonetics.synthesis import synthesize_track
from .textgrid_parser import TextGrid, parse_textgrid
from .textgrid_tiers import select_tiers

_OVERLAP_TOLERANCE_SECONDS = 1e-3


def write_textgrid(track: Track, path: Path) -> None:
    """Write the tiers `words` and `phones`, as the Montreal Forced Aligner does, in long form."""
    from praatio.textgrid import IntervalTier, Textgrid
    from praatio.utilities.constants import Interval

    if not track.phones:
        raise OutputError(
            "This track has no phones to put in a TextGrid. Use a recording of speech and a "
            "method that labels sounds, such as the default."
        )
    end = round(max(track.duration, *(label.end for label in (*track.phones, *track.words))), 4)
    grid = Textgrid(0, end)
    for name, labels in (("words", track.words), ("phones", track.phones)):
        if labels:
            intervals = [Interval(*fields) for fields in _convert_to_intervals(labels)]
            grid.addTier(IntervalTier(name, intervals, 0, end))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def read_textgrid(
    path: Path,
    language: str | None = None,
    *,
    tier: str | None = None,
    speaker: str | None = None,
    phone_set: PhoneSet | None = None,
) -> Track:
    """Return the track that the rules give for the file's phones, or else for its words."""
    if language is not None:
        find_language(language)
    grid = parse_textgrid(path)
    try:
        _check_times(grid)
        selection = select_tiers(grid.tiers, path, tier, speaker, phone_set is not None)
        words = selection.words
        if language is None and are_chinese_words(words):
            language = "zh"
        if selection.phones:
            phones, language = read_phone_labels(selection.phones, path, language, phone_set, words)
        else:
            phones, language = read_word_labels(words, path, language)
    except InputError as error:
        raise InputError("In {path}: {reason}", path=path, reason=error.message) from error
    track = synthesize_track(phones, count_frames(grid.end, FRAME_RATE), language)
    return replace(track, words=tuple(words))


def _convert_to_intervals(labels: Sequence[Label]) -> list[tuple[float, float, str]]:
    """Return (start, end, text) for `labels`, without overlaps or empty intervals."""
    ordered = sorted(labels, key=lambda label: label.start)
    limits = [*(label.start for label in ordered[1:]), math.inf]
    intervals = (
        (round(max(float(label.start), 0), 4), round(float(min(label.end, limit)), 4), label.text)
        for label, limit in zip(ordered, limits, strict=True)
    )
    return [(start, end, text) for start, end, text in intervals if end > start]


def _check_times(grid: TextGrid) -> None:
    if not 0 <= grid.start < grid.end <= MAX_DURATION_HOURS * 3600:
        raise InputError(
            "The times run from {start:g} to {end:g} s, and must lie between 0 and {hours} hours. "
            "Shift or cut the TextGrid.",
            start=grid.start,
            end=grid.end,
            hours=MAX_DURATION_HOURS,
        )
    for tier in grid.tiers:
        times = [0, *(time for label in tier.labels for time in (label.start, label.end)), grid.end]
        for earlier, later in pairwise(times):
            if not earlier <= later + _OVERLAP_TOLERANCE_SECONDS:
                raise InputError(
                    "Intervals of the tier '{name}' overlap at {seconds:g} s. Correct their times.",
                    name=tier.name,
                    seconds=later,
                )
