import threading
from unittest.mock import Mock

import bpy
import numpy as np
import pytest

from articulens.addon.blender.fcurves import get_channel_fcurves
from articulens.addon.document import live
from articulens.addon.document.animation import get_animation_range, get_sound_strips
from articulens.addon.rig import find_rigs
from articulens.addon.ui import live as live_panel
from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.base.errors import InputError


@pytest.fixture
def lip_apertures(scene, monkeypatch):
    """The lip aperture that Blender has evaluated, each time the rig is posed."""
    apertures, apply_live_pose = [], live.apply_live_pose

    def apply_and_record_pose(rig, pose):
        apply_live_pose(rig, pose)
        apertures.append(rig.controller.evaluated_get(bpy.context.evaluated_depsgraph_get())["La"])

    monkeypatch.setattr(live, "apply_live_pose", apply_and_record_pose)
    return apertures


@pytest.fixture
def install_microphone(examples, monkeypatch):
    """Return a function that installs a mock with 1.5 s of speech, one block for each tick."""

    def install_mock(error=None):
        audio = read_audio(examples / "amiable.wav", 48000)
        blocks = [Audio(block, audio.rate) for block in np.split(audio.samples[:72000], 25)]
        results = [result for block in blocks for result in (block, None)]
        microphone = Mock(read_block=Mock(side_effect=[*results, error]))
        microphone.close.return_value = []
        monkeypatch.setattr(live, "Microphone", lambda device: microphone)
        return microphone

    return install_mock


def test_live_moves_a_keyframed_rig_and_leaves_its_keyframes(
    scene, install_microphone, lip_apertures
):
    bpy.ops.articulens.show_sound(symbol="m", language="en")
    (rig,) = find_rigs(scene)
    action, closed = rig.controller.animation_data.action, rig.controller["La"]
    install_microphone()
    assert bpy.ops.articulens.live(method="gmm", seconds=1.49) == {"FINISHED"}
    assert max(lip_apertures) > 0.15 > 0.05 > min(lip_apertures)
    assert rig.controller.animation_data.action == action
    assert not get_sound_strips(scene, rig)
    bpy.context.view_layer.update()
    assert rig.controller["La"] == pytest.approx(closed)


def test_record_keeps_keyframes_and_audio_even_if_the_microphone_fails(scene, install_microphone):
    install_microphone(InputError("The microphone was unplugged."))
    with pytest.raises(RuntimeError, match="unplugged"):
        bpy.ops.articulens.live(method="gmm", keep=True)
    (rig,) = find_rigs(scene)
    (strip,) = get_sound_strips(scene, rig)
    assert get_animation_range(rig).seconds == 1.5
    assert strip.sound.packed_file.size == 44 + 2 * 72000
    assert max(key.co.y for key in get_channel_fcurves(rig.controller)["La"].keyframe_points) > 0.15


def test_each_pose_is_drawn(scene, install_microphone, lip_apertures, monkeypatch):
    monkeypatch.setattr(live_panel, "_redraw_viewports", redraw := Mock())
    install_microphone()
    bpy.ops.articulens.live(method="gmm", seconds=0.2)
    assert redraw.call_count == len(lip_apertures) > 0


def test_a_missing_microphone_is_named_and_builds_nothing(scene):
    with pytest.raises(RuntimeError, match="no such device microphone"):
        bpy.ops.articulens.live(method="gmm", device="no such device")
    assert not scene.objects
    assert bpy.ops.articulens.live.poll()


def test_no_thread_runs_between_ticks(scene, install_microphone, monkeypatch):
    initial_threads, threads = set(threading.enumerate()), set()
    monkeypatch.setattr(
        live_panel, "_redraw_viewports", lambda _: threads.update(threading.enumerate())
    )
    microphone = install_microphone()
    bpy.ops.articulens.live(method="gmm", seconds=0.2)
    assert threads and threads <= initial_threads
    microphone.close.assert_called_once()
