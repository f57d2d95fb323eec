"""Reading of the spoken words in a plain text, SubRip or WebVTT file."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..base.errors import InputError
from ..base.files import PathLike, read_text

_SUBTITLE_SUFFIXES = (".srt", ".vtt")
_UNSUPPORTED_SUFFIXES = (".ass", ".ssa", ".sbv", ".lrc", ".ttml", ".dfxp")
_LINE_BREAK = re.compile(r"<br\s*/?>|\\N", re.IGNORECASE)
_TIMING_LINE = re.compile(r"^[ \t]*[\d:]{1,12}:\d\d[.,]\d{1,3}[ \t]*-->", re.MULTILINE)
_RUBY_TEXT = re.compile(r"<rt\b[^<>\n]*>[^<\n]*")
_ANNOTATION = re.compile(
    r"\[[^][]*\]|\([^()]*\)|（[^（）]*）|【[^【】]*】|\{\\[^{}]*\}|\{/?[biu]\}"
    r"|(?<![\w*])\*\w[^*\n]*\*(?![\w*])|[♩-♬]"
)
"""Descriptions of sounds, such as [music], and override codes."""
_TURN_MARK = re.compile(r"^(?:>>+|[-‐–—](?!\d))\s*")
_SPEAKER_LABEL = re.compile(r"((?:[^\W\d][\w.'’-]* ?)(?:[\w.'’#-]+ ?){0,3}?)(?::\s+|:$|：\s*)")
_CHINESE_SPEECH_VERBS = ("说", "說", "问", "問", "道", "读", "讀")
"""A clause such as 他说 ("he said") precedes a colon, and is spoken."""
_MAX_SPEAKER_LABEL_LENGTH = 40


def read_transcript(path: PathLike) -> str:
    """Return the words in the file at `path`.

    Subtitles lose their numbers, times, tags, sound descriptions and speaker names.
    """
    if Path(path).suffix.lower() in _UNSUPPORTED_SUFFIXES:
        raise InputError(
            "{path} is in a subtitle format that cannot be read. Export it as .srt or .vtt.",
            path=path,
        )
    # Concatenated files have a byte order mark at the start of each part.
    text = read_text(path).replace("\ufeff", "")
    if not _TIMING_LINE.search(text) and Path(path).suffix.lower() not in _SUBTITLE_SUFFIXES:
        return text
    words = "\n".join(_remove_speaker_labels(list(_parse_cues(text, path)))).strip()
    if not words:
        raise InputError("{path} has no words in its subtitles. Choose another file.", path=path)
    return words


def _parse_cues(text: str, path: PathLike) -> Iterator[list[str]]:
    """Yield the non-empty lines of each cue, without markup."""
    import webvtt
    from webvtt.errors import WebVTTError

    skipped_line_count = text.count("\n") - text.lstrip().count("\n")
    text = _LINE_BREAK.sub(" ", _RUBY_TEXT.sub("", text.lstrip()))
    try:
        cues = webvtt.from_string(text, format="vtt" if text.startswith("WEBVTT") else "srt")
    except WebVTTError as error:
        raise InputError(
            "{path} is not valid SRT or WebVTT ({reason}). Export the subtitles again.",
            path=path,
            reason=error,
        ) from error
    # The parser skips a malformed block. Only a cue with no text loses no words.
    for issue in cues.parse_issues:
        if not _TIMING_LINE.match(issue.lines[-1]):
            raise InputError(
                "{path}, line {line}: this subtitle has no valid start and end time. Correct it.",
                path=path,
                line=issue.line + skipped_line_count,
            )
    # YouTube's automatic captions, which time each word, repeat a line in the following cues.
    is_rolling, previous_line = "><c>" in text, None
    for cue in sorted(cues.captions, key=lambda cue: cue.start_time.to_tuple()):
        cue_text = _ANNOTATION.sub(" ", html.unescape(cue.text))
        lines = (_TURN_MARK.sub("", line.strip()) for line in cue_text.split("\n"))
        lines = [" ".join(line.split()) for line in lines if line]
        if is_rolling and lines[:1] == [previous_line]:
            del lines[0]
        if lines:
            previous_line = lines[-1]
            yield lines


def _remove_speaker_labels(cues: list[list[str]]) -> Iterator[str]:
    """Yield the lines of `cues` without speaker labels, but with words such as "Remember:"."""
    label_counts = Counter(_find_label(line) for lines in cues for line in lines)
    is_each_cue_labeled = all(_find_label(lines[0]) for lines in cues)
    for lines in cues:
        for line in lines:
            label = _find_label(line)
            if label and (is_each_cue_labeled or label.isupper() or label_counts[label] > 1):
                line = line.removeprefix(label)
            yield line.removeprefix(":").strip()


def _find_label(line: str) -> str:
    """Return the capitalized words and colon at the start of `line`, or an empty string."""
    match = _SPEAKER_LABEL.match(line[:_MAX_SPEAKER_LABEL_LENGTH])
    if not match or match[1].endswith(_CHINESE_SPEECH_VERBS):
        return ""
    return match[0] if not any(word[0].islower() for word in match[1].split()) else ""
