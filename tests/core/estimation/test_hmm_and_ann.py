"""The shipped models of the second paper's methods."""

import numpy as np
import pytest

from articulens import analyze
from articulens.core.audio.decoding import read_audio
from articulens.core.base.channels import CHANNELS, LIP_CLOSURE_THRESHOLD
from articulens.core.estimation.registry import load_estimator
from articulens.core.phonetics.inventory import load_languages
from articulens.training.augmentation.degradation import simulate_telephone

for_each_method = pytest.mark.parametrize("method", ["hmm", "ann"])


@pytest.mark.parametrize(("length", "level"), [(80, 0.01), (16000, 0), (16000, 0.003)])
@for_each_method
def test_silence_and_room_noise_leave_the_mouth_at_rest(method, length, level):
    noise = np.random.default_rng(0).normal(0, level, length).astype(np.float32)
    track = load_estimator(method).estimate(noise, None)
    assert (len(track), track.phones, track.language) == (-(-length // 160), (), None)
    for name, values in track.channels.items():
        np.testing.assert_allclose(values, CHANNELS[name].rest, atol=1e-6)


@for_each_method
def test_a_is_open_i_is_spread_and_high_and_u_is_round(method, examples):
    def estimate_pose(syllable):
        track = analyze(examples / "mandarin" / f"{syllable}.ogg", method=method)
        voiced = track["voicing"] > 0.5
        return {name: np.median(values[voiced]) for name, values in track.channels.items()}

    a, i, u = map(estimate_pose, ("zha", "yi", "wu"))
    assert a["La"] > max(i["La"], u["La"])
    assert i["TB_y"] > a["TB_y"]
    assert i["Lw"] > u["Lw"]


@for_each_method
def test_the_lips_close_in_a_sentence_with_m_and_b(method, examples):
    opening = analyze(examples / "amiable.wav", method=method)["La"]
    first, last = np.flatnonzero(opening > 0.2)[[0, -1]]
    assert 0.02 < np.mean(opening[first:last] <= LIP_CLOSURE_THRESHOLD) < 0.5


@for_each_method
def test_telephone_speech_correlates_with_the_original(method, examples):
    samples = read_audio(examples / "amiable.wav", 16000).samples
    tracks = [
        load_estimator(method).estimate(x, None) for x in (samples, simulate_telephone(samples))
    ]
    assert np.corrcoef(tracks[0]["La"], tracks[1]["La"])[0, 1] > 0.7


def test_each_language_has_models_of_its_own_phones():
    for code, loop in load_estimator("hmm").loops.items():
        assert len(set(loop.symbols.tolist()) ^ {"", *load_languages()[code].phones}) <= 2
