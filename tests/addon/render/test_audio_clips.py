import warnings
import wave

import bpy
import numpy as np
import pytest

from articulens.addon.blender.frame_rates import set_frame_rate
from articulens.addon.blender.sound_strips import add_sound_strip
from articulens.addon.document.importing import apply_clip
from articulens.addon.render.audio_clips import get_audio_clips, warn_of_ignored_strips
from articulens.addon.render.writing import render_scene
from articulens.core.audio.buffer import Audio
from articulens.core.audio.mixing import mix_clips
from articulens.core.base.channels import CHANNELS
from articulens.core.base.errors import ArticulensWarning, InputError
from articulens.core.base.options import ClipOptions
from articulens.core.base.tasks import run_task
from articulens.core.base.track import Track
from articulens.core.timeline.clips import Clip

CLICK_SECONDS = (0.4, 600.0)


@pytest.fixture(scope="module")
def ten_minute_clip():
    """Return a clip with a click and a peak of the lip aperture at each of `CLICK_SECONDS`."""
    samples, times = np.zeros(601 * 8000, np.float32), np.arange(60100) / 100
    samples[[round(seconds * 8000) for seconds in CLICK_SECONDS]] = 0.9
    aperture = sum(np.exp(-(((times - seconds) / 0.13) ** 2)) for seconds in CLICK_SECONDS)
    channels = {name: np.full(len(times), c.rest) for name, c in CHANNELS.items()}
    channels["La"] = 0.3 + 0.5 * aperture
    return Clip("Clicks", Track(channels), Audio(samples, 8000))


@pytest.mark.parametrize(("fps", "start_frame"), [(12, 1), (24, 0), (29.97, 1001), (60, 37)])
def test_audio_and_video_are_in_sync_at_the_start_and_after_ten_minutes(
    scene, ten_minute_clip, decode_video, tmp_path, fps, start_frame
):
    set_frame_rate(scene, fps)
    options = ClipOptions(view="front", size="128x160", start_frame=start_frame)
    run_task(apply_clip(scene, ten_minute_clip, options))
    for seconds in CLICK_SECONDS:
        scene.frame_end = start_frame + round((seconds + 0.4) * fps)
        scene.frame_start = start_frame + round((seconds - 0.4) * fps)
        run_task(render_scene(scene, tmp_path / "a.mp4", "mp4", options))
        times, pixels, samples = decode_video(tmp_path / "a.mp4")
        change = np.abs(pixels - pixels[0]).sum(axis=(1, 2, 3))
        peak_seconds = np.average(times, weights=(change - 0.2 * change.max()).clip(0))
        assert peak_seconds == pytest.approx(samples.argmax() / 48000, abs=0.01)


def mix_scene_audio(scene):
    seconds = (scene.frame_end + 1 - scene.frame_start) / scene.render.fps
    return np.hstack([frame.to_ndarray() for frame in mix_clips(get_audio_clips(scene), seconds)])


@pytest.fixture
def tone_strip(scene):
    scene.frame_end, times = 48, np.arange(48000) / 48000
    samples = 0.4 * times * np.sin(2 * np.pi * 400 * times)
    return add_sound_strip(scene, "Hum", Audio(samples.astype(np.float32), 48000), 3)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cut_moved_muted_and_faded_strips_match_blenders_mixdown(scene, tone_strip, tmp_path):
    strips, path = scene.sequence_editor.strips, tmp_path / "hum.wav"
    path.write_bytes(tone_strip.sound.packed_file.data)
    second, muted = (strips.new_sound("More", str(path), channel, 22) for channel in (2, 3))
    muted.mute = True
    second.animation_offset_start, second.sound_offset, second.volume = 3, 0.1, 2
    second.frame_offset_start, second.frame_offset_end = 5, 4
    for frame, volume in (15, 1), (27, 0):
        tone_strip.volume = volume
        tone_strip.keyframe_insert("volume", frame=frame)
    bpy.context.view_layer.update()
    mixdown_options = {
        "container": "WAV",
        "codec": "PCM",
        "format": "S16",
        "channels": "MONO",
        "accuracy": 64,
    }
    bpy.ops.sound.mixdown(filepath=str(tmp_path / "mix.wav"), mixrate=48000, **mixdown_options)
    with wave.open(str(tmp_path / "mix.wav")) as wav:
        expected = np.frombuffer(wav.readframes(96000), np.int16) / 32768
    actual, expected = (
        s.reshape(48, -1).var(axis=1) for s in (mix_scene_audio(scene)[0], expected)
    )
    assert actual.max() > 0.1
    assert actual == pytest.approx(expected, abs=0.008)


def test_a_panned_strip_plays_in_one_channel(scene, tone_strip):
    tone_strip.pan = -1
    left, right = np.abs(mix_scene_audio(scene)).max(axis=1)
    assert (left, right) == pytest.approx((0.4, 0), abs=0.01)


def test_a_missing_or_damaged_audio_file_raises_an_error_that_names_it(scene, tone_strip, tmp_path):
    (path := tmp_path / "music.wav").write_bytes(tone_strip.sound.packed_file.data)
    scene.sequence_editor.strips.new_sound("Music", str(path), 2, 1)
    path.write_text("not sound")
    with pytest.raises(InputError, match="Music cannot be played"):
        mix_scene_audio(scene)
    path.unlink()
    with pytest.raises(InputError, match=r"music\.wav is missing"):
        mix_scene_audio(scene)


def test_an_ignored_image_strip_is_named_in_a_warning(scene, tone_strip):
    with warnings.catch_warnings(action="error"):
        warn_of_ignored_strips(scene)
    scene.sequence_editor.strips.new_image("Title", "title.png", 2, 1)
    with pytest.warns(ArticulensWarning, match="'Title'"):
        warn_of_ignored_strips(scene)
