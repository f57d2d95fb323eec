import gc
import tracemalloc

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from articulens import ArticulensError, Live, analyze
from articulens.core.audio.decoding import read_audio
from articulens.core.base.track import Track, concatenate_tracks
from articulens.core.estimation.streaming import StreamingAnalyzer


def analyze_in_blocks(samples, block_size, rate=16000, method="gmm"):
    live = Live(method)
    tracks = [
        live.feed(samples[start : start + block_size], rate)
        for start in range(0, len(samples), block_size)
    ]
    return concatenate_tracks([track for track in (*tracks, live.close()) if len(track)])


@pytest.fixture(scope="module")
def speech(examples):
    return read_audio(examples / "amiable.wav", 16000)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_size_of_the_blocks_changes_nothing(speech, rate):
    samples = speech.resampled(rate).samples[: rate // 2]
    expected = analyze_in_blocks(samples, rate, rate)
    assert len(expected) == 50
    for block_size in (37, 1000):
        np.testing.assert_allclose(
            analyze_in_blocks(samples, block_size, rate)["La"], expected["La"], atol=1e-4
        )


@pytest.mark.parametrize("rate", [8000, 48000])
def test_no_frame_waits_for_more_than_160_ms_of_later_audio(speech, rate):
    live, block_size = Live("gmm"), rate // 200
    samples = speech.resampled(rate).samples
    for start in range(0, rate, block_size):
        live.feed(samples[start : start + block_size], rate)
        assert (start + block_size) / rate - live.frames / 100 <= 0.16


@pytest.mark.parametrize("method", ["hmm", "ann"])
def test_live_movement_correlates_with_that_of_the_file(examples, speech, method):
    live = analyze_in_blocks(speech.samples, 1024, method=method)
    expected = analyze(examples / "amiable.wav", method=method)
    assert len(live) == len(expected)
    assert np.corrcoef(live["La"], expected["La"])[0, 1] > 0.75


def test_integers_and_several_channels_give_the_movement_of_plain_floats(speech):
    samples = speech.samples[:8000]
    stereo = np.round(np.column_stack([samples, samples]) * 32768).astype(np.int16)
    np.testing.assert_allclose(
        analyze_in_blocks(stereo, 800)["La"], analyze_in_blocks(samples, 800)["La"], atol=1e-3
    )


def test_memory_stays_constant(speech):
    live, sizes, samples = Live("gmm"), [], np.resize(speech.samples, 6 * 16000)
    tracemalloc.start()
    for block in samples[:16000], samples:
        live.feed(block)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # Python's and numpy's own caches vary by some tens of kilobytes.
    assert sizes[1] - sizes[0] < samples.nbytes / 2


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros((2, 800)), 16000, "shape"),
        (b"\0\0", 16000, "floats or signed"),
        (np.zeros(800), 44, "44 samples a second"),
        (np.zeros(800), 8000, "rate went from 16000"),
    ],
)
def test_an_invalid_block_is_refused_with_its_cause(samples, rate, cause):
    live = Live("gmm")
    live.feed(np.zeros(0))
    with pytest.raises(ArticulensError, match=cause):
        live.feed(samples, rate)


def test_no_idle_blas_thread_spins_between_frames():
    class ThreadCountProbe:
        def estimate(self, samples, language):
            pools = ThreadpoolController().select(user_api="blas").info()
            thread_counts.append(min(pool["num_threads"] for pool in pools))
            return Track.at_rest(len(samples) // 160)

    thread_counts = []
    StreamingAnalyzer(ThreadCountProbe()).feed(np.zeros(3200))
    assert set(thread_counts) == {1}
