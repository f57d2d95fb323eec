"""Reader of Carstens .pos files: seven little-endian floats per sample and channel, xyz first."""

import json
import re
from pathlib import Path

import numpy as np

from ...base.errors import InputError
from ...base.files import read_text
from ...base.messages import Message
from ..corpus import CorpusDescription
from ..units import LengthUnit
from .sensors import SensorData, create_damaged_file_error, split_sensor_array

_VALUES_PER_CHANNEL = 7
_BYTES_PER_VALUE = 4
_AG500_CHANNEL_COUNT, _AG500_RATE_HZ = 12, 200
_AG501_HEADER = re.compile(
    rb"AG50xDATA_V\d+\s+(\d{1,8})\s+NumberOfChannels=([1-9]\d?)\s+SamplingFrequencyHz=(\d{1,4})\s"
)


def read_carstens_pos(path: Path, description: CorpusDescription) -> SensorData:
    """Read an AG501 file, or a headerless AG500 file at the described rate or else 200 Hz."""
    data = path.read_bytes()
    offset, channel_count, rate_hz = 0, _AG500_CHANNEL_COUNT, description.rate or _AG500_RATE_HZ
    if data.startswith(b"AG50x"):
        if not (header := _AG501_HEADER.match(data)):
            reason = Message("its header lacks the size, the channel count or the rate")
            raise create_damaged_file_error(path, reason)
        offset, channel_count, rate_hz = map(int, header.groups())
    sample_bytes = channel_count * _VALUES_PER_CHANNEL * _BYTES_PER_VALUE
    if len(data) <= offset or (len(data) - offset) % sample_bytes:
        reason = Message("it does not hold whole samples of {count} channels", count=channel_count)
        raise create_damaged_file_error(path, reason)
    values = np.frombuffer(data, "<f4", offset=offset)
    values = values.reshape(-1, channel_count, _VALUES_PER_CHANNEL)
    positions = split_sensor_array(path, values[..., :3], _read_channel_names(path, channel_count))
    return SensorData(positions, rate_hz=rate_hz, unit=LengthUnit.MILLIMETRE)


def _read_channel_names(path: Path, channel_count: int) -> dict[int, str]:
    """Return channel number -> name from the ema2wav config.json beside `path`, if there is one."""
    config_path = path.with_name("config.json")
    if not config_path.is_file():
        return {}
    try:
        allocation = json.loads(read_text(config_path)).get("channel_allocation", {})
        names = {int(number): name for name, number in allocation.items()}
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(
            "`channel_allocation` in {path} is unreadable. Correct or remove it.", path=config_path
        ) from error
    if len(names) < len(allocation) or not all(1 <= number <= channel_count for number in names):
        raise InputError(
            "`channel_allocation` in {config_path} must give each coil of {path} its own channel "
            "between 1 and {channel_count}. Correct or remove it.",
            config_path=config_path,
            path=path,
            channel_count=channel_count,
        )
    return names
