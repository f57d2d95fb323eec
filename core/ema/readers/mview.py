"""Reader of MVIEW .mat files (Haskins, USC-TIMIT): structs of NAME, SRATE and SIGNAL."""

from pathlib import Path

import numpy as np

from ...audio.buffer import Audio
from ...base.errors import InputError
from ...base.messages import Message
from .matlab import PARSE_ERRORS, iterate_struct_arrays
from .sensors import SensorData, check_unique_names, create_damaged_file_error

_REQUIRED_FIELDS = {"NAME", "SRATE", "SIGNAL"}
_AUDIO_RATES_HZ = range(4000, 400_000)


def read_mview(path: Path) -> SensorData:
    """Read the coils of an MVIEW file, and its first signal at an audio rate."""
    data = path.read_bytes()
    if data.startswith(b"MATLAB 7.3"):
        raise InputError("{path} is in MATLAB's HDF5 format. Save it again with -v7.", path=path)
    try:
        structs = next(
            (s for s in iterate_struct_arrays(data) if s and s[0].keys() >= _REQUIRED_FIELDS), []
        )
        signals = [
            (
                struct["NAME"].strip(),
                float(struct["SRATE"].item()),
                np.empty((0, 0)) if struct["SIGNAL"] is None else struct["SIGNAL"],
            )
            for struct in structs
            if struct["SIGNAL"] is None or struct["SIGNAL"].ndim == 2
            if struct["SRATE"] is not None and struct["SRATE"].size
        ]
        audio_signals = [
            Audio(_normalize_audio(signal), round(rate_hz))
            for _, rate_hz, signal in signals
            if signal.size and round(rate_hz) in _AUDIO_RATES_HZ
        ]
    except (*PARSE_ERRORS, AttributeError) as error:
        reason = Message("it is not a complete MATLAB file")
        raise create_damaged_file_error(path, reason) from error
    coils = [
        (name, rate_hz, signal)
        for name, rate_hz, signal in signals
        if signal.shape[1] != 1 and rate_hz < _AUDIO_RATES_HZ.start
    ]
    rates_hz = {rate_hz for _, rate_hz, signal in coils if signal.size}
    if not rates_hz:
        raise InputError(
            "{path} has no coils as structs of NAME, SRATE and SIGNAL. Save it in MVIEW's layout.",
            path=path,
        )
    if len(rates_hz) > 1:
        raise InputError(
            "The coils of {path} have different sample rates. Export them at one rate.", path=path
        )
    check_unique_names(path, [name for name, _, _ in coils])
    sample_count = min(len(signal) for _, _, signal in coils if signal.size)
    # An empty signal stays as a dead coil, so that the following coils keep their numbers.
    positions = {
        name: signal[:sample_count, :3] if signal.size else np.full((sample_count, 3), np.nan)
        for name, _, signal in coils
    }
    return SensorData(positions, rate_hz=rates_hz.pop(), audio=next(iter(audio_signals), None))


def _normalize_audio(signal: np.ndarray) -> np.ndarray:
    """Return mono float32 samples in [-1, 1]. MATLAB stores audio at an arbitrary scale."""
    channel_axis = np.argmin(signal.shape)
    samples = np.nan_to_num(signal.astype(float), posinf=0, neginf=0).mean(channel_axis)
    return (samples / max(1, np.abs(samples).max())).astype(np.float32)
