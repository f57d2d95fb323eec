"""Readers of EMA file formats. Each returns the file's own sensor names, axes and units."""

from pathlib import Path

from ...base.errors import InputError
from ...base.files import translate_read_errors
from ..corpus import CorpusDescription
from .carstens import read_carstens_pos
from .est import EST_MAGIC, read_est_track
from .mview import read_mview
from .npz import read_npz_sensors
from .sensors import SensorData
from .tables import read_coil_table

_MAX_FILE_BYTES = 1 << 30


def read_sensor_data(path: Path, description: CorpusDescription) -> SensorData:
    """Read the EMA file at `path` with the reader for its suffix or its first bytes."""
    with translate_read_errors(path), path.open("rb") as file:
        magic = file.read(len(EST_MAGIC))
        if not magic:
            raise InputError("The EMA file {path} is empty. Copy it again.", path=path)
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise InputError(
                "{path} is larger than 1 GB. Split it into shorter recordings.", path=path
            )
        match path.suffix.lower():
            case ".pos":
                return read_carstens_pos(path, description)
            case ".mat":
                return read_mview(path)
            case ".npz":
                return read_npz_sensors(path)
        if magic == EST_MAGIC:
            return read_est_track(path, description)
        return read_coil_table(path, description)
