import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.anatomy.tract import PLACES, measure_constriction
from articulens.core.base.channels import CHANNELS, DRD_CHANNELS, LIP_CLOSURE_THRESHOLD
from articulens.core.base.track import Label, Track
from articulens.core.phonetics.inventory import find_phone, load_languages
from articulens.core.phonetics.synthesis import synthesize_track
from articulens.core.phonetics.timing import create_phone_labels

SYMBOLS = sorted({symbol for language in load_languages().values() for symbol in language.phones})


def synthesize_symbols(symbols, language="en", seconds=0.12):
    """Return a track of phones from 0.5 s on. `t:40` gives a duration in milliseconds."""
    names, _, lengths = zip(*(symbol.partition(":") for symbol in symbols.split()), strict=True)
    phones = create_phone_labels(names, [int(ms) / 1000 if ms else seconds for ms in lengths], 0.5)
    return synthesize_track(phones, round(phones[-1].end * 100) + 50, language)


def get_frame_slice(label):
    return slice(round(label.start * 100), round(label.end * 100))


def get_pose(track, phone, fraction=0.5):
    span = get_frame_slice(track.phones[phone])
    frame = int(span.start + fraction * (span.stop - span.start))
    return {name: values[frame] for name, values in track.channels.items()}


@st.composite
def draw_tracks(draw):
    """Draw a track of any phones of any language, from 10 ms long, with and without pauses."""
    steps = st.tuples(
        st.sampled_from(SYMBOLS), st.integers(1, 15), st.sampled_from([0, 0, 0, 1, 20])
    )
    phones, frame = [], 0
    for symbol, length, pause in draw(st.lists(steps, min_size=10, max_size=30)):
        phones.append(Label(symbol, (frame + pause) / 100, (frame + pause + length) / 100))
        frame += pause + length
    return synthesize_track(phones, frame + 5, draw(st.sampled_from(["en", "zh", None])))


@given(draw_tracks())
def test_any_phones_give_every_channel_within_its_range(track):
    for name, channel in CHANNELS.items():
        assert channel.low - 1e-4 <= track[name].min() <= track[name].max() <= channel.high + 1e-4


@given(draw_tracks())
def test_lips_close_on_every_bilabial_and_on_nothing_else(track):
    for label in track.phones:
        closes = track["La"][get_frame_slice(label)].min() <= LIP_CLOSURE_THRESHOLD
        assert closes == (find_phone(label.text).place == "bilabial")


@given(draw_tracks())
def test_the_velum_opens_for_every_nasal_and_shuts_for_every_obstruent(track):
    for label in track.phones:
        manner, velum = find_phone(label.text).manner, track["velum"][get_frame_slice(label)]
        assert manner != "nasal" or velum.max() == 1
        assert (
            manner not in ("stop", "affricate", "fricative")
            or label.text == "h"
            or velum.min() == 0
        )


@pytest.mark.parametrize(
    ("symbol", "language", "place"),
    [
        *((symbol, "en", "alveolar") for symbol in "tdnl"),
        *((symbol, "en", "velar") for symbol in "kɡŋ"),
        ("tʃ", "en", "postalveolar"),
        ("tsʰ", "zh", "dental"),
        ("ʈʂ", "zh", "postalveolar"),
        ("tɕ", "zh", "postalveolar"),
        ("kʰ", "zh", "velar"),
    ],
)
@pytest.mark.parametrize("vowel", "iɑu")
def test_closures_are_complete_in_30_ms(symbol, language, place, vowel):
    track = synthesize_symbols(f"{vowel} {symbol}:30 {vowel}", language)
    assert (
        min(measure_constriction(get_pose(track, 1, fraction), place) for fraction in (0, 0.5)) <= 0
    )


def test_all_14_vowel_contrasts_hold_by_two_millimetres():
    vowels = {
        vowel: get_pose(synthesize_symbols(f"h {vowel}:250 d"), 1) for vowel in (*"iɪɛæɑɔʊuʌ", "oʊ")
    }
    contrasts = {
        "La": "ɑ>i æ>u ɛ>ɪ",
        "TB_y": "i>ɑ i>æ i>ɪ ɪ>ɛ",
        "TD_y": "u>ɑ u>ʊ",
        "TB_z": "æ>oʊ",
        "Lw": "i>u ɑ>ɔ ʌ>ʊ",
        "LU_z": "oʊ>æ",
    }
    for name, pairs in contrasts.items():
        for greater, smaller in (pair.split(">") for pair in pairs.split()):
            assert vowels[greater][name] - vowels[smaller][name] > 0.085, (name, greater, smaller)


def test_a_held_vowel_is_steady_and_a_long_pause_is_at_rest():
    values = synthesize_track([Label("u", 1, 3)], 400, "en").to_array()
    assert np.ptp(values[105:295], axis=0).max() < 1e-5
    np.testing.assert_allclose(
        values[np.r_[:60, 340:400]], Track.at_rest(120).to_array(), atol=1e-6
    )


def test_a_frame_depends_only_on_nearby_phones():
    one, other = (
        synthesize_symbols(f"{distant_vowel} s t ɑ m i s t {distant_vowel}").to_array()
        for distant_vowel in "ui"
    )
    np.testing.assert_allclose(one[92:116], other[92:116], atol=1e-5)


def test_the_mouth_is_ready_before_a_word_and_stays_through_a_short_pause():
    track = synthesize_track([Label("ɑ", 0.5, 0.8), Label("ɑ", 0.95, 1.2)], 200, "en")
    assert track["La"][46:125].min() > 0.85 * track["La"].max()
    assert not track["voicing"][80:95].any()


