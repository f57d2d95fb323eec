import numpy as np
import pytest

from articulens.core.base.track import Label
from articulens.training.augmentation.accents import shift_vowel_formants
from articulens.training.augmentation.excerpts import SourceRecording, mask_reduced_phones
from articulens.training.augmentation.isolated_words import IsolatedWordSampler

FREQUENCIES_HZ = np.arange(257) * 31.25


def test_an_accent_raises_the_start_of_ae_and_leaves_the_consonants():
    times, rng = np.arange(60) / 100, np.random.default_rng(0)
    spectra = np.tile(np.exp(-(((FREQUENCIES_HZ - 720) / 80) ** 2)), (60, 1))
    shifted = [shift_vowel_formants(spectra, times, Label("æ", 0.1, 0.5), rng) for _ in range(40)]
    first_formant = FREQUENCIES_HZ[np.argmax(shifted, axis=2)].mean(axis=0)
    assert first_formant[15] < 660
    assert first_formant[[0, 45, 59]] == pytest.approx(720, abs=15)


def sample_isolated_words(initial, vowel, language):
    """Return 100 excerpts of a syllable with 60 ms of silence, 80 ms of noise and a vowel."""
    rng = np.random.default_rng(0)
    samples = rng.normal(size=8000) * (np.arange(8000) >= 960)
    phones = [Label(initial, 0, 0.14), Label(vowel, 0.14, 0.3)]
    source = SourceRecording(samples, phones, np.zeros(0), np.full(50, 120), np.ones(50))
    return [IsolatedWordSampler([source], language).sample_excerpt(rng) for _ in range(100)]


def test_a_careful_s_is_longer_than_a_careful_z_even_if_derived_from_it():
    excerpts = [
        p
        for initial in ("s", "ts")
        for p in sample_isolated_words(initial, "a", "zh")
        if p.noise_frames
    ]
    z, s = (
        [p.noise_frames for p in excerpts if p.source.phones[0].text == symbol]
        for symbol in ("ts", "s")
    )
    assert len(z) > 1.5 * len(s) > 0
    assert 6 <= min(z) < max(z) < min(s)


def test_a_vowel_gets_an_h_in_place_of_its_own_consonant():
    with_h_onset = [
        excerpt for excerpt in sample_isolated_words("s", "ɛ", "en") if excerpt.breath_frames
    ]
    assert len(with_h_onset) > 10
    for excerpt in with_h_onset:
        h, vowel = excerpt.source.phones
        assert (h.text, vowel.text) == ("h", "ɛ")
        assert excerpt.times[0] > 0.16 and excerpt.times[excerpt.breath_frames - 1] < vowel.start


def test_a_short_ae_gets_zero_confidence():
    phones = [Label("æ", 0, 0.05), Label("ɛ", 0.1, 0.15), Label("æ", 0.2, 0.35)]
    assert [phone.confidence for phone in mask_reduced_phones(phones, "en")] == [0, 1, 1]
