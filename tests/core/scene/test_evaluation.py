import pickle

import numpy as np
import pytest

import articulens
from articulens.core.base.channels import CHANNELS
from articulens.core.base.options import ClipOptions
from articulens.core.base.tasks import run_task
from articulens.core.base.track import Track
from articulens.core.scene.builder import build_scene
from articulens.core.scene.evaluation import evaluate_scene, slice_scene
from articulens.core.scene.styles import load_style_presets
from articulens.core.timeline.clips import load_clip
from articulens.core.timeline.lessons import build_lesson
from articulens.core.video.rasterizer import Rasterizer, rasterize

CAPTIONS = ("ship", "sum pack", "mad cat moves")


def describe_source(source, **keywords):
    options = ClipOptions(**keywords)
    lesson = run_task(build_lesson(run_task(load_clip(source, options)), options))
    return build_scene(lesson, options)


def create_random_track(text, rng):
    """Return the phones of `text` with random poses, of which half are held for a while."""
    track = articulens.analyze(text=text)
    frames, key_frames = np.arange(len(track)), np.linspace(0, len(track), 8)
    channels = {}
    for name, channel in CHANNELS.items():
        values = rng.uniform(channel.low, channel.high, len(key_frames))
        channels[name] = np.interp(frames, key_frames, values[np.sort(rng.integers(8, size=8))])
    return Track(channels, track.phones, track.words, track.language)


def test_an_unpickled_description_draws_the_same_pixels():
    options = {"compare_text": "sheep", "caption": "ship", "part_names": "en", "size": "320x180"}
    description = describe_source(None, text="ship", **options)
    frames = description.frames[::6]
    expected, actual = (
        np.array([rasterize(display_list) for display_list in evaluate_scene(scene, frames)])
        for scene in (description, pickle.loads(pickle.dumps(description)))
    )
    assert (expected[0] != expected[1]).any()
    assert np.array_equal(actual, expected)


@pytest.mark.parametrize("seed", range(8))
def test_redrawing_dirty_regions_equals_a_full_redraw(seed):
    rng, styles = np.random.default_rng(seed), list(load_style_presets())
    caption = CAPTIONS[rng.integers(len(CAPTIONS))]
    description = describe_source(
        create_random_track(caption, rng),
        style=styles[seed % len(styles)],
        view=str(rng.choice(["both", "side", "side-right", "front"])),
        size=f"{rng.integers(160, 400)}x{rng.integers(160, 400)}",
        caption=caption,
        transparent=bool(rng.integers(2)),
        fps=15,
    )
    incremental = Rasterizer(*description.size)
    for display_list in evaluate_scene(description, description.frames):
        incremental.draw(display_list)
        reference = Rasterizer(*description.size)
        reference.draw(display_list)
        difference = abs(incremental.pixels.astype(int) - reference.pixels).max(axis=2)
        # Where a region's edge clips a polygon, Skia may move an edge by 1/4 pixel: 64 levels.
        assert difference.max() <= 64


def test_a_sliced_scene_has_fewer_overlays_and_draws_the_same_frames():
    words = "mad cat moves ship"
    scene = describe_source(None, text=words, caption=words, pitch=True, size="160x90")
    for start in range(0, len(scene.frames), 7):
        part = slice_scene(scene, range(start, start + 7))
        assert len(part.layout.overlays) < len(scene.layout.overlays)
        actual, expected = (evaluate_scene(source, part.frames) for source in (part, scene))
        assert np.array_equal(list(map(rasterize, actual)), list(map(rasterize, expected)))
