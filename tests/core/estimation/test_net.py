"""The shipped default model, on voices that it was not trained on."""

import numpy as np
import pytest

import articulens
from articulens.core.audio.decoding import read_audio
from articulens.core.base.channels import CHANNELS, DRD_CHANNELS, LIP_CLOSURE_THRESHOLD
from articulens.core.base.tasks import run_task
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.base.track import Track
from articulens.core.estimation.analysis import estimate_track
from articulens.core.estimation.registry import SHIPPED_MODEL_DIRECTORY, load_estimator
from articulens.core.features.voice_activity import find_speech_span
from articulens.training.corpora.alignments import get_label_frames

DRD = [channel.name for channel in DRD_CHANNELS]
VOWELS = ("a", "yi", "wu", "yu")


def estimate_movement(samples):
    return run_task(estimate_track(load_estimator(), samples.astype(np.float32), None))


def estimate_middle_pose(samples, prefix=()):
    span = find_speech_span(samples)
    middle = len(prefix) // 160 + (span.start + span.stop) // 2
    return estimate_movement(np.concatenate([prefix, samples])).cut(middle, middle + 1)


@pytest.fixture(scope="module")
def syllables(examples):
    return {p.stem: read_audio(p, SPEECH_RATE).samples for p in examples.glob("mandarin/*.ogg")}


@pytest.fixture(scope="module")
def sentence(examples):
    return read_audio(examples / "amiable.wav", SPEECH_RATE).samples


@pytest.fixture(scope="module")
def poses(syllables):
    return {vowel: estimate_middle_pose(syllables[vowel]) for vowel in VOWELS}


def test_the_model_is_under_ten_megabytes():
    assert (SHIPPED_MODEL_DIRECTORY / "net.npz").stat().st_size < 10e6


def test_every_channel_is_filled_within_its_range(sentence):
    track = estimate_movement(sentence)
    for name, channel in CHANNELS.items():
        assert channel.low - 1e-6 <= track[name].min() < track[name].max() <= channel.high + 1e-6
    assert all(0 < phone.confidence <= 1 for phone in track.phones)


def test_the_lips_close_for_bilabials_and_not_for_vowels(examples):
    track = articulens.analyze(examples / "amiable.wav")
    words = "He might even have been made amiable himself."
    aligned_phones = articulens.analyze(examples / "amiable.wav", text=words).phones
    closed = [
        track["La"][get_label_frames(p, 3)].min() <= LIP_CLOSURE_THRESHOLD
        for p in aligned_phones
        if p.text in "pbm"
    ]
    assert len(closed) == 6
    assert sum(closed) >= 5
    assert all(
        track["La"][get_label_frames(p)].max() > 0.15
        for p in aligned_phones
        if p.text in ("aɪ", "eɪ", "ɛ")
    )


def test_the_language_is_detected(sentence, syllables):
    assert estimate_movement(sentence).language == "en"
    languages = [estimate_movement(samples).language for samples in syllables.values()]
    assert languages.count("zh") > 0.6 * len(
        languages
    )  # One syllable can belong to either language.


def test_a_is_open_i_is_spread_and_high_and_u_is_round(poses):
    a, i, u = poses["a"], poses["yi"], poses["wu"]
    assert a["La"] > max(i["La"], u["La"]) + 0.1
    assert i["TB_y"] > a["TB_y"] + 0.3
    assert i["Lw"] > u["Lw"] + 0.25
    assert u["LU_z"] > i["LU_z"] + 0.08


def test_u_umlaut_has_the_tongue_of_i_and_the_lips_of_u(poses):
    def get_distance(vowel, channel):
        return abs(poses["yu"][channel] - poses[vowel][channel])

    assert get_distance("yi", "TB_z") < get_distance("wu", "TB_z")
    assert get_distance("wu", "Lw") < get_distance("yi", "Lw")


@pytest.mark.parametrize("vowel", VOWELS)
def test_a_pose_does_not_depend_on_what_came_before(vowel, poses, syllables, sentence):
    spread = np.linalg.norm(np.std([pose.to_array(DRD) for pose in poses.values()], axis=0))
    louder = np.append(10 * sentence[:32000], np.zeros(SPEECH_RATE // 2))
    for prefix in (np.zeros(31 * SPEECH_RATE), louder):
        difference = estimate_middle_pose(syllables[vowel], prefix).to_array(DRD) - poses[
            vowel
        ].to_array(DRD)
        assert np.linalg.norm(difference) < 0.15 * spread


def test_a_vowel_that_fills_the_recording_keeps_its_pose(syllables):
    def estimate_sustained_vowel(vowel):
        span = find_speech_span(syllables[vowel])
        middle = syllables[vowel][(span.start + span.stop) * 80 - 1200 :][:2400]
        return estimate_movement(np.tile(np.append(middle, middle[::-1]), 10)).cut(50, 250)

    a, i, u = map(estimate_sustained_vowel, ("a", "yi", "wu"))
    assert a["La"].min() > max(i["La"].max(), u["La"].max())
    assert i["Lw"].min() > u["Lw"].max()
    assert i["La"].min() > LIP_CLOSURE_THRESHOLD


@pytest.mark.parametrize("tilt", [0, 0.95])
@pytest.mark.parametrize("level", [0, 1e-4, 0.03])
def test_silence_and_room_noise_leave_the_mouth_at_rest(level, tilt):
    white = np.random.default_rng(0).normal(0, level, 3 * SPEECH_RATE)
    track = estimate_movement(np.convolve(white, tilt ** np.arange(100), "same"))
    assert not track.phones
    assert track.to_array() == pytest.approx(Track.at_rest(len(track)).to_array(), abs=1e-4)


@pytest.mark.parametrize("length", [1, 80, 161, 500])
def test_a_few_milliseconds_give_a_frame_for_every_ten(sentence, length):
    track = estimate_movement(sentence[8000 : 8000 + length])
    assert len(track) == -(-length // 160)
    assert np.isfinite(track.to_array()).all()


def test_clipped_speech_correlates_with_clean_speech(sentence):
    clipped = estimate_movement((sentence / abs(sentence).max() * 4).clip(-1, 1))
    assert np.corrcoef(clipped["La"], estimate_movement(sentence)["La"])[0, 1] > 0.8


def test_the_chunk_boundaries_do_not_change_the_result(sentence):
    period = np.pad(sentence, (0, 4 * SPEECH_RATE - len(sentence)))
    repeats = estimate_movement(np.tile(period, 9)).to_array(DRD).reshape(9, 400, -1)
    assert abs(repeats[1:-1] - repeats[1]).max() < 0.01
