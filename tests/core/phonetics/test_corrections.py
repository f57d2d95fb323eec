from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.errors import InputError
from articulens.core.base.track import Label
from articulens.core.phonetics.corrections import (
    BLEND_SECONDS,
    apply_corrections,
    change_phone,
    get_confidence_suffix,
    move_boundary,
    revise_phone,
)
from articulens.core.phonetics.synthesis import synthesize_track
from articulens.core.timeline.key_poses import find_key_pose_frame, select_handout_phones

BOUNDARY_SECONDS = [0.2, 0.4, 0.6, 0.72, 0.9, 1.1]


@pytest.fixture(scope="module")
def track():
    """Return the track of "sadas" with a sinusoid added, so that it differs from the rules."""
    phones = [*map(Label, ["s", "ɑ", "d", "ɑ", "s"], BOUNDARY_SECONDS, BOUNDARY_SECONDS[1:])]
    phones[2] = replace(phones[2], confidence=0.3)
    synthesized = synthesize_track(phones, 130, "en")
    channels = {
        name: values + 0.01 * np.sin(synthesized.times * 40)
        for name, values in synthesized.channels.items()
    }
    return replace(synthesized, channels=channels, phones=tuple(phones))


def find_changed_times(before, after):
    return before.times[(abs(before.to_array() - after.to_array()) > 1e-6).any(axis=1)]


def test_a_changed_sound_reaches_its_target_and_leaves_the_rest_alone(track):
    new = change_phone(track, 2, "b")
    assert track["La"][66] > 0.1 > 0 >= new["La"][66]
    assert find_changed_times(track, new)[[0, -1]] == pytest.approx(
        [0.6 - BLEND_SECONDS, 0.72 + BLEND_SECONDS], abs=0.011
    )
    assert np.array_equal(new["pitch"], track["pitch"])


def test_confirming_a_low_confidence_sound_clears_its_mark_and_moves_nothing(track):
    new = change_phone(track, 2, "d")
    assert (get_confidence_suffix(track.phones[2]), get_confidence_suffix(new.phones[2])) == (
        " ?",
        "",
    )
    assert not len(find_changed_times(track, new))


@pytest.mark.parametrize(
    ("language", "typed", "symbol"),
    [
        *[("zh", "j", "tɕ"), ("zh", "x", "ɕ"), ("zh", "p", "pʰ"), ("zh", "v", "y")],
        *[("zh", "[j]", "j"), ("zh", "ʈʂ", "ʈʂ"), ("en", "j", "j"), ("en", "sh", "ʃ")],
    ],
)
def test_a_typed_sound_is_pinyin_in_mandarin_unless_it_is_bracketed(track, language, typed, symbol):
    assert change_phone(replace(track, language=language), 0, typed).phones[0].text == symbol


def test_a_sound_can_move_past_its_own_end(track):
    new = revise_phone(track, 2, "b", start=0.75, end=0.85)
    assert new.phones[2] == Label("b", 0.75, 0.85)
    assert new["La"][80] <= 0


@given(st.text("0123456789=:;. []/sʃendtar", max_size=20))
def test_any_typed_correction_is_applied_or_raises_an_input_error(track, typed):
    with suppress(InputError):
        assert np.isfinite(apply_corrections(track, typed).to_array()).all()


def test_a_moved_boundary_carries_the_movement_with_it(track):
    new = move_boundary(track, 2, "start", 0.5)
    assert (new.phones[1].end, new.phones[2].start) == (0.5, 0.5)
    assert new["TT_y"][50] == pytest.approx(track["TT_y"][60])
    assert 0.4 <= min(find_changed_times(track, new)) < max(find_changed_times(track, new)) <= 0.72


def test_a_list_of_corrections_counts_the_phones_as_they_were(track):
    new = apply_corrections(track, "1 = SH t; 3=; 5:END=1.2 ;")
    assert [phone.text for phone in new.phones] == ["ʃ", "t", "ɑ", "ɑ", "s"]
    assert (new.phones[2].end, new.phones[-1].end) == pytest.approx((0.66, 1.2))


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        ("9=s", "no sound 9"),
        ("0=s", "no sound 0"),
        ("1=%", "'%'"),
        ("s to sh", "cannot be read"),
        ("1=s, 2=i", "semicolons"),
        ("3:start=0.1", "0.42 to 0.70"),
    ],
)
def test_a_bad_correction_names_its_cause(track, correction, cause):
    with pytest.raises(InputError, match=cause):
        apply_corrections(track, correction)


def test_the_key_pose_of_a_stop_is_its_closure(track):
    new = change_phone(track, 2, "p")
    assert new["La"][find_key_pose_frame(new, new.phones[2])] <= 0


def test_a_handout_of_a_long_text_shows_each_sound_once(track):
    phones = [phone.shift_by(seconds) for seconds in range(9) for phone in track.phones]
    assert sorted(phone.text for phone in select_handout_phones(phones)) == ["d", "s", "ɑ"]
    assert select_handout_phones(track.phones) == list(track.phones)
