"""Simulation of other speakers by vocal tract length perturbation and a new excitation."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from ...core.base.timing import SPEECH_RATE, seconds_to_frames
from ...core.features.log_mel import FFT_SIZE, HANN_WINDOW, MEL_FILTERS
from ...core.features.mel import compute_power_spectrum
from .accents import shift_vowel_formants
from .excerpts import Excerpt
from .vocoder import (
    BIN_FREQUENCIES_HZ,
    compute_spectral_envelope,
    sample_white_noise,
    synthesize_excitation,
)

_RESYNTHESIS_PROBABILITY, _WORD_RESYNTHESIS_PROBABILITY = 0.35, 0.75


def simulate_speaker(excerpt: Excerpt, language: str, rng: np.random.Generator) -> np.ndarray:
    """Return the mel power of `excerpt` in a random voice, shape (frame_count, band_count)."""
    windows = sliding_window_view(excerpt.source.samples, len(HANN_WINDOW))
    starts = (excerpt.times * SPEECH_RATE).astype(int) - len(HANN_WINDOW) // 2
    frames = windows[starts.clip(0, len(windows) - 1)]
    spectra = compute_power_spectrum(frames * HANN_WINDOW, FFT_SIZE)
    formant_scale, pitch_scale = _sample_voice_scales(
        float(np.median(excerpt.source.pitch_hz)), rng
    )
    probability = _WORD_RESYNTHESIS_PROBABILITY if excerpt.is_isolated else _RESYNTHESIS_PROBABILITY
    has_new_excitation = rng.random() < probability
    if has_new_excitation or excerpt.is_isolated:
        pitch_hz, voicing = _interpolate_pitch(excerpt)
        envelope = compute_spectral_envelope(spectra, pitch_hz)
        if has_new_excitation:
            excitation = synthesize_excitation(pitch_hz * pitch_scale / formant_scale, voicing, rng)
        else:
            excitation = spectra / envelope
        breath = excitation[: excerpt.breath_frames]
        breath[:] = _sample_aspiration(len(breath), rng)
        if excerpt.vowel and language == "en":
            envelope = shift_vowel_formants(envelope, excerpt.times, excerpt.vowel, rng)
        spectra = envelope * excitation
    power = spectra @ _create_warped_filters(round(formant_scale, 2))
    if excerpt.is_isolated:
        power *= _sample_word_gain(excerpt, rng)[:, None]
    return power * 10 ** rng.uniform(-0.7, 0.7)


def _interpolate_pitch(excerpt: Excerpt) -> tuple[np.ndarray, np.ndarray]:
    """Return the pitch in Hz and the voicing of each frame. An isolated vowel is fully voiced."""
    source, times = excerpt.source, excerpt.times
    pitch_hz, voicing = (
        np.interp(seconds_to_frames(times), range(len(values)), values)
        for values in (source.pitch_hz, source.voicing)
    )
    if vowel := excerpt.vowel:
        voicing[(times > vowel.start + 0.01) & (times < vowel.end - 0.01)] = 1
    return pitch_hz, voicing


def _sample_aspiration(frame_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the excitation of an h: faint noise that is attenuated below the first formant."""
    high_pass = expit(3 * np.log((BIN_FREQUENCIES_HZ + 50) / rng.uniform(500, 2500)))
    return sample_white_noise(frame_count, rng) * high_pass * 10 ** rng.uniform(-2.6, -0.8)


def _sample_word_gain(excerpt: Excerpt, rng: np.random.Generator) -> np.ndarray:
    """Return a power gain for each frame, with fades, a muted closure and maybe a soft onset."""
    frame_count, closure_frames = len(excerpt.times), excerpt.closure_frames
    fade_out = np.arange(frame_count, 0, -1) / rng.uniform(1, 9)
    gain = np.minimum(np.arange(1, frame_count + 1) / 3, fade_out).clip(0, 1) ** 3
    gain[:closure_frames] *= 10 ** rng.uniform(-4.5, -2)
    gain[closure_frames:][: excerpt.noise_frames] *= 10 ** rng.triangular(-0.3, 0.2, 1.2)
    # A stop must keep its burst, or the network would predict a stop before any vowel.
    onset = gain[closure_frames:][: int(rng.triangular(0, 0, min(excerpt.noise_frames or 8, 13)))]
    onset *= np.logspace(-2.5, 0, len(onset), endpoint=False)
    return gain


def _sample_voice_scales(pitch_hz: float, rng: np.random.Generator) -> tuple[float, float]:
    """Return factors for the formants and the pitch of a speaker whose pitch is `pitch_hz`."""
    max_scale = float(np.interp(pitch_hz, [120, 270], [1.32, 1.1]))
    if rng.random() < np.interp(pitch_hz, [140, 270], [0.45, 0.2]):  # A high or child's voice.
        formant_scale = rng.triangular(1, (1 + max_scale) / 2, max_scale)
        return formant_scale, max(rng.triangular(160, 260, 460) / pitch_hz, formant_scale)
    formant_scale = rng.triangular(0.86, 1.0, max_scale - 0.06)
    return formant_scale, formant_scale * rng.triangular(0.75, 1, 1.35)


@cache
def _create_warped_filters(scale: float) -> np.ndarray:
    """Return mel filters (bin_count, band_count) that multiply all frequencies by `scale`."""
    bins = np.arange(len(BIN_FREQUENCIES_HZ))
    source_bins = np.minimum(bins / scale, bins[-12])
    return (np.maximum(0, 1 - abs(bins[:, None] - source_bins)) @ MEL_FILTERS).astype(np.float32)
