"""`articulens.render`, and the scenes that it saves and reads."""

import shutil
import subprocess
import sys

import bpy
import pytest

import articulens
from articulens.addon.rig import find_rigs

SMALL_VIDEO_OPTIONS = {"method": "gmm", "size": "160x90", "fps": 12}

RENDER_WITHOUT_ADDON_SCRIPT = """
import os, bpy
bpy.ops.wm.open_mainfile(filepath=os.path.abspath("ban.blend"), use_scripts=False)
bpy.context.scene.display.render_aa = "OFF"
bpy.ops.render.render(animation=True)
"""


@pytest.fixture
def recording(examples):
    return examples / "mandarin/ban.ogg"


def test_rendering_leaves_the_open_file_unchanged(default_scene, recording, tmp_path):
    before = set(bpy.data.user_map())
    assert articulens.render(recording, tmp_path, **SMALL_VIDEO_OPTIONS).made == [
        tmp_path / "ban.mp4"
    ]
    with pytest.raises(articulens.ArticulensError, match=r"lost\.wav"):
        articulens.render("lost.wav", tmp_path / "lost.mp4")
    assert (set(bpy.data.user_map()), bpy.context.scene) == (before, default_scene)


def test_a_video_in_a_batch_equals_a_single_render(scene, recording, examples, tmp_path):
    articulens.render(
        [examples / "mandarin/wu.ogg", recording], tmp_path, jobs=1, **SMALL_VIDEO_OPTIONS
    )
    articulens.render(recording, tmp_path / "alone.mp4", **SMALL_VIDEO_OPTIONS)
    assert (tmp_path / "alone.mp4").read_bytes() == (tmp_path / "ban.mp4").read_bytes()


def test_an_edited_scene_is_rendered_with_its_edits(scene, recording, tmp_path, read_video):
    articulens.render(recording, tmp_path / "ban.blend", **SMALL_VIDEO_OPTIONS)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "ban.blend"))
    find_rigs(bpy.context.scene)[0].parts["tongue"].active_material.diffuse_color = 0, 1, 0, 1
    bpy.ops.wm.save_mainfile()
    articulens.render(tmp_path / "ban.blend", tmp_path / "open.mp4")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    articulens.render(tmp_path / "ban.blend", tmp_path / "green.mp4")
    assert (tmp_path / "open.mp4").read_bytes() == (tmp_path / "green.mp4").read_bytes()
    frames, _, samples = read_video(tmp_path / "green.mp4")
    assert (abs(frames - (0, 255, 0)).max(axis=-1) < 60).any() and samples.max() > 0.05


@pytest.mark.skipif(sys.platform != "linux", reason="Workbench needs Mesa's software OpenGL")
def test_blender_without_the_addon_renders_a_saved_scene_to_the_same_video(
    scene, recording, tmp_path, read_video
):
    source = shutil.copy(recording, tmp_path)
    articulens.render(source, tmp_path / "ban.blend", **SMALL_VIDEO_OPTIONS)
    articulens.render(source, tmp_path / "direct.mp4", **SMALL_VIDEO_OPTIONS)
    (tmp_path / "ban.ogg").unlink()
    subprocess.run([sys.executable, "-c", RENDER_WITHOUT_ADDON_SCRIPT], cwd=tmp_path, check=True)
    (actual, fps, samples), (expected, _, _) = map(read_video, sorted(tmp_path.glob("*.mp4")))
    assert (actual.shape, fps) == (expected.shape, 12) and samples.max() > 0.05
    is_moving = abs(expected[3] - expected[0]).max(axis=-1) > 60
    assert abs(actual - expected).mean() < 8
    assert (
        abs(actual[3] - expected[3])[is_moving].mean()
        < abs(actual[0] - expected[3])[is_moving].mean() / 2
    )


