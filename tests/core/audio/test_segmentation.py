import numpy as np

from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.audio.segmentation import find_speech_runs, group_into_words
from articulens.core.base.tasks import run_task


def test_no_soft_word_is_lost_in_a_hiss(examples):
    words = [read_audio(path, 16000).samples for path in sorted(examples.glob("mandarin/*.ogg"))]
    samples = np.concatenate([np.pad(0.1 * word / abs(word).max(), 5000) for word in words])
    samples += np.random.default_rng(0).normal(0, 0.01, len(samples))
    audio = Audio(samples, 16000)
    assert len(group_into_words(run_task(find_speech_runs(audio)), audio.frame_count)) == len(words)


def test_only_a_pause_of_a_quarter_second_separates_two_words():
    speech_runs = np.array([[50, 80], [110, 140], [240, 300]])
    assert len(group_into_words(speech_runs, 400)) == 3
    speech_runs[1, 0] = 104
    assert group_into_words(speech_runs, 400).tolist() == [[30, 160], [220, 320]]
