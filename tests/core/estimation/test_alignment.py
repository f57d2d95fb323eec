import numpy as np
import pytest

import articulens
from articulens.core.audio.decoding import read_audio
from articulens.core.base.channels import LIP_CLOSURE_THRESHOLD
from articulens.core.base.errors import MismatchError
from articulens.core.base.tasks import run_task
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.estimation.alignment import align_text
from articulens.training.corpora.alignments import get_label_frames

AMIABLE = "He might even have been made amiable himself."
YOUNG_MAN = "He was not an ill-disposed young man."


def test_words_get_their_times_and_every_bilabial_closes(examples):
    track = articulens.analyze(examples / "amiable.wav", text=AMIABLE)
    assert [word.text.strip(".").lower() for word in track.words] == AMIABLE[:-1].lower().split()
    assert all(word.end - word.start > 0.05 for word in track.words)
    assert all(
        track["La"][get_label_frames(p)].min() <= LIP_CLOSURE_THRESHOLD
        for p in track.phones
        if p.text == "m"
    )
    assert track["pitch"].max() > 60


@pytest.mark.parametrize("text", ["家", "jiā", "jia1", "JIA"])
def test_a_syllable_aligns_however_it_is_written(examples, text):
    track = articulens.analyze(examples / "mandarin/jia.ogg", text=text, language="zh")
    assert (track.phones[0].text, track.phones[-1].text) == ("tɕ", "a")


def test_only_the_words_turn_a_wrong_sound_into_the_right_one(examples):
    estimated = articulens.analyze(examples / "mandarin/za.ogg")
    aligned = articulens.analyze(examples / "mandarin/za.ogg", text="zhā")
    assert estimated.phones[0].text != "ʈʂ" == aligned.phones[0].text


@pytest.mark.parametrize(
    "text",
    [YOUNG_MAN, "Hello", "今天天气很好，我们去公园玩吧", f"{AMIABLE} {YOUNG_MAN}", AMIABLE * 9],
)
def test_other_words_are_refused_with_the_file_name(examples, text):
    with pytest.raises(MismatchError, match=r"amiable\.wav.*check the text"):
        articulens.analyze(examples / "amiable.wav", text=text)


def test_words_do_not_fit_silence():
    with pytest.raises(MismatchError):
        run_task(align_text(np.zeros(SPEECH_RATE, np.float32), "hello", None))


def test_a_long_recording_stays_synchronized(examples):
    period = read_audio(examples / "amiable.wav", SPEECH_RATE).samples
    period = np.pad(period, (0, 4 * SPEECH_RATE - len(period)))
    words = run_task(align_text(np.tile(period, 12), " ".join([AMIABLE] * 12), None)).words
    starts = np.array([word.start for word in words]).reshape(12, -1) % 4
    assert abs(starts - starts[0]).max() < 0.05