def test_movement_has_no_jumps():
    values = synthesize_symbols("s t ɹ ɑ ŋ k w i m ə tʃ aɪ f θ u l", seconds=0.08)
    assert np.abs(np.diff(values.to_array(c.name for c in DRD_CHANNELS), axis=0)).max() < 0.22


def test_labels_out_of_order_overlapping_or_outside_the_track_give_finite_values():
    phones = [Label("i", 0.2, 9), Label("m", 0.101, 0.102), Label("ɑ", -1, 0.3), Label("s", 20, 21)]
    track = synthesize_track(phones, 50, "en")
    assert np.isfinite(track.to_array()).all()
    assert track["La"][11] <= LIP_CLOSURE_THRESHOLD
    assert [
        len(synthesize_track(phones, 0)),
        len(synthesize_track([], 3)),
        len(synthesize_track(phones, 1)),
    ] == [
        0,
        3,
        1,
    ]


def test_the_tip_glides_between_neighbouring_consonants():
    track = synthesize_symbols("a n:60 ʂ:100 ɻ̩", "zh")
    assert np.abs(np.diff(track["TT_z"])).max() < 0.4 * np.ptp(track["TT_z"][62:78])


def test_the_whole_tongue_comes_forward_with_the_tip():
    track = synthesize_symbols("u t:80 u", "zh", 0.2)
    assert all(
        get_pose(track, 1)[name] > get_pose(track, 0)[name] + 0.2 for name in ("TB_z", "TD_z")
    )


def test_rounding_spreads_ahead():
    assert (
        get_pose(synthesize_symbols("i s u"), 1)["Lw"]
        < get_pose(synthesize_symbols("i s i"), 1)["Lw"] - 0.2
    )


def test_k_moves_with_its_vowel():
    assert (
        get_pose(synthesize_symbols("k i"), 0, 0.3)["TD_z"]
        > get_pose(synthesize_symbols("k ɔ"), 0, 0.3)["TD_z"] + 0.25
    )


def test_the_velum_opens_early():
    assert (
        get_pose(synthesize_symbols("b æ:200 n"), 1)["velum"]
        > 0.35
        > get_pose(synthesize_symbols("b æ:200 d"), 1)["velum"]
    )


@pytest.mark.parametrize("vowel", "iɑu")
def test_h_takes_the_shape_of_the_next_vowel(vowel):
    track = synthesize_symbols(f"h {vowel}")
    assert all(
        abs(get_pose(track, 0)[c.name] - get_pose(track, 1)[c.name]) < 0.02 for c in DRD_CHANNELS
    )


def test_a_diphthong_glides():
    track = synthesize_symbols("aɪ:300")
    assert get_pose(track, 0, 0.9)["TB_y"] > get_pose(track, 0, 0.2)["TB_y"] + 0.35


def test_a_final_l_draws_the_tongue_back():
    assert (
        get_pose(synthesize_symbols("i l"), 1)["TD_z"]
        < get_pose(synthesize_symbols("l i"), 0)["TD_z"] - 0.15
    )


def test_a_short_t_between_vowels_is_a_voiced_flap():
    assert (
        get_pose(synthesize_symbols("ʌ t:30 ɝ"), 1)["voicing"]
        > 0.9
        > get_pose(synthesize_symbols("ə t:100 æ"), 1)["voicing"]
    )


@pytest.mark.parametrize(
    ("symbols", "language", "is_aspirated"),
    [
        ("p ɪ n", "en", True),
        ("s p ɪ n", "en", False),
        ("b ɪ n", "en", False),
        ("p a", "zh", False),
        ("tɕ i", "zh", False),
        ("pʰ a", "zh", True),
        ("tɕʰ i", "zh", True),
    ],
)
def test_aspirated_sounds_have_airflow_with_the_lips_open_and_no_voice(
    symbols, language, is_aspirated
):
    track = synthesize_symbols(symbols, language)
    is_aspiration = track["airflow"] > 0.8
    assert is_aspiration.any() == is_aspirated
    assert (track["La"][is_aspiration] > LIP_CLOSURE_THRESHOLD).all()
    assert (track["voicing"][is_aspiration] < 0.2).all()


def test_mandarin_b_is_voiceless():
    assert get_pose(synthesize_symbols("a p a", "zh"), 1)["voicing"] < 0.1


def test_apical_vowels_keep_the_consonants_place():
    for consonant, vowel in (("s", "ɹ̩"), ("ʂ", "ɻ̩")):
        track = synthesize_symbols(f"{consonant} {vowel}:250", "zh")
        assert abs(get_pose(track, 0)["TT_z"] - get_pose(track, 1)["TT_z"]) < 0.1
        assert 2 < min(measure_constriction(get_pose(track, 1), place) for place in PLACES) < 5


def test_a_is_front_before_n_and_back_before_ng():
    an, a, ang = (
        get_pose(synthesize_symbols(final, "zh", 0.25), 0)["TB_z"] for final in ("a n", "a", "ɑ ŋ")
    )
    assert an - 0.08 > a > ang + 0.08


def test_u_umlaut_has_the_tongue_of_i_and_the_lips_of_u():
    i, u, y = (get_pose(synthesize_symbols(vowel, "zh"), 0) for vowel in "iuy")
    assert all(abs(y[name] - i[name]) < 0.08 for name in ("TB_y", "TB_z", "TD_y", "TD_z"))
    assert all(abs(y[name] - u[name]) < 0.08 for name in ("Lw", "La", "LU_z"))
