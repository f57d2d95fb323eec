"""Corpus descriptions: the metadata that EMA files lack, from a TOML file or a preset."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..base.errors import InputError
from ..base.files import PathLike, read_text
from ..base.messages import Message
from .roles import CoilRole
from .units import LengthUnit, TimeUnit

DESCRIPTION_FILE_NAME = "corpus.toml"
PRESET_PATHS = {path.stem: path for path in sorted(Path(__file__).parent.glob("presets/*.toml"))}
MIN_RATE_HZ, MAX_RATE_HZ = 10, 5000
MIN_JAW_LENGTH_MM, MAX_JAW_LENGTH_MM = 40, 160

_MAX_MISSING_VALUE = 1e30
_FORMAT_DIRECTORY_NAMES = ("ema", "pos", "mat", "tsv", "csv", "npz")

_JawLengthMm = Annotated[float, msgspec.Meta(ge=MIN_JAW_LENGTH_MM, le=MAX_JAW_LENGTH_MM)]
_RateHz = Annotated[float, msgspec.Meta(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)]
_MissingValue = Annotated[float, msgspec.Meta(ge=-_MAX_MISSING_VALUE, le=_MAX_MISSING_VALUE)]
_SignedAxis = Annotated[str, msgspec.Meta(pattern=r"\A[-+]?[xyz]\Z")]


@dataclass(frozen=True)
class Speaker:
    """The speaker of a recording. `sex` is "F", "M" or None."""

    name: str
    sex: str | None
    jaw_length_mm: float | None


class SpeakerDescription(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of a corpus file's `speakers` table."""

    sex: Literal["F", "M", "f", "m"] | None = None
    jaw_length_mm: _JawLengthMm | None = None


