"""Reading and writing of track files. A format's module is imported only when it is used."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.choices import PhoneSet
from ..base.errors import InputError
from ..base.files import PathLike, check_output_not_recording, write_atomically

if TYPE_CHECKING:
    from ..base.track import Track


@dataclass(frozen=True)
class TrackFormat:
    """A format in which a track can be saved. `label` is its name in the panel."""

    label: str
    suffix: str
    readable: bool = False


RHUBARB_FORMATS = {
    "rhubarb-tsv": TrackFormat("Rhubarb TSV", ".tsv"),
    "rhubarb-xml": TrackFormat("Rhubarb XML", ".xml"),
    "rhubarb-json": TrackFormat("Rhubarb JSON", ".json"),
    "rhubarb-dat": TrackFormat("Moho DAT", ".dat"),
    "rhubarb-toonz": TrackFormat("OpenToonz DAT", ".dat"),
}
TRACK_FORMATS = {
    "csv": TrackFormat("Channels (CSV)", ".csv", readable=True),
    "json": TrackFormat("Channels, phones and words (JSON)", ".json", readable=True),
    "textgrid": TrackFormat("Phones and words (Praat TextGrid)", ".TextGrid", readable=True),
    **RHUBARB_FORMATS,
}


def get_format_name(path: PathLike) -> str | None:
    """Return the name of the first format that has the suffix of `path`, or None."""
    suffix = Path(path).suffix.lower()
    names = (name for name, entry in TRACK_FORMATS.items() if entry.suffix.lower() == suffix)
    return next(names, None)


def is_track_file(path: PathLike) -> bool:
    """Return True if `path` has the suffix of a format that `read_track` reads."""
    return (name := get_format_name(path)) is not None and TRACK_FORMATS[name].readable


def read_track(
    path: PathLike,
    language: str | None = None,
    *,
    tier: str | int | None = None,
    speaker: str | None = None,
    phone_set: PhoneSet | str | None = None,
) -> Track:
    """Read a track from a CSV, JSON or TextGrid file.

    Args:
        path: The file. Its suffix determines the format.
        language: The language code of a TextGrid's labels. By default it is detected.
        tier: The TextGrid tier to animate, by its name or its number from 1.
        speaker: The speaker whose tiers to animate, such as `Ann` for `Ann - phones`.
        phone_set: The notation of the phone labels: `ipa`, `arpabet`, `timit`, `sampa`,
            `x-sampa` or `pinyin`. By default it is detected.

    Returns:
        The track at 100 Hz. The movement of a TextGrid is synthesised from its labels.

    Raises:
        InputError: The file is unreadable or invalid, or the tier, speaker or phone set is
            ambiguous. The message names the choices.

    >>> import tempfile, articulens
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     write_track(articulens.analyze(text="ship"), f"{directory}/ship.TextGrid")
    ...     track = read_track(f"{directory}/ship.TextGrid", tier="phones", phone_set="ipa")
    >>> [phone.text for phone in track.phones]
    ['ʃ', 'ɪ', 'p']
    """
    path, format_name = Path(path), get_format_name(path)
    if format_name == "textgrid":
        from .textgrid import read_textgrid

        return read_textgrid(
            path,
            language,
            tier=None if tier is None else str(tier),
            speaker=speaker,
            phone_set=None if phone_set is None else _parse_phone_set(phone_set),
        )
    if not is_track_file(path):
        raise InputError(
            "{path} is not a saved track. Choose a file that ends in one of {suffixes}.",
            path=path,
            suffixes=", ".join(entry.suffix for entry in TRACK_FORMATS.values() if entry.readable),
        )
    for name, value in {"tier": tier, "speaker": speaker, "phone_set": phone_set}.items():
        if value is not None:
            raise InputError(
                "`{name}` applies only to TextGrids, not {path}.", name=name, path=path
            )
    if format_name == "csv":
        from .track_csv import read_csv

        return read_csv(path)
    from .track_json import read_json

    return read_json(path)


def write_track(
    track: Track,
    path: PathLike,
    format: str | None = None,
    *,
    sound_file: PathLike | None = None,
    fps: float | None = None,
) -> None:
    """Save `track` in a file. An existing file is replaced only by a complete one.

    Args:
        track: The track to save.
        path: The output file. Missing directories are created.
        format: `csv`, `json`, `textgrid`, `rhubarb-tsv`, `rhubarb-xml`, `rhubarb-json`,
            `rhubarb-dat` or `rhubarb-toonz`. By default the suffix of `path` determines it.
        sound_file: The recording that `rhubarb-xml` and `rhubarb-json` name. Only its file name
            is written, never its directory.
        fps: Frames per second of `rhubarb-dat` and `rhubarb-toonz`. The default is 24.

    Raises:
        InputError: The format is unknown, or `fps` is not positive.
        OutputError: `path` is a recording or cannot be written, or a TextGrid would be empty.

    >>> import tempfile, articulens
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     write_track(articulens.analyze(text="map"), f"{directory}/map.dat", fps=12)
    ...     Path(directory, "map.dat").read_text().split()[:3]
    ['MohoSwitch1', '1', 'X']
    """
    format_name = (format or get_format_name(path) or "").lower()
    if format_name not in TRACK_FORMATS:
        raise InputError(
            "{path} cannot be saved as '{format}'. Choose from {formats}.",
            path=path,
            format=format or Path(path).suffix,
            formats=", ".join(TRACK_FORMATS),
        )
    if fps is not None and not 0 < fps < math.inf:
        raise InputError("`fps` must be a positive number, got {value}.", value=fps)
    check_output_not_recording(path)
    with write_atomically(path) as temporary_path:
        _write_format(track, temporary_path, format_name, Path(sound_file or "").name, fps)


def _parse_phone_set(name: str) -> PhoneSet:
    try:
        return PhoneSet(name.lower())
    except ValueError as error:
        raise InputError(
            "`phone_set` must be one of {choices}, got '{value}'.",
            choices=", ".join(PhoneSet),
            value=name,
        ) from error


def _write_format(
    track: Track, path: Path, format_name: str, audio_name: str, fps: float | None
) -> None:
    if format_name == "csv":
        from .track_csv import write_csv

        write_csv(track, path)
    elif format_name == "json":
        from .track_json import write_json

        write_json(track, path)
    elif format_name == "textgrid":
        from .textgrid import write_textgrid

        write_textgrid(track, path)
    else:
        from . import rhubarb

        writers = {
            "rhubarb-tsv": lambda: rhubarb.write_tsv(track, path),
            "rhubarb-xml": lambda: rhubarb.write_xml(track, path, audio_name),
            "rhubarb-json": lambda: rhubarb.write_json(track, path, audio_name),
            "rhubarb-dat": lambda: rhubarb.write_dat(track, path, fps),
            "rhubarb-toonz": lambda: rhubarb.write_preston_blair_dat(track, path, fps),
        }
        writers[format_name]()
