"""Reader of binary and text Edinburgh Speech Tools (EST) tracks, as in MOCHA-TIMIT and mngu0."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...base.errors import InputError
from ...base.messages import Message
from ..corpus import CorpusDescription
from ..units import TimeUnit
from .sensors import SensorData, create_damaged_file_error, group_sensor_columns
from .tables import parse_numeric_rows

EST_MAGIC = b"EST_File"

_FLOAT_TYPES_BY_BYTE_ORDER = {"01": "<f4", "10": ">f4"}


def read_est_track(path: Path, description: CorpusDescription) -> SensorData:
    """Read an EST track. Each frame is a time, an optional break flag, and the channels."""
    header_bytes, *body = re.split(rb"EST_Header_End[ \t]*\r?\n", path.read_bytes(), maxsplit=1)
    header = dict(re.findall(r"^(\w+)[ \t]+(\S+)", header_bytes.decode("latin-1"), re.MULTILINE))
    counts = [header.get(key, "") for key in ("NumFrames", "NumChannels")]
    if not body or not all(re.fullmatch("[1-9][0-9]{0,8}", count) for count in counts):
        reason = Message("its header lacks NumFrames, NumChannels or EST_Header_End")
        raise create_damaged_file_error(path, reason)
    frame_count, channel_count = map(int, counts)
    has_break_flags = "BreaksPresent" in header
    first_channel = 1 + has_break_flags
    values = _parse_body(path, header, body[0])
    if values.size != frame_count * (first_channel + channel_count):
        reason = Message("it lacks the {count} frames that its header declares", count=frame_count)
        raise create_damaged_file_error(path, reason)
    rows = values.reshape(frame_count, -1).astype(float)
    if has_break_flags:
        rows[rows[:, 1] == 0, first_channel:] = np.nan
    names = [header.get(f"Channel_{index}", "") for index in range(channel_count)]
    if description.columns and not any(re.search("[xX]$", name) for name in names):
        names = _get_described_channels(path, description.columns, channel_count)
    sensors = group_sensor_columns(path, names, lambda index: rows[:, first_channel + index])
    return replace(sensors, times=rows[:, 0], time_unit=TimeUnit.SECOND)


def _parse_body(path: Path, header: Mapping[str, str], body: bytes) -> np.ndarray:
    if header.get("DataType") != "binary":
        return parse_numeric_rows(body.decode("latin-1"), path)
    byte_order = header.get("ByteOrder", "01")
    if byte_order not in _FLOAT_TYPES_BY_BYTE_ORDER:
        reason = Message("its ByteOrder is {value!r}, not 01 or 10", value=byte_order)
        raise create_damaged_file_error(path, reason)
    return np.frombuffer(body, _FLOAT_TYPES_BY_BYTE_ORDER[byte_order], len(body) // 4)


def _get_described_channels(path: Path, columns: Sequence[str], channel_count: int) -> list[str]:
    """Return the last `channel_count` names in `columns`. Only a time and a flag may precede."""
    leading_count = len(columns) - channel_count
    has_leading_coordinate = any(re.search("[xyzXYZ]$", name) for name in columns[:leading_count])
    if not 0 <= leading_count <= 2 or has_leading_coordinate:
        raise InputError(
            "{path} has {channel_count} unnamed channels, which do not match `columns` of its "
            "corpus. List its channels under `columns` in a corpus.toml.",
            path=path,
            channel_count=channel_count,
        )
    return list(columns[leading_count:])
