import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.anatomy.tongue_gaps import measure_tongue_gaps
from articulens.core.animation.keyframes import (
    compute_keyframes,
    decimate_keyframes,
    sample_channels,
)
from articulens.core.base.channels import CHANNELS, LIP_CLOSURE_THRESHOLD
from articulens.core.base.options import KeyOptions
from articulens.core.base.timing import count_frames
from articulens.core.phonetics.demonstration import demonstrate

FRAME_RATES = [12, 24, 25, 30000 / 1001, 50, 60]


@pytest.fixture(scope="module")
def speech_track():
    return demonstrate("A big black cat took pepper, packed tight, to the mad doctor", pace=1.8)


def evaluate_keyframes(channels, fps, **options):
    keyframes = compute_keyframes(channels, fps, KeyOptions(**options))
    frames = np.arange(max(curve.frames[-1] for curve in keyframes.values()) + 1)
    return {
        name: np.interp(frames, curve.frames, curve.values) for name, curve in keyframes.items()
    }


def count_lost_closures(closed, sampled, fps):
    """Count the closures that have no closed frame within half a frame of them."""
    closures = np.flatnonzero(np.diff(closed, prepend=False, append=False)).reshape(-1, 2) / 100
    times, margin = np.flatnonzero(sampled) / fps, 0.5 / fps + 1e-9
    assert len(closures)
    return sum(
        not ((times >= start - margin) & (times <= end + margin)).any() for start, end in closures
    )


@pytest.mark.parametrize("percent", [0, 10])
@pytest.mark.parametrize("fps", FRAME_RATES)
def test_no_lip_closure_or_tongue_contact_is_lost(speech_track, fps, percent):
    frames = evaluate_keyframes(speech_track.channels, fps, thin=percent)
    assert not count_lost_closures(
        speech_track["La"] <= LIP_CLOSURE_THRESHOLD, frames["La"] <= LIP_CLOSURE_THRESHOLD, fps
    )
    for point in ("TT", "TD"):
        gap, sampled = (
            measure_tongue_gaps(speech_track.channels)[point],
            measure_tongue_gaps(frames)[point],
        )
        assert not count_lost_closures(gap <= 0, sampled <= 0.5, fps)


@given(st.integers(0, 180), st.sampled_from(FRAME_RATES))
def test_a_closure_of_one_sample_is_preserved_at_any_index(index, fps):
    aperture = np.full(200, 0.5)
    aperture[index] = 0
    sampled = sample_channels({"La": aperture}, fps)["La"]
    assert abs(sampled.argmin() / fps - index / 100) <= 0.5 / fps + 1e-9
    assert sampled.min() <= 1e-9


@pytest.mark.parametrize("fps", FRAME_RATES)
def test_frame_times_do_not_drift_over_ten_minutes(fps):
    seconds = sample_channels({"pitch": np.arange(60000) / 100}, fps)["pitch"]
    assert len(seconds) == count_frames(600, fps) >= 600 * fps
    np.testing.assert_allclose(seconds, np.arange(len(seconds)) / fps, atol=0.01)


def test_the_papers_frames_are_means_of_nine_samples_at_every_second_one():
    values = np.random.default_rng(0).random(100)
    frames = evaluate_keyframes({"La": values}, 50, paper_mean=True)["La"]
    np.testing.assert_allclose(
        frames[2:-2], [values[i - 4 : i + 5].mean() for i in range(4, 96, 2)]
    )


@given(st.integers(0, 1000), st.integers(1, 1500), st.floats(0.01, 2))
def test_decimated_keyframes_stay_within_the_tolerance(seed, length, tolerance):
    values = np.random.default_rng(seed).normal(0, 0.1, length).cumsum()
    keyframes = decimate_keyframes(values, tolerance)
    assert (
        abs(np.interp(np.arange(length), keyframes.frames, keyframes.values) - values).max()
        <= tolerance
    )


def test_decimation_removes_over_half_of_the_keyframes(speech_track):
    keyframes = compute_keyframes(speech_track.channels, 60, KeyOptions(thin=3))
    assert (
        sum(len(curve.frames) for curve in keyframes.values())
        < 0.5 * len(keyframes) * speech_track.duration * 60
    )


def test_gaps_in_measurements_give_no_nan_keyframes():
    channels = {"La": np.array([0.2, np.nan, 0.4]), "Lw": np.full(3, np.nan)}
    frames = evaluate_keyframes(channels, 100)
    np.testing.assert_allclose(frames["La"], [0.2, 0.3, 0.4])
    assert (frames["Lw"] == CHANNELS["Lw"].rest).all()


def test_sampling_needs_less_than_100_bytes_per_sample_beyond_its_result(speech_track):
    sample_count = 100_000
    channels = {
        name: np.resize(values.astype(np.float32), sample_count)
        for name, values in speech_track.channels.items()
    }
    tracemalloc.start()
    try:
        keyframes = compute_keyframes(channels, 60, KeyOptions())
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    result_bytes = sum(curve.values.nbytes for curve in keyframes.values())
    assert peak_bytes - result_bytes < 100 * sample_count
