from collections import defaultdict

import numpy as np
import pytest

from articulens.core.base.box import Box
from articulens.core.base.track import Label, Track
from articulens.core.scene.captions import MULTILINE_FONT_SIZE, Typesetter
from articulens.core.scene.text import layout_text
from articulens.core.timeline.time_map import TimeMap
from articulens.core.timeline.transcript import CaptionWord, align_caption

BOX = Box(-0.45, -0.1, 0.45, 0.1)
TIME_MAP = TimeMap(np.arange(1000.0))


def layout_caption(caption, with_sounds=False):
    """Lay out `caption` for a 10 s track with speech from 4 to 9 s."""
    phones = tuple(Label("ə", index / 10, (index + 1) / 10) for index in range(40, 90))
    words = align_caption(Track(Track.at_rest(1000).channels, phones, (), "en"), caption, None)
    return list(Typesetter(words, with_sounds).layout_overlays(BOX, TIME_MAP))


def list_shapes(text):
    return [instance.shape for instance in layout_text(text, "text", 0, 0, 1)]


@pytest.mark.parametrize(
    "caption", ["שלום (עולם)!", "אב one two, גד", "go אב גד, now", "كتب 12 بابا؟", "abאב גדcd"]
)
def test_words_have_the_visual_order_of_the_whole_line(caption):
    assert [instance.shape for instance in layout_caption(caption)] == list_shapes(caption)


def test_a_long_right_to_left_caption_starts_with_its_first_word():
    instances = layout_caption("א " + "בגד " * 30)
    first_line = [instance for instance in instances if instance.start == -np.inf]
    assert len(first_line) < len(instances)
    assert max(first_line, key=lambda instance: instance.x).shape is list_shapes("א")[0]


@pytest.mark.parametrize("phrase", ["ที่นี่มีน้ำเย็นและผลไม้", "今日は、ちょっと「コーヒー」を飲む。"])
def test_text_without_spaces_breaks_into_lines_that_follow_the_speech(phrase):
    instances = layout_caption(phrase * 6, with_sounds=True)
    assert [instance.shape for instance in instances] == list_shapes(phrase * 6)
    assert {instance.width for instance in instances} == {MULTILINE_FONT_SIZE}
    line_points = defaultdict(list)
    for instance in instances:
        line_points[instance.start].append(
            instance.x + instance.shape.loops[0][:, 0] * instance.width
        )
    assert all(np.abs(np.concatenate(xs)).max() < BOX.right for xs in line_points.values())
    change_times = list(line_points)[1:]
    assert len(change_times) > 2 and change_times[0] > 4 and change_times[-1] < 9


def test_a_segment_is_accented_and_underlined_in_each_pass():
    words = [CaptionWord("a", (Label("ə", 0.2, 0.5),))]
    time_map = TimeMap.from_passes([np.arange(100.0)] * 2)
    instances = Typesetter(words, True).layout_overlays(BOX, time_map)
    intervals = [
        (instance.start, instance.end) for instance in instances if instance.role == "accent"
    ]
    assert intervals == pytest.approx(np.repeat([(0.2, 0.5), (1.7, 2.0)], 2, axis=0))
