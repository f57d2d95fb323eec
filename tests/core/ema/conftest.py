import numpy as np
import pytest

from articulens.core.base.channels import DRD_CHANNELS


def _synthesize_channels(times):
    """Return slow waves that start at the DRD origin and stay there for 0.5 s."""
    speech_seconds = np.maximum(np.asarray(times) - 0.5, 0)
    amplitudes = {"Lw": -0.3, "La": 0.5, "Jw": 0.1, "TT_y": -0.6, "TB_y": -0.6, "TD_y": -0.5}
    return {
        channel.name: 2 * (channel.name == "Lw")
        + amplitudes.get(channel.name, 0.1) * np.sin(np.pi * speech_seconds * (2 + index // 5)) ** 2
        for index, channel in enumerate(DRD_CHANNELS)
    }


@pytest.fixture(scope="session")
def synthesize_channels():
    return _synthesize_channels


@pytest.fixture(scope="session")
def sample_coils(compute_sensor_positions):
    """Provide a function from a rate in Hz to 1.5 s of times and coil positions."""

    def create_samples(rate):
        times = np.arange(round(1.5 * rate)) / rate
        return times, compute_sensor_positions(_synthesize_channels(times))

    return create_samples


@pytest.fixture
def coils(sample_coils):
    return sample_coils(100)[1]


@pytest.fixture
def save_coils(tmp_path):
    """Write coils as a recording, with a corpus file if its text is given."""

    def write_recording(coils, toml=None, name="take.npz", rate=100):
        if toml is not None:
            (tmp_path / "corpus.toml").write_text(toml, encoding="utf-8")
        np.savez(tmp_path / name, rate=rate, **coils)
        return tmp_path / name

    return write_recording
