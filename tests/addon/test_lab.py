import av
import bpy
import numpy as np
import pytest

import articulens
from articulens.addon.blender.fcurves import read_channels
from articulens.addon.document.scene_setup import get_strips
from articulens.addon.rig import find_rigs
from articulens.core.base.track import Track
from articulens.core.ema.unmeasured import get_unmeasured_parts

AMPLITUDES = {"La": 0.6, "TT_y": -0.5, "TB_y": -0.7, "TD_y": -0.4}


@pytest.fixture
def ema_path(examples, compute_sensor_positions, tmp_path):
    """Write an EMA file that has audio and no jaw coil."""
    audio_bytes = (examples / "mandarin" / "ai.ogg").read_bytes()
    (tmp_path / "take.ogg").write_bytes(audio_bytes)
    envelope = np.sin(
        np.linspace(0, np.pi, len(articulens.analyze(tmp_path / "take.ogg", method="gmm")))
    )
    coils = compute_sensor_positions(
        {name: amplitude * envelope for name, amplitude in AMPLITUDES.items()}
        | {"Lw": 2 - envelope / 9}
    )
    np.savez(tmp_path / "take.npz", rate=100, **{r: p for r, p in coils.items() if r != "jaw"})
    return tmp_path / "take.npz"


def get_saturation(rig, part):
    return np.ptp(rig.parts[part].data.materials[0].diffuse_color[:3])


def test_a_replay_has_the_measured_movement_and_sound_and_greys_the_rest(scene, ema_path):
    bpy.ops.articulens.import_speech(filepath=str(ema_path))
    (rig,) = find_rigs(scene)
    channels = read_channels(rig.controller, range(scene.frame_start, scene.frame_end))
    assert channels["TB_y"].min() == pytest.approx(-0.7, abs=0.06)
    assert len(get_strips(scene)) == 1
    replay_saturations = {
        part: get_saturation(rig, part) for part in ("velum", "jaw", "tongue", "upper_lip")
    }

    bpy.ops.articulens.import_speech(filepath=str(ema_path.with_suffix(".ogg")), method="gmm")
    greyed = {
        part
        for part, saturation in replay_saturations.items()
        if saturation < get_saturation(rig, part) / 2
    }
    assert greyed == {"velum", "jaw"}


def test_measured_and_estimated_can_be_laid_over_each_other(scene, ema_path):
    scene.articulens.estimate = scene.articulens.overlay = True
    bpy.ops.articulens.import_speech(filepath=str(ema_path), method="gmm")
    frames = range(scene.frame_start, scene.frame_end)
    first, second = find_rigs(scene)
    heights = [read_channels(rig.controller, frames)["TB_y"] for rig in (first, second)]
    assert abs(heights[0] - heights[1]).max() > 0.1
    positions = [rig.parts["tongue"].matrix_world.translation for rig in (first, second)]
    assert tuple(positions[0].xz) == pytest.approx(tuple(positions[1].xz), abs=1e-3)


def test_an_estimate_greys_nothing_and_lips_alone_grey_the_tongue():
    assert not get_unmeasured_parts(Track.at_rest(1))
    greyed = get_unmeasured_parts(Track({"La": np.zeros(1)}))
    assert {"tongue", "front_tongue", "lower_teeth", "velum"} <= greyed
    assert greyed.isdisjoint({"upper_lip", "front_lower_lip", "upper_jaw", "palate"})


def test_the_quiz_has_a_silent_moving_clip_for_each_label(scene, examples, tmp_path):
    page = articulens.quiz([examples / "mandarin"], tmp_path, ["yi,wu"], method="gmm", size="96x54")
    middle_frames = []
    for clip in sorted((tmp_path / "clips").glob("*.mp4")):
        with av.open(str(clip)) as container:
            assert not container.streams.audio
            frames = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
        middle_frames.append(frames[len(frames) // 2].astype(int))
    assert abs(middle_frames[0] - middle_frames[1]).max() > 30
    assert '"labels": ["yi", "wu"]' in page.read_text(encoding="utf-8")
    assert list(bpy.data.scenes) == [scene] and not scene.objects


def test_the_panel_makes_a_quiz_by_rule(scene, tmp_path):
    scene.articulens_quiz.groups, scene.articulens_quiz.output = "ia, ua", str(tmp_path)
    assert bpy.ops.articulens.make_quiz(size="96x54", pace=2) == {"FINISHED"}
    assert '"speaker": "rules"' in (tmp_path / "index.html").read_text(encoding="utf-8")
