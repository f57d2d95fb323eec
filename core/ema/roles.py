"""Assignment of a file's sensors to articulators."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from ..base.errors import InputError
from ..base.names import fold_name


class CoilRole(StrEnum):
    """The articulator that a coil is attached to."""

    UPPER_LIP = "upper_lip"
    LOWER_LIP = "lower_lip"
    LEFT_CORNER = "left_corner"
    RIGHT_CORNER = "right_corner"
    JAW = "jaw"
    TONGUE_TIP = "tongue_tip"
    TONGUE_BODY = "tongue_body"
    TONGUE_BACK = "tongue_back"


TONGUE_CHANNEL_PREFIXES: dict[str, str] = {
    CoilRole.TONGUE_TIP: "TT",
    CoilRole.TONGUE_BODY: "TB",
    CoilRole.TONGUE_BACK: "TD",
}
"""The tongue's coils from front to back, with the prefix of their channel names."""

_ROLE_ALIASES = {
    # LL is the lower lip, except in a file that also has LD, where it is the left lip corner.
    CoilRole.UPPER_LIP: ("lu", "ul", "ulip"),
    CoilRole.LOWER_LIP: ("ld", "ll", "llip"),
    CoilRole.LEFT_CORNER: ("ml", "lc", "ll"),
    CoilRole.RIGHT_CORNER: ("mr", "rc", "lr"),
    CoilRole.JAW: ("j", "jw", "li", "lowerincisor", "mni", "chin"),
    CoilRole.TONGUE_TIP: ("tt", "ttip", "t1"),
    CoilRole.TONGUE_BODY: ("tb", "tm", "tmid", "tonguemiddle", "tbo1", "t2"),
    CoilRole.TONGUE_BACK: ("td", "tr", "tonguedorsum", "tongueroot", "tbo2", "t3"),
}
_REFERENCE_NAME = re.compile(r"r[rml]|ref[123]?|nose|nasion|bn|[lr]ear|[lr]ma|ui|upperincisor")
_NUMBERED_NAME = re.compile(r"(?:s|sensor|ch|chan|channel|coil|port)?([0-9]{1,4})")


def assign_roles(
    path: Path, sensor_names: Sequence[str], coil_map: Mapping[CoilRole, str | int]
) -> dict[str, str]:
    """Return role -> sensor name, from `coil_map`, and from the names for roles that it omits."""
    sensors_by_role: dict[str, str] = {
        role: _find_sensor(path, sensor_names, identifier) for role, identifier in coil_map.items()
    }
    if len(set(sensors_by_role.values())) < len(sensors_by_role):
        raise InputError(
            "`coils` gives one sensor of {path} two roles. Correct the coil map.", path=path
        )
    unassigned = {
        fold_name(name): name for name in sensor_names if name not in sensors_by_role.values()
    }
    for role, aliases in _ROLE_ALIASES.items():
        alias = next((name for name in (fold_name(role), *aliases) if name in unassigned), None)
        if alias and role not in sensors_by_role:
            sensors_by_role[role] = unassigned.pop(alias)
    if not sensors_by_role:
        raise InputError(
            "{path} does not state which of its sensors ({sensors}) is on which articulator. "
            "Name a preset with --corpus, or put a corpus.toml with a [coils] table beside it.",
            path=path,
            sensors=_format_sensor_names(sensor_names),
        )
    return sensors_by_role


def find_reference_sensors(
    path: Path, sensor_names: Sequence[str], identifiers: Iterable[str | int] | None
) -> list[str]:
    """Return the names of the head reference sensors: `identifiers`, or else by their names."""
    if identifiers is None:
        return [name for name in sensor_names if _REFERENCE_NAME.fullmatch(fold_name(name))]
    return [_find_sensor(path, sensor_names, identifier) for identifier in identifiers]


def convert_to_one_based(numbers: Sequence[int]) -> list[int]:
    """Add 1 to sensor `numbers` that include 0, because a coil map counts from 1."""
    return [number + (0 in numbers) for number in numbers]


def _index_sensors_by_number(sensor_names: Sequence[str]) -> dict[int, str]:
    """Return number -> sensor name. A number in a name, as in `Ch3`, overrides the file order."""
    by_order = dict(enumerate(sensor_names, 1))
    stated_numbers = {
        name: int(match[1])
        for name in sensor_names
        if (match := _NUMBERED_NAME.fullmatch(fold_name(name)))
    }
    numbers = convert_to_one_based(list(stated_numbers.values()))
    by_stated_number = dict(zip(numbers, stated_numbers, strict=True))
    return by_order if by_stated_number.items() <= by_order.items() else by_stated_number


def _find_sensor(path: Path, sensor_names: Sequence[str], identifier: str | int) -> str:
    if isinstance(identifier, int):
        sensor = _index_sensors_by_number(sensor_names).get(identifier)
    else:
        sensor = next((n for n in sensor_names if fold_name(n) == fold_name(identifier)), None)
    if sensor is None:
        raise InputError(
            "The coil map names sensor {identifier!r}, but {path} has only these sensors: "
            "{sensors}. Correct the coil map.",
            identifier=identifier,
            path=path,
            sensors=_format_sensor_names(sensor_names),
        )
    return sensor


def _format_sensor_names(sensor_names: Sequence[str]) -> str:
    return ", ".join(name[:20] for name in sensor_names[:24]) or "-"
