import numpy as np
import pytest

from articulens.core.audio.decoding import read_audio
from articulens.core.features.cepstra import append_dynamics, compute_cepstra


@pytest.fixture(scope="module")
def speech(examples):
    return read_audio(examples / "amiable.wav", 16000).samples[:24000]


@pytest.mark.parametrize("length", [1, 80, 160, 161, 16000])
def test_there_are_13_values_for_every_10_ms_even_of_silence(length):
    features = compute_cepstra(np.zeros(length, np.float32))
    assert features.shape == (-(-length // 160), 13)
    assert np.isfinite(features).all()


def test_gain_changes_nothing(speech):
    np.testing.assert_allclose(compute_cepstra(speech / 100), compute_cepstra(speech), atol=0.01)


def test_audio_above_4_khz_changes_nothing(speech):
    whistle = 0.01 * np.sin(2 * np.pi * 6000 / 16000 * np.arange(len(speech)), dtype=np.float32)
    np.testing.assert_allclose(
        compute_cepstra(speech + whistle)[5:-5], compute_cepstra(speech)[5:-5], atol=0.05
    )


def test_deltas_and_accelerations_are_a_parabolas_derivatives():
    time = np.arange(20, dtype=np.float32)
    expected = np.column_stack([time**2, 2 * time, np.full(20, 2)])
    np.testing.assert_allclose(append_dynamics(time[:, None] ** 2)[4:-4], expected[4:-4], atol=1e-4)
