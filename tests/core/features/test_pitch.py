import numpy as np
import pytest
from scipy.signal import lfilter

from articulens.core.audio.decoding import read_audio
from articulens.core.features.pitch import estimate_pitch
from articulens.core.features.smoothing import apply_low_pass
from articulens.core.features.voice_activity import detect_speech


def synthesize_vowel(frequency_hz, seconds=0.5):
    times = np.arange(seconds * 16000) / 16000
    voice = sum(
        np.sin(2 * np.pi * n * frequency_hz * times) / n for n in range(1, int(4000 / frequency_hz))
    )
    samples = lfilter([1], [1, -1.94 * np.cos(2 * np.pi * 700 / 16000), 0.94], voice)
    return (0.3 * samples / abs(samples).max()).astype(np.float32)


@pytest.mark.parametrize("frequency_hz", [75, 110, 175, 240, 350, 520])
def test_the_pitch_of_a_vowel_is_detected(frequency_hz):
    assert estimate_pitch(synthesize_vowel(frequency_hz))[5:-5] == pytest.approx(
        frequency_hz, rel=0.015
    )


def test_noise_has_no_pitch_and_is_no_speech():
    noise = np.random.default_rng(0).normal(0, 0.02, 32000).astype(np.float32)
    assert not estimate_pitch(noise).any()
    assert not detect_speech(noise).any()


def test_a_vowel_that_fills_the_recording_is_speech():
    assert detect_speech(synthesize_vowel(200))[3:-3].all()


def test_speech_is_detected_between_its_pauses(examples):
    speech = detect_speech(read_audio(examples / "amiable.wav", 16000).samples)
    assert speech[35:270].all()
    assert not speech[305:].any()


@pytest.mark.parametrize(("frequency_hz", "gain"), [(3, 1), (15, 0.5), (30, 0)])
def test_the_filter_cuts_at_15_hz_without_delay(frequency_hz, gain):
    wave = np.sin(2 * np.pi * frequency_hz * np.arange(200) / 100)
    assert apply_low_pass(wave)[20:-20] == pytest.approx(gain * wave[20:-20], abs=0.02)
