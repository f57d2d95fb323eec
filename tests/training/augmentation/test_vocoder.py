import numpy as np
import pytest

from articulens.training.augmentation.vocoder import (
    BIN_FREQUENCIES_HZ,
    compute_spectral_envelope,
    synthesize_excitation,
)

ENVELOPE = 1 + 30 * np.exp(-(((BIN_FREQUENCIES_HZ - 1500) / 400) ** 2))


@pytest.mark.parametrize("frequency_hz", [110, 220, 380])
def test_an_excitation_has_its_pitch_and_preserves_the_envelope(frequency_hz):
    pitch_hz = np.full(40, frequency_hz)
    excitation = synthesize_excitation(pitch_hz, np.ones(40), np.random.default_rng(0))
    peak, valley = (
        np.interp(n * frequency_hz, BIN_FREQUENCIES_HZ, excitation.mean(axis=0)) for n in (2, 2.5)
    )
    assert peak > 3 * valley
    actual = compute_spectral_envelope(excitation * ENVELOPE, pitch_hz).mean(axis=0)
    assert (
        abs(10 * np.log10(actual / ENVELOPE))[
            (frequency_hz < BIN_FREQUENCIES_HZ) & (BIN_FREQUENCIES_HZ < 7000)
        ].max()
        < 2.5
    )
