import re

import numpy as np
import pytest

from articulens.core.audio.decoding import read_audio
from articulens.core.base.errors import MismatchError
from articulens.core.base.tasks import run_task
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.estimation.alignment import align_text

TEXT = "He might even have been made amiable himself"


@pytest.fixture(scope="module")
def speech(examples):
    return read_audio(examples / "amiable.wav", SPEECH_RATE).samples


def align_words(samples, text):
    return run_task(align_text(samples.astype(np.float32), text, "en")).words


def get_reported_seconds(samples, text, cause):
    with pytest.raises(MismatchError, match=cause) as error_info:
        align_words(samples, text)
    return [float(number) for number in re.findall(r"([\d.]+) s\b", str(error_info.value))]


@pytest.mark.parametrize(("start", "stop"), [(0, 4), (3, 6), (6, 8)])
def test_omitted_words_are_refused_with_their_time(speech, start, stop):
    words, omitted = TEXT.split(), align_words(speech, TEXT)[start:stop]
    seconds = get_reported_seconds(speech, " ".join(words[:start] + words[stop:]), "missing")
    assert seconds == pytest.approx([omitted[0].start, omitted[-1].end], abs=0.35)


@pytest.mark.parametrize("index", [0, 6, 8])
def test_added_words_are_refused_with_their_time(speech, index):
    words, aligned = TEXT.split(), align_words(speech, TEXT)
    text = " ".join([*words[:index], "just yesterday", *words[index:]])
    expected = aligned[index - 1].end if index else aligned[0].start
    assert get_reported_seconds(speech, text, "not spoken") == pytest.approx([expected], abs=0.4)


def test_speech_omitted_from_a_long_text_is_refused_with_its_time(speech, examples):
    period = np.pad(speech, (0, 4 * SPEECH_RATE - len(speech)))
    paths = sorted(examples.glob("mandarin/*.ogg"))[:6]
    aside = np.concatenate([read_audio(path, SPEECH_RATE).samples for path in paths])
    samples = np.concatenate([np.tile(period, 8), aside, period])
    start, *_ = get_reported_seconds(samples, " ".join([TEXT] * 9), "check the text there")
    assert 30 < start < 33


@pytest.mark.parametrize(
    "text",
    [
        "She night even half been late amiable herself",
        "He light oven have seen paid available himself",
        "He mights evens have been made amiable himselves",
    ],
)
def test_wrong_and_dropped_sounds_in_the_right_words_are_accepted(speech, text):
    assert len(align_words(speech, text)) == 8


def test_a_burst_of_noise_before_the_words_is_accepted(speech):
    burst = np.random.default_rng(0).normal(0, speech.std(), 5000) * np.linspace(3, 0, 5000)
    words = align_words(np.concatenate([np.pad(burst, 4000), speech]), TEXT)
    assert words[1].start == pytest.approx(align_words(speech, TEXT)[1].start + 13 / 16, abs=0.05)


def align_syllable_list(examples, names, text):
    """Align `text` to the example syllables `names`, of which one starts each second."""
    paths = (examples / "mandarin" / f"{name}.ogg" for name in names.split())
    clips = (read_audio(path, SPEECH_RATE).samples for path in paths)
    samples = np.concatenate([np.pad(clip, (0, SPEECH_RATE - len(clip))) for clip in clips])
    return run_task(align_text(np.pad(samples, (SPEECH_RATE, 0)), text, "zh")).words


def test_a_complete_word_list_is_accepted(examples):
    assert len(align_syllable_list(examples, "za ye ban", "za, ye, ban")) == 3


def test_one_word_omitted_from_a_list_is_refused_with_its_time(examples):
    with pytest.raises(MismatchError, match=r"from 2\.\d s to 2\.\d s is missing"):
        align_syllable_list(examples, "za ye ban", "za, ban")


def test_one_word_added_to_a_list_is_refused(examples):
    with pytest.raises(MismatchError, match="not spoken"):
        align_syllable_list(examples, "za ye ban", "za, ye, ban, shu")
