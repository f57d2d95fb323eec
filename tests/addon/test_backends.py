"""The direct backend and the Blender backend draw the same frames from the same request."""

import numpy as np
import pytest
import skia

import articulens
from articulens.addon.document.importing import import_source
from articulens.addon.render.frame_renderer import open_frame_renderer
from articulens.core.base.options import ClipOptions
from articulens.core.base.tasks import run_task
from articulens.core.scene.builder import build_scene
from articulens.core.scene.evaluation import evaluate_scene
from articulens.core.timeline.clips import load_clip
from articulens.core.timeline.lessons import build_lesson
from articulens.core.video.rasterizer import rasterize

CASES = {
    "default": {},
    "chalkboard": {"style": "chalkboard", "view": "side", "highlight": "tongue, lips"},
    "high contrast": {"style": "high-contrast", "view": "front", "part_names": "en"},
    "line": {"style": "line", "view": "side-right", "part_names": "zh", "transparent": True},
    "upright": {"size": "270x480", "hide": "jaw", "fps": 29.97, "start_frame": 4, "thin": 5},
    "signals": {"caption": "sum pack", "waveform": True, "pitch": True, "speed": 0.5},
    "scripts": {"caption": "한국어 مرحبا שלום हिन्दी ไทย 绿", "view": "side"},
    "beside": {"compare_text": "shun tag", "sounds": "ipa", "view": "side", "part_names": "en"},
    "overlaid": {"compare_text": "shun tag", "caption": "sum pack", "overlay": True},
}
MAX_DIFFERING_FRACTION = 2e-4


def measure_difference(actual, expected):
    """Return the fraction of pixels that differ by more than Skia's rounding of an edge."""
    actual, expected = (rgba * (rgba[..., 3:] / 255) for rgba in (actual, expected))
    return (abs(actual - expected).max(axis=2) > 64).mean()


@pytest.mark.parametrize("case", CASES)
def test_both_backends_draw_the_same_frames(scene, case):
    options = ClipOptions(**{"text": "sum pack", "size": "480x270", "fps": 30} | CASES[case])
    lesson = run_task(build_lesson(run_task(load_clip(None, options)), options))
    description = build_scene(lesson, options)
    run_task(import_source(scene, None, options))
    assert description.frames == range(scene.frame_start, scene.frame_end + 1)

    frames = description.frames[:: len(description.frames) // 8]
    with open_frame_renderer(scene, "painter", options.transparent) as renderer:
        expected = [rasterize(renderer.render_frame(frame)) for frame in frames]
    actual = list(map(rasterize, evaluate_scene(description, frames)))
    assert max(map(measure_difference, actual, expected)) < MAX_DIFFERING_FRACTION
    assert max(map(measure_difference, actual[1:], expected)) > 10 * MAX_DIFFERING_FRACTION


@pytest.mark.parametrize("format", ["sheet", "png"])
def test_a_saved_scene_gives_the_stills_of_its_recording(scene, examples, tmp_path, format):
    options = {"caption": "bān", "size": "320x180"}
    time = {"time": 0.2} if format == "png" else {}
    articulens.render(examples / "mandarin/ban.ogg", tmp_path / "a.png", format, **options, **time)
    articulens.render(examples / "mandarin/ban.ogg", tmp_path / "ban.blend", **options)
    articulens.render(tmp_path / "ban.blend", tmp_path / "b.png", format, **time)
    direct, saved = (skia.Image.open(str(tmp_path / n)).toarray() for n in ("a.png", "b.png"))
    assert direct.shape == saved.shape
    assert measure_difference(direct, saved) < MAX_DIFFERING_FRACTION


def test_both_backends_mute_the_parts_that_a_track_lacks(scene, tmp_path):
    track = articulens.Track({"La": np.linspace(0, 0.8, 20)})
    options = ClipOptions(size="480x270", fps=30)
    lesson = run_task(build_lesson(run_task(load_clip(track, options)), options))
    run_task(import_source(scene, track, options))
    with open_frame_renderer(scene) as renderer:
        expected = rasterize(renderer.render_frame(5))
    [actual] = map(rasterize, evaluate_scene(build_scene(lesson, options), [5]))
    assert measure_difference(actual, expected) < MAX_DIFFERING_FRACTION