class CorpusDescription(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of a corpus file, which docs/lab.md explains."""

    preset: str | None = None
    names: str = r"(?P<speaker>(?P<sex>[FM])\d+)[_-]"
    coils: dict[CoilRole, str | int] = {}
    references: tuple[str | int, ...] | None = None
    columns: tuple[str, ...] = ()
    unit: LengthUnit | None = None
    rate: _RateHz | None = None
    time_unit: TimeUnit = TimeUnit.SECOND
    missing: _MissingValue | None = None
    forward: _SignedAxis | None = None
    up: _SignedAxis | None = None
    instructed_rest: bool = False
    head_fixed: bool = True
    jaw_length_mm: _JawLengthMm | None = None
    palate: str | None = None
    palate_unit: LengthUnit | None = None
    speakers: dict[str, SpeakerDescription] = {}

    def __post_init__(self) -> None:
        # msgspec reports a ValueError from here as a ValidationError.
        if self.preset is not None and self.preset not in PRESET_PATHS:
            raise ValueError(self.preset)
        try:
            re.compile(self.names)
        except (re.error, OverflowError) as error:
            raise ValueError(self.names) from error

    def identify_speaker(self, path: Path) -> Speaker:
        """Return the speaker of `path`, from the file name or else the directory name."""
        match = re.match(self.names, path.name, re.IGNORECASE)
        groups = match.groupdict() if match else {}
        directory = path.absolute().parent
        if directory.name.lower() in _FORMAT_DIRECTORY_NAMES:
            directory = directory.parent
        name = groups.get("speaker") or directory.name
        description = self.speakers.get(name, SpeakerDescription())
        sex = description.sex or groups.get("sex")
        jaw_length_mm = description.jaw_length_mm or self.jaw_length_mm
        return Speaker(name, sex[0].upper() if sex else None, jaw_length_mm)


def find_corpus_description(path: Path, corpus: PathLike | None = None) -> CorpusDescription:
    """Return the description that applies to the recording at `path`.

    In order of priority: `corpus`, which is a preset name or a TOML file; a corpus.toml in the
    recording's directory or up to two levels above; a preset whose `names` matches the file name.
    """
    if corpus is not None:
        if str(corpus).lower() not in PRESET_PATHS and Path(corpus).suffix.lower() != ".toml":
            raise InputError(
                "`corpus` must be a .toml file or one of the presets {presets}, got {value!r}.",
                presets=", ".join(PRESET_PATHS),
                value=str(corpus),
            )
        return read_corpus_description(PRESET_PATHS.get(str(corpus).lower(), corpus))
    for directory in path.absolute().parents[:3]:
        if (directory / DESCRIPTION_FILE_NAME).is_file():
            return read_corpus_description(directory / DESCRIPTION_FILE_NAME)
    matches = (
        preset for preset in _load_presets() if re.match(preset.names, path.name, re.IGNORECASE)
    )
    return next(matches, CorpusDescription())


def read_corpus_description(path: PathLike) -> CorpusDescription:
    """Read and validate a corpus file. Its keys override those of the `preset` that it names."""
    values = _read_validated_values(Path(path))
    if "preset" in values:
        values = _read_validated_values(PRESET_PATHS[values["preset"]]) | values
    description = msgspec.convert(values, CorpusDescription)
    axes = {axis[-1] for axis in (description.forward, description.up) if axis}
    if len(axes) == 1:
        raise InputError(
            "{path} must give `forward` and `up` together, as two different axes.", path=Path(path)
        )
    return description


@cache
def _load_presets() -> list[CorpusDescription]:
    return [read_corpus_description(path) for path in PRESET_PATHS.values()]


def _read_validated_values(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            "{path} is not valid TOML ({reason}). Correct the corpus file.",
            path=path,
            reason=str(error),
        ) from error
    for key, value in values.items():
        _validate_value(path, key, value)
    return values


def _validate_value(path: Path, key: str, value: Any) -> None:
    keys = CorpusDescription.__struct_fields__
    if key not in keys:
        raise InputError(
            "{path} has an unknown key {key!r}. The keys of a corpus file are {keys}.",
            path=path,
            key=key,
            keys=", ".join(keys),
        )
    if key == "coils" and isinstance(value, dict) and (misplaced_keys := value.keys() & keys):
        raise InputError(
            "{path} has `{key}` inside the [coils] table. Move it above the table.",
            path=path,
            key=min(misplaced_keys),
        )
    try:
        msgspec.convert({key: value}, CorpusDescription)
    except msgspec.ValidationError as error:
        raise InputError(
            "In {path}, `{key}` must be {expected}, got {value!r}.",
            path=path,
            key=key,
            expected=_EXPECTED_VALUES[key],
            value=value,
        ) from error


def _describe_choices(choices: Iterable[str]) -> Message:
    return Message("one of {choices}", choices=", ".join(f'"{choice}"' for choice in choices))


def _describe_range(low: float, high: float) -> Message:
    return Message("a number from {low:g} to {high:g}", low=low, high=high)


_EXPECTED_VALUES = {
    "preset": _describe_choices(PRESET_PATHS),
    "names": Message("a regular expression with groups named speaker and sex"),
    "coils": Message("a table of sensor names or numbers for {roles}", roles=", ".join(CoilRole)),
    "references": Message("a list of sensor names or numbers"),
    "columns": Message("a list of column names"),
    **dict.fromkeys(("unit", "palate_unit"), _describe_choices(LengthUnit)),
    "rate": _describe_range(MIN_RATE_HZ, MAX_RATE_HZ),
    "time_unit": _describe_choices(TimeUnit),
    "missing": _describe_range(-_MAX_MISSING_VALUE, _MAX_MISSING_VALUE),
    **dict.fromkeys(("forward", "up"), _describe_choices(("x", "y", "z", "-x", "-y", "-z"))),
    **dict.fromkeys(("instructed_rest", "head_fixed"), Message("true or false")),
    "jaw_length_mm": _describe_range(MIN_JAW_LENGTH_MM, MAX_JAW_LENGTH_MM),
    "palate": Message("a file name"),
    "speakers": Message(
        "a table such as {example}", example='anna = { sex = "F", jaw_length_mm = 95 }'
    ),
}
"""The valid values of each key, in terms for the user where msgspec would name Python types."""
