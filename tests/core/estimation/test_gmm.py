from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import articulens
from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.base.channels import CHANNELS, DRD_CHANNELS
from articulens.core.base.errors import InputError
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.estimation import gmm
from articulens.core.estimation.model_files import read_model, save_model
from articulens.core.estimation.registry import load_estimator
from articulens.core.features.voice_activity import find_speech_span

CHANNEL_NAMES = [channel.name for channel in DRD_CHANNELS]
REST_POSE = [channel.rest for channel in DRD_CHANNELS]


def estimate_movement(samples):
    return load_estimator("gmm").estimate(samples.astype(np.float32), None).to_array(CHANNEL_NAMES)


@pytest.fixture(scope="module")
def speech(examples):
    return read_audio(examples / "amiable.wav", SPEECH_RATE).samples


@pytest.fixture(scope="module")
def mixture():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(3, 19, 60))
    return {
        "channels": np.array(["La", "TT_y"]),
        "trajectory": np.array(False),
        "weights": np.array([0.2, 0.3, 0.5]),
        "means": rng.normal(0, 0.3, (3, 19)),
        "covariances": factors @ factors.swapaxes(1, 2) / 60,
    }


def test_the_mapping_is_equations_1_to_3(mixture):
    acoustics = np.random.default_rng(1).normal(size=(20, 17))
    densities, expected = [], []
    for w, mean, cov in zip(
        *(mixture[n] for n in ("weights", "means", "covariances")), strict=True
    ):
        densities.append(w * multivariate_normal(mean[:17], cov[:17, :17]).pdf(acoustics))
        slope = cov[17:, :17] @ np.linalg.inv(cov[:17, :17])
        expected.append(mean[17:] + (acoustics - mean[:17]) @ slope.T)
    reference = np.einsum("mt,mtc->tc", densities / np.sum(densities, axis=0), expected)
    np.testing.assert_allclose(
        gmm.load_gmm_estimator(mixture).compute_conditional_mean(acoustics), reference, atol=1e-4
    )


def test_the_estimate_is_smooth_and_below_the_palate(mixture):
    acoustics = np.random.default_rng(1).normal(0, 0.2, (1000, 17))
    estimator = gmm.load_gmm_estimator(
        mixture | {"means": mixture["means"] * 0 + np.r_[[0] * 17, 0.5, 0]}
    )
    track = estimator.estimate_from_features(acoustics, np.ones(1000, bool))
    power = abs(np.fft.rfft(track["La"] - track["La"].mean())) ** 2
    assert power[220:].sum() < 0.002 * power.sum()
    assert estimator.compute_conditional_mean(acoustics)[:, 1].max() > 0.1
    assert track["TT_y"].max() == 0


def test_a_is_open_i_spread_and_high_and_u_round(examples):
    def estimate_pose(syllable):
        samples = read_audio(examples / "mandarin" / f"{syllable}.ogg", SPEECH_RATE).samples
        middle = np.array_split(estimate_movement(samples)[find_speech_span(samples)], 3)[1]
        return dict(zip(CHANNEL_NAMES, middle.mean(axis=0), strict=True))

    a, i, u = map(estimate_pose, ("a", "yi", "wu"))
    assert a["La"] > 1.4 * max(i["La"], u["La"])
    assert i["TB_y"] > a["TB_y"] + 0.25
    assert i["Lw"] > u["Lw"] + 0.25
    assert u["LU_z"] > max(i["LU_z"], a["LU_z"]) + 0.08


@pytest.mark.parametrize("level", [0, 0.001, 0.1])
@pytest.mark.parametrize("kind", ["hiss", "rumble"])
def test_silence_and_room_noise_leave_the_mouth_at_rest(kind, level):
    noise = np.random.default_rng(0).normal(size=32000)
    noise = np.convolve(noise, 0.2 * 0.98 ** np.arange(300), "valid") if kind == "rumble" else noise
    assert abs(estimate_movement(level * noise) - REST_POSE).max() < 1e-6


@pytest.mark.parametrize(("gain", "offset"), [(0.003, 0), (-3, 0), (1, 0.3), (0.05, -0.2)])
def test_level_and_offset_change_nothing(speech, gain, offset):
    np.testing.assert_allclose(
        estimate_movement(gain * speech + offset), estimate_movement(speech), atol=0.01
    )


@pytest.mark.parametrize(
    ("rate", "error"), [(8000, 0.03), (11025, 0.03), (22050, 0.01), (48000, 0.01)]
)
def test_the_sample_rate_changes_little(speech, rate, error):
    resampled = Audio(speech, SPEECH_RATE).resampled(rate).resampled(SPEECH_RATE).samples
    assert (
        abs(estimate_movement(resampled[: len(speech)]) - estimate_movement(speech)).mean() < error
    )


@pytest.mark.parametrize("length", [1, 80, 161, 500])
def test_the_shortest_audio_gives_its_frames(speech, length, fixtures):
    for method in (
        load_estimator("gmm"),
        load_estimator(model=fixtures / "stored" / "model-1.npz"),
    ):
        track = method.estimate(speech[8000 : 8000 + length], None)
        assert len(track) == -(-length // 160)
        assert np.isfinite(track["La"]).all()


def test_a_model_of_format_1_opens(examples, fixtures):
    track = articulens.analyze(examples / "mandarin/a.ogg", model=fixtures / "stored/model-1.npz")
    assert list(track.channels) == ["La", "TB_y"]
    assert track["La"].max() == pytest.approx(0.6, abs=0.3)


def test_a_newer_model_asks_for_an_update(mixture, tmp_path):
    np.savez(tmp_path / "model.npz", format=2, method="gmm", **mixture)
    with pytest.raises(InputError, match="Update Articulens"):
        load_estimator(model=tmp_path / "model.npz")


def test_a_model_cannot_run_code(mixture, tmp_path):
    class PicklePayload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    save_model(tmp_path / "model.npz", "gmm", mixture | {"weights": np.array([PicklePayload()])})
    with pytest.raises(InputError, match="not a whole Articulens model"):
        load_estimator(model=tmp_path / "model.npz")
    assert not (tmp_path / "ran").exists()


@given(
    st.sampled_from(["channels", "trajectory", "weights", "means", "covariances"]),
    st.sampled_from([0, -1, np.nan, "pitch", [], ["La"], ["La", "La"], [[1]], None]),
    st.booleans(),
)
def test_a_damaged_model_gives_a_track_or_an_input_error(
    fixtures, tmp_path_factory, speech, name, invalid_value, fill
):
    _, arrays = read_model(fixtures / "stored" / "model-1.npz")
    arrays = {
        **arrays,
        name: np.resize(invalid_value, arrays[name].shape) if fill else np.array(invalid_value),
    }
    save_model(path := tmp_path_factory.getbasetemp() / "damaged.npz", "gmm", arrays)
    with suppress(InputError):
        track = load_estimator(model=path).estimate(speech[8000:12000], None)
        assert np.isfinite(track.to_array(track.channels.keys() & CHANNELS)).all()
