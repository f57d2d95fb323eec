"""Formant shifts that simulate other English accents and careful speech."""

import numpy as np

from ...core.base.track import Label
from ...core.phonetics.inventory import find_phone
from .vocoder import BIN_FREQUENCIES_HZ

_MAX_SHIFTED_HZ = 3300
_FADE_SECONDS = 0.03
_FORMANT_SHIFTS = {
    # Typical F1 and F2 in Hz, then their maximum shifts in per cent at the start and at the end.
    "ɪ": [(450, 1950), (0, 6), (14, -3)],
    "ɛ": [(600, 1750), (24, 0), (20, -2)],
    "æ": [(720, 1750), (-26, 20), (0, -6)],
    "ʌ": [(640, 1350), (10, -14), (-4, 26)],
    "ɑ": [(750, 1250), (12, 10), (-4, 30)],
    "ɔ": [(600, 950), (30, 20), (16, 60)],
    "ʊ": [(480, 1300), (0, -18), (10, 12)],
    "u": [(370, 1450), (8, -30), (0, -36)],
    "eɪ": [(480, 2050), (-8, 8), (-12, 10)],
    "aɪ": [(650, 1550), (6, -4), (-32, 34)],
    "aʊ": [(700, 1350), (0, 0), (-22, -22)],
    "oʊ": [(520, 1100), (0, -14), (-12, -20)],
}
"""Model-written. Careful diphthongs reach their targets; lax vowels glide to the centre; and in the
Northern Cities Shift æ is raised, ɛ and ɔ are lowered, and ɑ is fronted."""


def shift_vowel_formants(
    spectra: np.ndarray, times: np.ndarray, vowel: Label, rng: np.random.Generator
) -> np.ndarray:
    """Warp F1 and F2 during `vowel`. `spectra` is (frame_count, bin_count), at `times` seconds."""
    if vowel.text not in _FORMANT_SHIFTS:
        return spectra
    typical_hz, *max_shifts = np.array(_FORMANT_SHIFTS[vowel.text])
    min_strength = 0.4 if find_phone(vowel.text, "en").glide else -0.3
    strength = rng.triangular(min_strength, 0.6, 1.1) + rng.normal(0, 0.15, (2, 2))
    start_shift, end_shift = max_shifts * strength / 100
    glide_span = vowel.start + np.array([0.25, 0.75]) * (vowel.end - vowel.start)
    progress = np.interp(times, glide_span, [0, 1])[:, None]
    fade = np.minimum(times - vowel.start, vowel.end - times) / _FADE_SECONDS + 1
    shifts = (start_shift + progress * (end_shift - start_shift)) * fade.clip(0, 1)[:, None]
    bins_hz = BIN_FREQUENCIES_HZ
    knots_hz = np.r_[0, typical_hz, _MAX_SHIFTED_HZ, bins_hz[-1]]
    shifted_knots_hz = np.sort(knots_hz * (1 + np.pad(shifts, [(0, 0), (1, 2)])))
    warped_spectra = [
        np.interp(np.interp(bins_hz, frame_knots_hz, knots_hz), bins_hz, spectrum)
        for spectrum, frame_knots_hz in zip(spectra, shifted_knots_hz, strict=True)
    ]
    return np.array(warped_spectra, np.float32)
