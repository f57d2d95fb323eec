import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.audio.decoding import read_audio
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.features.framing import frame_signal
from articulens.core.features.lsp import (
    LPC_ORDER,
    compute_line_spectral_pairs,
    compute_lpc_coefficients,
    compute_lsp_features,
)


@pytest.fixture(scope="module")
def speech(examples):
    return read_audio(examples / "amiable.wav", SPEECH_RATE).samples


@pytest.fixture(scope="module")
def windowed_frames(speech):
    return frame_signal(speech.astype(float), 0.02) * np.hamming(320)


def compute_pysptk_lsps(windowed_frames):
    pysptk = pytest.importorskip("pysptk")
    predictors = (pysptk.lpc(frame, LPC_ORDER, min_det=1e-30) for frame in windowed_frames)
    return np.array([pysptk.lpc2lsp(a, numsp=512, maxiter=20, eps=1e-12)[1:] for a in predictors])


def test_lsps_equal_those_of_pysptk(windowed_frames):
    actual = compute_line_spectral_pairs(compute_lpc_coefficients(windowed_frames))
    np.testing.assert_allclose(actual, compute_pysptk_lsps(windowed_frames), atol=1e-5)


def test_lsps_equal_those_stored_from_pysptk(windowed_frames, fixtures):
    stored = json.loads((fixtures / "pysptk-lsp.json").read_text())
    actual = compute_line_spectral_pairs(
        compute_lpc_coefficients(windowed_frames[stored["frames"]])
    )
    np.testing.assert_allclose(actual, stored["radians"], atol=1e-5)


@given(st.lists(st.floats(0.03, 1), min_size=LPC_ORDER + 1, max_size=LPC_ORDER + 1))
def test_any_frequencies_are_recovered_from_their_polynomial(gaps):
    frequencies = np.pi * np.cumsum(gaps)[:-1] / sum(gaps)
    halves = [
        np.poly(
            [fixed, *np.exp(1j * frequencies[first::2]), *np.exp(-1j * frequencies[first::2])]
        ).real
        for first, fixed in enumerate((-1, 1))
    ]
    actual = compute_line_spectral_pairs(np.mean(halves, axis=0)[None, :-1])
    np.testing.assert_allclose(actual[0], frequencies, atol=1e-3)


def test_features_depend_on_neither_level_nor_offset(speech):
    features = compute_lsp_features(speech)
    assert features.shape == (-(-len(speech) // 160), 17)
    np.testing.assert_allclose(compute_lsp_features(speech / 1000), features, atol=1e-3)
    np.testing.assert_allclose(compute_lsp_features(speech + np.float32(0.3)), features, atol=1e-3)


@pytest.mark.parametrize(
    "samples", [np.zeros(800), np.ones(80), np.sin(np.arange(800)), (-1.0) ** np.arange(800)]
)
def test_silence_and_pure_tones_have_ascending_frequencies(samples):
    frequencies = compute_lsp_features(samples.astype(np.float32))[:, 1:]
    assert (np.diff(frequencies, prepend=0, append=np.pi) > 0).all()
