from itertools import pairwise

import pytest

from articulens import Track, analyze
from articulens.core.animation.link_sources import MOUTH_SHAPES
from articulens.core.animation.visemes import compute_mouth_cues
from articulens.core.phonetics.demonstration import demonstrate_phone


def get_shape_sequence(track):
    return "".join(cue.text for cue in compute_mouth_cues(track))


@pytest.mark.parametrize(
    ("phone", "shape"), list(zip("pbmsiɛɑɔuwfvl", "AAABBCDEFFGGH", strict=True))
)
def test_each_phone_maps_to_its_rhubarb_shape(phone, shape):
    track = demonstrate_phone(phone, "en", 1)
    middle = (track.phones[0].start + track.phones[0].end) / 2
    assert [cue.text for cue in compute_mouth_cues(track) if cue.start <= middle < cue.end] == [
        shape
    ]


@pytest.mark.parametrize("text", ["Bob bought five blue maps", "妈妈不去北方"])
def test_cues_cover_the_track_and_have_a_minimum_duration(text):
    track = analyze(text=text)
    cues = compute_mouth_cues(track)
    assert (cues[0].start, cues[-1].end) == (0, pytest.approx(track.duration))
    assert all(a.end == b.start and a.text != b.text for a, b in pairwise(cues))
    assert all(cue.text in MOUTH_SHAPES and cue.end - cue.start > 0.049 for cue in cues[1:])


def test_movement_without_labels_gives_the_same_contacts():
    track = analyze(text="/ɑpɑ ɑfu ɑmi/", language="en")
    unlabelled = get_shape_sequence(Track(track.channels))
    assert [shape for shape in unlabelled if shape in "AG"] == [
        shape for shape in get_shape_sequence(track) if shape in "AG"
    ]
    assert {"D", "F", "B"} <= set(unlabelled)


@pytest.mark.parametrize("frame_count", [1, 200])
def test_silence_is_one_rest(frame_count):
    assert get_shape_sequence(Track.at_rest(frame_count)) == "X"
