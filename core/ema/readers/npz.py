"""Reader of NumPy .npz files.

A file has `positions`, shape (sample_count, sensor_count, axis_count), or one array of shape
(sample_count, axis_count) for each sensor.
"""

from pathlib import Path

from ...base.errors import InputError
from ...base.messages import Message
from ...base.npz import read_arrays
from ..units import MILLIMETRES_PER_UNIT
from .sensors import SensorData, create_damaged_file_error, split_sensor_array

_METADATA_KEYS = ("coils", "time", "rate", "unit", "jaw_length_mm")


def read_npz_sensors(path: Path) -> SensorData:
    """Read the sensor positions and the optional metadata arrays of an .npz file."""
    arrays = read_arrays(
        path, create_damaged_file_error(path, Message("it is not an archive of plain arrays"))
    )
    try:
        if "positions" in arrays:
            names = arrays["coils"].astype(str).ravel().tolist() if "coils" in arrays else []
            positions = split_sensor_array(
                path, arrays["positions"].astype(float), dict(enumerate(names, 1))
            )
            if names and len(names) != len(positions):
                raise InputError(
                    "{path} has {name_count} names in `coils` and {sensor_count} sensors in "
                    "`positions`. Give one name for each sensor.",
                    path=path,
                    name_count=len(names),
                    sensor_count=len(positions),
                )
        else:
            positions = {
                name: array.astype(float)
                for name, array in arrays.items()
                if array.ndim == 2 and name not in _METADATA_KEYS
            }
        rate_hz, jaw_length_mm = (
            float(arrays[key].item()) if key in arrays else None
            for key in ("rate", "jaw_length_mm")
        )
        times = arrays["time"].astype(float).ravel() if "time" in arrays else None
    except (ValueError, TypeError) as error:
        reason = Message("`positions`, `time` or `rate` has the wrong type or shape")
        raise create_damaged_file_error(path, reason) from error
    unit = str(arrays["unit"]) if "unit" in arrays else None
    if unit is not None and unit not in MILLIMETRES_PER_UNIT:
        raise InputError(
            "In {path}, `unit` must be one of {units}, got {unit!r}.",
            path=path,
            units=", ".join(MILLIMETRES_PER_UNIT),
            unit=unit,
        )
    return SensorData(positions, times, rate_hz=rate_hz, unit=unit, jaw_length_mm=jaw_length_mm)
