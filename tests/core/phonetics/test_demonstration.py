from itertools import combinations

import numpy as np
import pytest

from articulens.core.base.channels import DRD_CHANNELS, LIP_CLOSURE_THRESHOLD
from articulens.core.base.errors import InputError
from articulens.core.features.framing import find_true_runs
from articulens.core.phonetics.demonstration import demonstrate, demonstrate_phone
from articulens.core.phonetics.inventory import load_languages

PAPER_FINALS = """a o e i u ü ai ei ao ou ia ie iao iou ua uo uai uei üe an en ang eng ong
ian in iang ing iong uan uen uang ueng üan ün"""


def test_words_span_their_phones_and_punctuation_pauses():
    track = demonstrate("A ship, sheep")
    a, ship, sheep = track.words
    assert (ship.text, ship.start, ship.end) == ("ship", track.phones[1].start, track.phones[3].end)
    assert a.end == ship.start
    assert sheep.start - ship.end > 0.3


@pytest.mark.parametrize("pace", [0.1, 0.5, 2])
def test_pace_scales_the_words_and_keeps_the_closures(pace):
    normal_word, paced = demonstrate("a baby").words[1], demonstrate("a baby", pace=pace)
    assert (paced.words[1].end - paced.words[1].start) * pace == pytest.approx(
        normal_word.end - normal_word.start, abs=1e-3
    )
    word = paced["La"][round(paced.phones[0].start * 100) : round(paced.phones[-1].end * 100)]
    assert len(find_true_runs(word <= LIP_CLOSURE_THRESHOLD)) == 2


@pytest.mark.parametrize("pace", [0, 3, float("nan")])
def test_an_out_of_range_pace_is_refused(pace):
    with pytest.raises(InputError, match="pace"):
        demonstrate("ship", pace=pace)


def test_stress_decides_between_aspiration_and_a_flap():
    assert demonstrate("attack")["airflow"].max() > 0.9 > demonstrate("happy")["airflow"].max()
    butter = demonstrate("butter")
    assert butter["voicing"][round(butter.phones[2].start * 100) + 2] > 0.9


def test_each_tone_has_its_contour():
    level, rising, dipping, falling = (
        (pitch := demonstrate(f"ma{tone}")["pitch"])[pitch > 0] for tone in "1234"
    )
    assert np.ptp(level) < 1
    assert rising[-1] > 1.25 * rising[0]
    assert dipping.min() < 0.9 * min(dipping[0], dipping[-1])
    assert falling[-1] < 0.6 * falling[0]


def sample_trajectory(final, fractions=(0, 1, 12)):
    track = demonstrate(final, "zh")
    (word,) = track.words
    frames = 100 * (word.start + np.linspace(*fractions) * (word.end - 0.01 - word.start))
    return track.to_array(channel.name for channel in DRD_CHANNELS)[frames.astype(int)]


@pytest.mark.parametrize("group", ["ai ia ao ua", "ei ie ou uo"])
def test_the_finals_of_the_papers_test_stay_apart_in_mid_syllable(group):
    trajectories = [sample_trajectory(final, (0.25, 0.85, 8)) for final in group.split()]
    assert min(np.linalg.norm(one - other) for one, other in combinations(trajectories, 2)) > 0.8


def test_the_papers_35_vowels_all_move_differently():
    trajectories = [sample_trajectory(final) for final in PAPER_FINALS.split()]
    assert len(trajectories) == 35
    assert min(np.abs(one - other).max() for one, other in combinations(trajectories, 2)) > 0.15


def test_every_sound_of_the_chart_moves_the_mouth_from_rest_and_back():
    for code, language in load_languages().items():
        for symbol in language.phones:
            values = demonstrate_phone(symbol, code).to_array(c.name for c in DRD_CHANNELS)
            np.testing.assert_allclose(values[0], values[-1], atol=1e-4)
            assert np.ptp(values, axis=0).max() > 0.1


def test_a_repeated_letter_is_one_long_sound():
    (phone,) = demonstrate("vvvv").phones
    assert phone.text == "v"
    assert phone.end - phone.start > 0.7


def test_pinyin_in_an_english_text_keeps_its_tone():
    assert demonstrate("the word mǎ means horse")["pitch"].max() > 0
