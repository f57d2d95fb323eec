"""A whole track as JSON: its channels, phones, words and language."""

import codecs
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from ..base.channels import CHANNELS
from ..base.errors import InputError, require_version, warn_user
from ..base.files import translate_read_errors
from ..base.timing import FRAME_RATE, MAX_DURATION_HOURS
from ..base.track import Label, Track

FORMAT_VERSION = 1
_DECIMALS = 4

T = TypeVar("T")
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=MAX_DURATION_HOURS * 3600)]


class _StoredLabel(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    start: _Seconds
    end: _Seconds
    confidence: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"`end` {self.end:g} is before `start` {self.start:g}")


class _StoredVersion(msgspec.Struct):
    articulens_track: int


class _StoredTrack(_StoredVersion, kw_only=True):
    frame_rate: float = FRAME_RATE
    language: str | None = None
    phones: list[_StoredLabel] = []
    words: list[_StoredLabel] = []
    channels: dict[str, msgspec.Raw]
    """Undecoded, so that only one channel at a time is a list of Python floats."""


def write_json(track: Track, path: Path) -> None:
    """Write the whole track. A gap in a channel is null."""
    document = {
        "articulens_track": FORMAT_VERSION,
        "frame_rate": FRAME_RATE,
        "language": track.language and str(track.language),
        "phones": list(map(_convert_label, track.phones)),
        "words": list(map(_convert_label, track.words)),
        "channels": {
            name: msgspec.Raw(msgspec.json.encode(values.astype(float).round(_DECIMALS).tolist()))
            for name, values in track.channels.items()
        },
    }
    path.write_bytes(msgspec.json.encode(document))


def read_json(path: Path) -> Track:
    """Return the track in a JSON file, or raise an `InputError` that names the invalid value."""
    with translate_read_errors(path):
        content = path.read_bytes()
        view = memoryview(content)[len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8) :]
        require_version(path, _decode(view, _StoredVersion, path).articulens_track, FORMAT_VERSION)
        stored = _decode(view, _StoredTrack, path)
        channels = _decode_channels(stored.channels, path)
    if stored.frame_rate != FRAME_RATE:
        raise InputError(
            "{path}: `frame_rate` must be {expected}, got {value:g}. Use CSV for other rates.",
            path=path,
            expected=FRAME_RATE,
            value=stored.frame_rate,
        )
    phones, words = (
        tuple(Label(label.text, label.start, label.end, label.confidence) for label in labels)
        for labels in (stored.phones, stored.words)
    )
    return Track(channels, phones, words, stored.language)


def _convert_label(label: Label) -> dict[str, Any]:
    numbers = {"start": label.start, "end": label.end, "confidence": label.confidence}
    rounded = {name: round(float(value), _DECIMALS) for name, value in numbers.items()}
    return {"text": str(label.text), **rounded}


def _decode_channels(stored: dict[str, msgspec.Raw], path: Path) -> dict[str, np.ndarray]:
    channels = {
        name: np.array(_decode(stored[name], list[float | None], path, f"$.channels.{name}"), float)
        for name in CHANNELS
        if name in stored
    }
    if not any(map(len, channels.values())):
        raise InputError(
            "{path}: `channels` has no values for any of {names}.",
            path=path,
            names=", ".join(CHANNELS),
        )
    first_name, first_values = next(iter(channels.items()))
    for name, values in channels.items():
        if len(values) != len(first_values):
            raise InputError(
                "{path}: channels must be equally long, but {first_name} has {first_count} values "
                "and {name} has {count}.",
                path=path,
                first_name=first_name,
                first_count=len(first_values),
                name=name,
                count=len(values),
            )
    if unknown_names := [name for name in stored if name not in CHANNELS]:
        warn_user(
            "{path} has unknown channels, which are ignored: {names}.",
            path=path,
            names=", ".join(unknown_names),
        )
    return channels


def _decode(
    content: memoryview | msgspec.Raw, annotation: type[T], path: Path, key: str = "$"
) -> T:
    """Decode and validate `content`, which is at the JSON path `key` of the file."""
    try:
        return msgspec.json.decode(content, type=annotation)
    except msgspec.ValidationError as error:
        cause, _, inner_key = str(error).partition(" - at `$")
        raise InputError(
            "{path} is not a valid Articulens track: {cause} at `{key}`. Correct the value, or "
            "analyse the recording again.",
            path=path,
            cause=cause,
            key=key + inner_key.rstrip("`"),
        ) from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            "{path} is not valid JSON: {cause}. Save it as UTF-8 with null for gaps, or analyse "
            "the recording again.",
            path=path,
            cause=str(error),
        ) from error
