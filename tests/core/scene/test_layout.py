from itertools import product
from pathlib import Path

import numpy as np
import pytest

import articulens
from articulens.core.audio.buffer import Audio
from articulens.core.base.box import Box
from articulens.core.base.options import ClipOptions
from articulens.core.scene.columns import build_columns
from articulens.core.scene.layout import get_frame_box, layout_frame
from articulens.core.scene.styles import load_style
from articulens.core.timeline.clips import Clip
from articulens.core.timeline.lessons import RetimedClip
from articulens.core.timeline.time_map import TimeMap

SENTENCE = "She sells sea shells by the sea shore, and they are surely sea shells"


def create_clip(track, path):
    audio = Audio(np.sin(np.arange(len(track) * 160, dtype=np.float32)), 16000)
    clip = Clip(Path(path).stem, track, audio, source=Path(path))
    return RetimedClip(clip, TimeMap(np.arange(len(track), dtype=float)))


def get_head_box(head):
    scale = max(head.viewport.size) / head.views.span_mm
    half_size = scale * head.views.bounds.size / 2
    return Box(*(head.viewport.center - half_size), *(head.viewport.center + half_size))


def is_inside(points, box):
    return ((points > (box.left, box.bottom)) & (points < (box.right, box.top))).all(axis=1)


@pytest.mark.parametrize(
    ("second_path", "options", "expected"),
    [
        ("teacher/sheep.wav", {"compare": "x"}, ["ship", "sheep"]),
        ("li/ship.wav", {"compare": "x"}, ["ship (1)", "ship (2)"]),
        ("li/ship.wav", {"compare": "x", "compare_label": "=Li"}, ["ship (1)", "=Li"]),
        ("teacher/ship.wav", {"compare_text": "ship"}, ["As spoken", "As it should be"]),
        ("teacher/ship.wav", {"estimate": True}, ["Measured", "Estimated"]),
    ],
)
def test_two_recordings_get_distinct_headings_without_directory_names(
    second_path, options, expected
):
    track = articulens.Track.at_rest(50)
    clips = [create_clip(track, "teacher/ship.wav"), create_clip(track, second_path)]
    assert [column.heading for column in build_columns(clips, ClipOptions(**options))] == expected


@pytest.mark.parametrize("caption", ["ship", SENTENCE, "x" * 300], ids=len)
def test_overlays_stay_in_the_frame_and_off_the_heads(caption):
    track, style = articulens.analyze(text=caption[:80]), load_style("textbook")
    arrangements = [(1, False), (2, False), (2, True)]
    for aspect_ratio, (clip_count, overlay) in product((16 / 9, 1, 9 / 16), arrangements):
        options = ClipOptions(caption=caption, waveform=True, overlay=overlay, label=SENTENCE)
        clips = [create_clip(track, name) for name in "ab"[:clip_count]]
        layout = layout_frame(build_columns(clips, options), options, aspect_ratio, "both", style)
        points = np.concatenate(
            [
                instance.shape.loops[0] * (instance.width, instance.height)
                + (instance.x, instance.y)
                for instance in layout.overlays
            ]
        )
        viewports = [head.viewport for head in layout.heads]
        head_boxes = list(map(get_head_box, layout.heads))
        assert is_inside(points, get_frame_box(aspect_ratio)).all()
        assert not any(is_inside(points, box).any() for box in head_boxes)
        assert all(min(viewport.width, viewport.height) > 0.3 for viewport in viewports)
