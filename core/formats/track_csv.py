"""A track's channels as CSV: a header, then `time` in seconds and the channels."""

from pathlib import Path

import numpy as np

from ..base.channels import CHANNELS
from ..base.errors import InputError
from ..base.timing import MAX_DURATION_HOURS, frames_to_seconds, seconds_to_frames
from ..base.track import Track
from .table import read_number_columns

_DECIMALS = 4
_ROWS_PER_BLOCK = 2000


def write_csv(track: Track, path: Path) -> None:
    """Write a header and one row for each frame. A gap is an empty cell."""
    columns = [track.times, *track.channels.values()]
    with path.open("wb") as file:
        file.write(",".join(["time", *track.channels]).encode() + b"\n")
        for first in range(0, len(track), _ROWS_PER_BLOCK):
            file.write(
                _format_rows(
                    np.stack([column[first : first + _ROWS_PER_BLOCK] for column in columns], 1)
                )
            )


def _format_rows(values: np.ndarray) -> bytes:
    """Format `values`, shape (row_count, column_count). `np.savetxt` is several times slower."""
    scaled = np.rint(abs(np.nan_to_num(values)) * 10**_DECIMALS).astype(np.uint32)
    digit_count = max(len(str(scaled.max())), _DECIMALS + 1)
    # Each cell is a sign, digits with a point, and a separator; zero bytes are dropped.
    text = np.zeros((digit_count + 3, *values.shape), np.uint8)
    text[0] = ((values < 0) & (scaled > 0)) * ord("-")
    text[-2 - _DECIMALS] = ord(".")
    for digit_index in range(digit_count):
        is_printed = (scaled > 0) | (digit_index <= _DECIMALS)
        scaled, digit = np.divmod(scaled, 10)
        text[-2 - digit_index - (digit_index >= _DECIMALS)] = is_printed * (digit + ord("0"))
    text[:, np.isnan(values)] = 0
    text[-1] = ord(",")
    text[-1, :, -1] = ord("\n")
    return text.transpose(1, 2, 0).tobytes().translate(None, b"\0")


def read_csv(path: Path) -> Track:
    """Return the track in a table. Rows at any rate are interpolated to 100 Hz."""
    columns, lines = read_number_columns(path, ["time", *CHANNELS])
    names = [name for name in CHANNELS if name in columns]
    if "time" not in columns or not names or not len(lines):
        raise InputError(
            "{path} is not a track. It needs rows under a `time` column and a channel such as La.",
            path=path,
        )
    times = columns["time"]
    _check_times(times, lines, path)
    frame_times = frames_to_seconds(np.arange(round(seconds_to_frames(float(times[-1]))) + 1))
    return Track({name: np.interp(frame_times, times, columns.pop(name)) for name in names})


def _check_times(times: np.ndarray, lines: np.ndarray, path: Path) -> None:
    if (is_empty := np.isnan(times)).any():
        raise InputError(
            "{path}, line {line}: the time cell is empty. Fill it in, or delete the row.",
            path=path,
            line=int(lines[is_empty.argmax()]),
        )
    if (is_outside := (times < 0) | (times > MAX_DURATION_HOURS * 3600)).any():
        raise InputError(
            "{path}, line {line}: time must be in seconds, from 0 up to {hours} hours, got "
            "{value:g}.",
            path=path,
            line=int(lines[is_outside.argmax()]),
            hours=MAX_DURATION_HOURS,
            value=float(times[is_outside.argmax()]),
        )
    steps = np.diff(times)
    if (steps <= 0).any():
        index = int((steps <= 0).argmax())
        raise InputError(
            "{path}, line {line}: time must rise from row to row, "
            "got {value:g} after {previous:g}.",
            path=path,
            line=int(lines[index + 1]),
            value=float(times[index + 1]),
            previous=float(times[index]),
        )
    if len(steps) > 1 and steps.min() >= 1:
        raise InputError(
            "{path} seems to count time in frames or milliseconds. Use seconds.", path=path
        )