def test_a_stored_scene_of_format_1_opens_renders_and_takes_new_speech(
    fixtures, import_speech, tmp_path, read_video
):
    bpy.ops.wm.open_mainfile(filepath=str(fixtures / "stored/scene-1.blend"))
    [rig] = find_rigs(bpy.context.scene)
    bpy.ops.articulens.render_video(filepath=str(tmp_path / "stored.mp4"))
    frames, _, samples = read_video(tmp_path / "stored.mp4")
    assert abs(frames[3] - frames[0]).max() > 50 and samples.max() > 0.05
    assert import_speech("a") == rig


def test_text_is_refused_for_a_saved_scene(scene, fixtures, tmp_path):
    with pytest.raises(articulens.ArticulensError, match="already holds the movement"):
        articulens.render(fixtures / "stored/scene-1.blend", tmp_path / "a.mp4", text="ship")


def test_a_damaged_scene_raises_an_error_that_names_it(scene, tmp_path):
    (tmp_path / "bad.blend").write_text("Not a scene.")
    with pytest.raises(articulens.ArticulensError, match=r"bad\.blend is damaged"):
        articulens.render(tmp_path / "bad.blend", tmp_path / "bad.mp4")


def test_a_recording_with_a_blend_suffix_is_analysed(scene, recording, tmp_path):
    (misnamed_path := tmp_path / "ban.blend").write_bytes(recording.read_bytes())
    articulens.render(misnamed_path, tmp_path / "misnamed.png", **SMALL_VIDEO_OPTIONS)
    articulens.render(recording, tmp_path / "named.png", **SMALL_VIDEO_OPTIONS)
    assert (tmp_path / "misnamed.png").read_bytes() == (tmp_path / "named.png").read_bytes()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_lesson_renders_with_its_audio(scene, fixtures, tmp_path, read_video, version):
    articulens.render(fixtures / f"stored/lesson-{version}.blend", tmp_path / "a.mp4")
    frames, _, samples = read_video(tmp_path / "a.mp4")
    assert abs(frames - frames[0]).max() > 50 and samples.max() > 0.05


def test_a_stored_scene_of_format_1_takes_a_new_caption_and_speed(
    scene, fixtures, tmp_path, read_video
):
    source = fixtures / "stored/scene-1.blend"
    articulens.render(source, tmp_path / "old.mp4")
    articulens.render(source, tmp_path / "new.mp4", caption="pan", speed=0.5)
    old_frames, _, old_samples = read_video(tmp_path / "old.mp4")
    frames, _, samples = read_video(tmp_path / "new.mp4")
    assert len(frames) == pytest.approx(2 * len(old_frames), abs=2)
    assert len(samples) == pytest.approx(2 * len(old_samples), rel=0.15) and samples.max() > 0.05
    assert abs(frames[0] - old_frames[0]).max() > 100


def test_a_scene_without_a_rig_refuses_the_options_of_a_rig(scene, tmp_path):
    bpy.ops.object.camera_add()
    scene.camera, source = bpy.context.object, tmp_path / "empty.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(source), copy=True)
    for name, value in {"caption": "ship", "speed": 1, "style": "line", "view": "side"}.items():
        with pytest.raises(articulens.ArticulensError, match=rf"`{name}` .*empty\.blend has none"):
            articulens.render(source, tmp_path / "a.mp4", **{name: value})
    assert articulens.render(source, tmp_path / "a.png", size="32x32").made == [tmp_path / "a.png"]


def test_a_saved_scene_in_three_processes_equals_a_single_render(recording, tmp_path, read_video):
    options = {"method": "gmm", "view": "front", "size": "64x64", "fps": 240, "speed": 0.25}
    articulens.render(recording, tmp_path / "a.blend", repeat=True, **options)
    for jobs in 1, 3:
        articulens.render(tmp_path / "a.blend", tmp_path / f"{jobs}.mp4", jobs=jobs)
    expected, expected_fps, expected_samples = read_video(tmp_path / "1.mp4")
    actual, fps, samples = read_video(tmp_path / "3.mp4")
    assert (len(actual), fps) == (len(expected), expected_fps) and len(actual) >= 450
    assert (samples == expected_samples).all()
    assert abs(actual - expected).mean(axis=(1, 2, 3)).max() < 0.5
    assert abs(expected - expected[0]).mean(axis=(1, 2, 3)).max() > 2
