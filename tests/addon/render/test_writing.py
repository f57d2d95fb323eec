"""The Render Video operator, in scenes that users have edited."""

import wave

import av
import bpy
import numpy as np
import pytest

import articulens
from articulens.addon.rig import find_rigs
from articulens.core.base.track import Track

SIZE = "160x90"


@pytest.fixture
def render_video(tmp_path, read_video):
    """Return a function that runs the operator and decodes its output."""

    def render_video(name="video.mp4"):
        assert bpy.ops.articulens.render_video(filepath=str(tmp_path / name)) == {"FINISHED"}
        return read_video(tmp_path / name)

    return render_video


def measure_difference(actual, expected):
    """Return the fraction of pixels that differ by more than 40 levels."""
    return (abs(actual - expected).max(axis=-1) > 40).mean()


def test_a_video_is_h264_and_aac_at_720p_without_the_default_cube(
    default_scene, import_speech, tmp_path, read_video
):
    import_speech()
    default_scene.frame_end = 2
    bpy.ops.articulens.render_video(filepath=str(tmp_path / "video"))
    with av.open(str(tmp_path / "video.mp4")) as video:
        assert [stream.codec_context.name for stream in video.streams] == ["h264", "aac"]
        frame = next(video.decode(video=0))
    assert (frame.width, frame.height, frame.format.name) == (1280, 720, "yuv420p")
    default_scene.objects["Cube"].hide_render = True
    bpy.ops.articulens.render_video(filepath=str(tmp_path / "without.mp4"))
    # At its highest bit rate, x264's threads do not give the same bytes twice.
    actual, expected = (read_video(tmp_path / name)[0] for name in ("video.mp4", "without.mp4"))
    assert measure_difference(actual, expected) < 0.001


def test_there_is_nothing_to_render_before_an_import(default_scene):
    assert not bpy.ops.articulens.render_video.poll()


def test_audio_and_video_are_in_sync_at_the_start_and_after_ten_minutes(
    scene, tmp_path, render_video
):
    """The lips open at a click in two frames of a 29.97 fps video."""
    frames, track, clicks = (6, 18000), Track.at_rest(60100), np.zeros(601 * 8000, "<i2")
    for seconds in np.array(frames) * 1.001 / 30:
        track["La"][round(seconds * 100) - 1 :][:3] = 1
        clicks[round(seconds * 8000)] = 30000
    articulens.write_track(Track({"La": track["La"]}), tmp_path / "long.json")
    with wave.open(str(tmp_path / "long.wav"), "wb") as wav:
        wav.setparams((1, 2, 8000, 0, "NONE", ""))
        wav.writeframes(clicks.tobytes())
    bpy.ops.articulens.import_speech(filepath=str(tmp_path / "long.json"), fps=29.97, size=SIZE)
    for frame in frames:
        scene.frame_start, scene.frame_end = 1 + frame - 5, 1 + frame + 5
        images, fps, samples = render_video()
        open_frame_index = np.argmax([measure_difference(image, images[0]) for image in images])
        assert open_frame_index == 5
        assert abs(abs(samples).argmax() / 16000 - open_frame_index / fps) < 0.002


def test_a_scene_with_its_own_camera_and_colours_still_renders_the_rig(
    scene, import_speech, render_video
):
    import_speech(size=SIZE)
    baseline, _, _ = render_video()
    bpy.ops.object.camera_add(location=(40, 0, 0))
    scene.camera, scene.view_settings.view_transform = bpy.context.object, "AgX"
    assert measure_difference(render_video()[0], baseline) == 0
    assert (scene.camera, scene.view_settings.view_transform) == (bpy.context.object, "AgX")


def test_edit_mode_neither_freezes_the_tongue_nor_stops_an_import(
    scene, import_speech, render_video
):
    tongue = import_speech(size=SIZE).parts["tongue"]
    baseline, _, _ = render_video()
    bpy.context.view_layer.objects.active = tongue
    bpy.ops.object.mode_set(mode="EDIT")
    import_speech()
    bpy.ops.object.mode_set(mode="EDIT")
    assert measure_difference(render_video()[0], baseline) == 0


def test_an_appended_rig_renders_with_its_audio_at_the_new_frame_rate(
    scene, import_speech, render_video, tmp_path
):
    import_speech(size=SIZE)
    images, _, samples = render_video()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"), copy=True)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.append(directory=f"{tmp_path / 'old.blend'}/Collection/", filename="Articulens")
    settings = bpy.context.scene.render
    settings.resolution_x, settings.resolution_y, settings.fps = 160, 90, 12
    appended_images, fps, appended_samples = render_video()
    assert (fps, len(appended_images)) == (12, -(-len(images) // 2))
    assert np.corrcoef(samples[:6000], appended_samples[:6000])[0, 1] > 0.99
    assert len(find_rigs(bpy.context.scene)) == 1


def test_a_video_never_replaces_the_recording(scene, import_speech, render_video, tmp_path):
    import_speech(size=SIZE)
    render_video("memo.mp4")
    import_speech(tmp_path / "memo.mp4")
    before = (tmp_path / "memo.mp4").read_bytes()
    with pytest.raises(RuntimeError, match="also an input"):
        render_video("memo.mp4")
    assert (tmp_path / "memo.mp4").read_bytes() == before
