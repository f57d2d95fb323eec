import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.tasks import run_task
from articulens.core.estimation.forced_viterbi import PAUSE, STATES_PER_PHONE, find_forced_path

COLUMNS = {PAUSE: 0, "a": 1, "b": 2, "c": 3}


def align_symbols(frame_symbols, words):
    scores = np.where(np.array([*"_abc"]) == np.array([*frame_symbols])[:, None], 0, -5.0)
    path = run_task(
        find_forced_path(scores[..., None].repeat(STATES_PER_PHONE, axis=2), COLUMNS, words)
    )
    return path and "".join((s.symbol or "_") * (s.stop - s.first) for s in path)


def test_the_pronunciation_that_was_spoken_is_chosen():
    assert align_symbols("___aaaacccc____bbb", [["ab", "ac"], ["b"]]) == "___aaaacccc____bbb"


def test_more_words_than_frames_give_no_path():
    assert align_symbols("aaabbb", [["ab"], ["ab"]]) is None


@given(st.integers(0, 1000))
def test_a_text_longer_than_the_band_stays_aligned(seed):
    rng = np.random.default_rng(seed)
    words = rng.choice(["ab", "abc", "acb"], 70).tolist()
    frame_symbols = "".join(
        "".join(s * rng.integers(3, 6) for s in word) + "_" * rng.choice([0, 0, 4, 30])
        for word in words
    )
    assert align_symbols(frame_symbols, [[word] for word in words]) == frame_symbols
