"""Splitting of a memo into a WAV for each word, with a sheet that captions them."""

import csv
import io
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..audio.decoding import load_audio
from ..audio.segmentation import find_speech_runs, group_into_words
from ..base.errors import InputError, MismatchError, OutputError, warn_user
from ..base.files import PathLike, check_output_not_input, read_text, write_atomically
from ..base.manifest import OutputState, get_output_state, record_output
from ..base.tasks import Progress, Task
from ..formats.table import read_table

_COLUMNS = ("file", "words")
_WORD_SEPARATOR = re.compile("[\n,;，；、]")
_MAX_NAME_CAPTION_LENGTH = 40


def split_memo(
    memo: PathLike, output_directory: PathLike | None = None, words: str = ""
) -> Task[Path]:
    """Write a WAV for each word of `memo`, and return the path of the sheet that lists them.

    `words` are the captions, or the path of a .txt file that may be relative to `memo`. Only the
    pauses decide where to cut. A file that no earlier run wrote, or that changed since, is kept.
    """
    memo = Path(memo)
    output_directory = Path(output_directory or memo.parent / f"{memo.stem}-words")
    captions = parse_word_list(_read_words(words, memo))
    audio = yield from load_audio(memo)
    speech_runs = yield from find_speech_runs(audio)
    if not len(speech_runs):
        raise InputError(
            "{path} holds no speech. Record it again nearer the microphone.", path=memo
        )
    spans = group_into_words(speech_runs, audio.frame_count).tolist()
    if captions and len(captions) != len(spans):
        raise MismatchError(
            "{path} has {word_count} words between pauses and the list has {list_count}. Correct "
            "the list, or leave it out and fill in the sheet afterwards.",
            path=memo,
            word_count=len(spans),
            list_count=len(captions),
        )
    digit_count = max(2, len(str(len(spans))))
    rows = [
        (f"{memo.stem}-{number:0{digit_count}}{_format_name_suffix(caption)}.wav", caption)
        for number, caption in enumerate(captions or [""] * len(spans), 1)
    ]

    sheet_path = output_directory / f"{memo.stem}-words.csv"
    check_output_not_input(sheet_path, [memo])
    state, old_rows = get_output_state(sheet_path), _read_rows(sheet_path)
    # With no `words`, an unedited sheet must not lose the words that an earlier run was given.
    is_replaceable = state is OutputState.MISSING or (
        state is OutputState.UNCHANGED and (captions or not any(caption for _, caption in old_rows))
    )
    if not (is_replaceable or set(rows) <= set(old_rows)):
        raise OutputError(
            "{path} may hold words that you typed, or other edits, and it does not list these "
            "words. Move it, or choose another output directory.",
            path=sheet_path,
        )
    for index, ((name, _), span) in enumerate(zip(rows, spans, strict=True)):
        wav = io.BytesIO()
        audio.cut_frames(*span).write_wav(wav)
        _write_output(output_directory / name, wav.getvalue())
        yield Progress("Writing the words", index / len(spans))
    if is_replaceable:
        _write_output(sheet_path, _encode_sheet(rows))
    return sheet_path


def parse_word_list(text: str) -> list[str]:
    """Split `text` at line breaks, commas and semicolons, or at spaces if it has none of those."""
    if not _WORD_SEPARATOR.search(text.strip()):
        return text.split()
    return [entry.strip() for entry in _WORD_SEPARATOR.split(text) if entry.strip()]


def _read_words(words: str, memo: Path) -> str:
    if not words.strip().lower().endswith(".txt"):
        return words
    path = Path(words.strip())
    return read_text(path if path.exists() else memo.parent / path)


def _format_name_suffix(caption: str) -> str:
    """Return the letters and digits of `caption` as a part of a file name."""
    caption = os.fsdecode(caption.encode(sys.getfilesystemencoding(), "ignore"))
    return "".join(f"-{part}" for part in re.findall(r"\w+", caption[:_MAX_NAME_CAPTION_LENGTH]))


def _read_rows(sheet_path: Path) -> list[tuple[str, ...]]:
    """Return the file name and the words of each row, or no rows if the sheet is unreadable."""
    with suppress(InputError):
        table = read_table(sheet_path, _COLUMNS)
        if set(_COLUMNS) <= set(table.header):
            return list(zip(*map(table.get_column, _COLUMNS), strict=True))
    return []


def _write_output(path: Path, data: bytes) -> None:
    """Write `data` to `path`, unless it has an edited or unrelated file, which is reported."""
    with suppress(OSError):
        if path.stat().st_size == len(data) and path.read_bytes() == data:
            record_output(path)
            return
    if get_output_state(path) in (OutputState.MODIFIED, OutputState.UNRECORDED):
        warn_user(
            "{path} was kept, because it was edited or not written by Articulens. Delete it to "
            "have it cut from the memo again.",
            path=path,
        )
        return
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)
    record_output(path)


def _encode_sheet(rows: Sequence[Sequence[str]]) -> bytes:
    text = io.StringIO()
    # A leading space makes a spreadsheet read a cell as text and not as a formula.
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
        [re.sub("^(?=[-=+@])", " ", cell) for cell in row] for row in [_COLUMNS, *rows]
    )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark for Chinese.
