import numpy as np
import pytest

from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.audio.wsola import retime_audio
from articulens.core.base.tasks import run_task
from articulens.core.features.framing import compute_loudness_db
from articulens.core.features.pitch import estimate_pitch


def slow_down(audio, speed):
    positions = np.arange(round(audio.frame_count / speed)) * speed
    return Audio(run_task(retime_audio(audio, positions)), audio.rate)


def synthesize_voice(pitch_hz, seconds, rate):
    times = np.arange(round(seconds * rate)) / rate
    return (
        sum(np.sin(2 * np.pi * pitch_hz * n * times) / n for n in range(1, 9)).astype(np.float32)
        / 4
    )


@pytest.mark.parametrize(("pitch_hz", "rate"), [(80, 8000), (130, 22050), (310, 48000)])
def test_a_quarter_speed_keeps_the_pitch_and_the_loudness(pitch_hz, rate):
    audio = Audio(synthesize_voice(pitch_hz, 0.5, rate), rate)
    stretched = slow_down(audio, 0.25)
    assert stretched.duration == pytest.approx(2, abs=0.001)
    middle = stretched.resampled(16000).samples[3000:-3000]
    assert np.median(estimate_pitch(middle)) == pytest.approx(pitch_hz, rel=0.01)
    assert middle.std() == pytest.approx(audio.samples.std(), rel=0.05)


@pytest.mark.parametrize("speed", [0.25, 0.6])
def test_each_syllable_plays_at_its_mapped_time(speed):
    rate, centers = 22050, [0.2, 1.37, 9.8]
    samples = np.zeros(10 * rate, np.float32)
    syllable = synthesize_voice(120, 0.12, rate) * np.hanning(round(0.12 * rate))
    for middle in centers:
        samples[round((middle - 0.06) * rate) :][: len(syllable)] = syllable
    power = slow_down(Audio(samples, rate), speed).samples ** 2
    times = np.arange(len(power)) / rate
    for middle in centers:
        is_near = abs(times - middle / speed) < 0.15 / speed
        assert np.average(times[is_near], weights=power[is_near]) == pytest.approx(
            middle / speed, abs=0.01
        )


def test_real_speech_keeps_its_loudness_frame_by_frame(examples):
    audio = read_audio(examples / "amiable.wav", 16000)
    before, after = (
        compute_loudness_db(audio.samples),
        compute_loudness_db(slow_down(audio, 0.25).samples),
    )
    correlations = {
        lag: np.corrcoef(before[:-2], np.roll(after, -lag)[:-8:4])[0, 1] for lag in range(-4, 5)
    }
    assert abs(max(correlations, key=correlations.get)) <= 1
    assert correlations[0] > 0.97


def test_slowed_noise_does_not_become_periodic():
    noise = np.random.default_rng(1).normal(0, 0.1, 8000).astype(np.float32)
    stretched = slow_down(Audio(noise, 16000), 0.25).samples
    autocorrelations = [
        abs(stretched[lag:] @ stretched[:-lag]) / (stretched @ stretched) for lag in range(20, 400)
    ]
    assert max(autocorrelations) < 0.1
    assert stretched.std() == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize("sample_count", [1, 80, 161])
def test_audio_of_a_few_samples_can_be_slowed(sample_count):
    audio = Audio(np.full(sample_count, 0.1, np.float32), 16000)
    assert len(slow_down(audio, 0.25).samples) == audio.frame_count * 640
