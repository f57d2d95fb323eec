"""The result type of the readers, and helpers that group arrays and columns by sensor."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import numpy as np

from ...audio.buffer import Audio
from ...base.errors import InputError
from ...base.messages import Message
from ...base.names import fold_name
from ..units import MILLIMETRES_PER_UNIT, SECONDS_PER_UNIT

_UNIT_SUFFIX_TEMPLATE = r"(?:\s*[(\[_ ]\s*(?P<unit>{})[)\]]?)?"
# If any word could be a unit, tongue_body_x would be the y of "tongue_bod" in the unit "x".
_COORDINATE_COLUMN = re.compile(
    r"(?P<sensor>.+?)(?:_p|[_. -])?(?P<axis>[xyz])" + _UNIT_SUFFIX_TEMPLATE.format("[mcu]?m"),
    re.IGNORECASE,
)
_TIME_COLUMN = re.compile(
    r"(?:t|time|times|wav ?time|sec|seconds)" + _UNIT_SUFFIX_TEMPLATE.format(r"\w+"), re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class SensorData:
    """The contents of an EMA file in its own names, axes and units. Unstated fields are None."""

    positions: Mapping[str, np.ndarray]
    """Sensor name -> (sample_count, 2 or 3), with NaN for a dropout."""
    times: np.ndarray | None = None
    time_unit: str | None = None
    rate_hz: float | None = None
    unit: str | None = None
    jaw_length_mm: float | None = None
    audio: Audio | None = None


def group_sensor_columns(
    path: Path, column_names: Sequence[str], read_column: Callable[[int], np.ndarray]
) -> SensorData:
    """Group the columns with names such as `time (ms)`, `TT_x`, `TTy` and `T1_pz` by sensor.

    `read_column` takes a column index and returns shape (sample_count,). All positions are
    converted to the first length unit that a column name states.
    """
    indices_by_sensor: dict[str, dict[str, int]] = {}
    units_by_index: dict[int, str] = {}
    times = time_unit = None
    for index, name in enumerate(column_names):
        if times is None and (match := _TIME_COLUMN.fullmatch(name)):
            stated_unit = (match["unit"] or "").lower()
            times = read_column(index)
            time_unit = stated_unit if stated_unit in SECONDS_PER_UNIT else None
        elif match := _COORDINATE_COLUMN.fullmatch(name):
            indices = indices_by_sensor.setdefault(match["sensor"].lower(), {})
            if indices.setdefault(match["axis"].lower(), index) != index and len(indices) > 1:
                check_unique_names(path, [name, name])
            if match["unit"]:
                units_by_index[index] = match["unit"].lower()
    unit = next(iter(units_by_index.values()), None)

    def read_in_common_unit(index: int) -> np.ndarray:
        if unit is None or index not in units_by_index:
            return read_column(index)
        scale = MILLIMETRES_PER_UNIT[units_by_index[index]] / MILLIMETRES_PER_UNIT[unit]
        return read_column(index) * scale

    sensors = {name: indices for name, indices in indices_by_sensor.items() if len(indices) > 1}
    common_axes = mode([frozenset(indices) for indices in sensors.values()] or [frozenset()])
    positions = {}
    for name, indices in sensors.items():
        values = np.column_stack([read_in_common_unit(index) for index in indices.values()])
        # A midsagittal export omits one axis for all coils. One coil that lacks an axis is dead.
        fill_value = 0 if common_axes <= indices.keys() else np.nan
        positions[name] = np.full((len(values), 3), fill_value, float)
        positions[name][:, ["xyz".index(axis) for axis in indices]] = values
    return SensorData(positions, times, time_unit, unit=unit)


def split_sensor_array(
    path: Path, positions: np.ndarray, names_by_number: Mapping[int, str]
) -> dict[str, np.ndarray]:
    """Split `positions`, (sample_count, sensor_count, axis_count), into an array for each sensor.

    The key of a sensor without a name is its number, counted from 1.
    """
    sensors = positions.swapaxes(0, 1)
    names = [names_by_number.get(number) or str(number) for number in range(1, len(sensors) + 1)]
    check_unique_names(path, names)
    return dict(zip(names, sensors, strict=True))


def check_unique_names(path: Path, sensor_names: Iterable[str]) -> None:
    """Raise `InputError` if two sensors have the same name, which would hide one of them."""
    sensor_names = list(sensor_names)
    counts = Counter(map(fold_name, sensor_names))
    for name in sensor_names:
        if counts[fold_name(name)] > 1:
            raise InputError(
                "{path} has two sensors or columns named {name!r}. Rename or remove one.",
                path=path,
                name=name,
            )


def create_damaged_file_error(path: Path, reason: Message) -> InputError:
    """Return the error for an EMA file that cannot be parsed."""
    return InputError(
        "{path} is damaged ({reason}). Copy or export it again.", path=path, reason=reason
    )
