from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from articulens.core.audio.buffer import Audio
from articulens.core.base.channels import DRD_CHANNELS
from articulens.core.ema import drd
from articulens.core.ema.corpus import CorpusDescription, Speaker
from articulens.core.ema.measurement import measure_recordings
from articulens.core.ema.recording import CoilRecording

ORIGIN = {channel.name: 2 * (channel.name == "Lw") for channel in DRD_CHANNELS}
JAW_MM = drd.DrdUnits().jaw_mm
REFERENCES = {"nose": [20, 0, 60], "left ear": [-90, 70, 30], "right ear": [-90, -70, 30]}
# Silence and then a tone.
AUDIO = Audio(np.float32(np.sin(np.arange(24000) / 10) * (np.arange(24000) > 8000)), 16000)

vectors = st.tuples(*[st.floats(-1, 1)] * 3).map(np.array)
poses = st.fixed_dictionaries({c.name: st.floats(c.low, c.high) for c in DRD_CHANNELS})


def compute_features(coils, pose, jaw_mm=JAW_MM):
    origins = drd.project_coils(pose, pose)
    units = drd.compute_drd_units(pose, origins, jaw_mm)
    return drd.compute_drd_features(drd.project_coils(coils, pose), origins, units)


def measure_track(coils, references=None, jaw_mm=JAW_MM, **description_keys):
    speaker = Speaker("one", None, jaw_mm)
    recording = CoilRecording(
        Path("take"),
        CorpusDescription(**description_keys),
        speaker,
        coils,
        references or {},
        audio=AUDIO,
    )
    return measure_recordings([recording])[0].track


def test_table_1_on_a_pose_computed_by_hand():
    pose = {
        "upper_lip": (0, 0, 10),
        "lower_lip": (0, 0, -10),
        "left_corner": (-10, 20, 0),
        "right_corner": (-10, -20, 0),
        "jaw": (0, 0, -40),
        "tongue_tip": (-20, 0, 0),
        "tongue_body": (-28, 0, 6),
        "tongue_back": (-36, 0, 0),
    }
    shifts = [(2, 0, 1), (4, 0, -9), (0, -4, 0), (0, 4, 0), (-3, 0, -4)]
    shifts += [(1, 0, -2), (3, 0, -4), (-5, 7, -6)]
    pose = {role: np.array(position, float) for role, position in pose.items()}
    moved = {role: pose[role] + shift for role, shift in zip(pose, shifts, strict=True)}
    lips = {"Lw": 32 / 20, "La": 10 / 20, "LU_z": 2 / 20, "LD_z": 4 / 20, "Jw": 5 / 100}
    tongue = {"TT_y": -0.2, "TT_z": 0.1, "TB_y": -0.4, "TB_z": 0.3, "TD_y": -0.6, "TD_z": -0.5}
    assert compute_features(moved, pose, jaw_mm=100) == pytest.approx(lips | tongue, abs=1e-5)


@given(poses)
def test_features_to_key_points_and_back_is_exact(compute_sensor_positions, pose):
    assert compute_features(
        compute_sensor_positions(pose), compute_sensor_positions(ORIGIN)
    ) == pytest.approx(pose, abs=1e-9)


@pytest.mark.parametrize("instructed", [True, False])
@settings(max_examples=15)
@given(
    shift=vectors, rotation_vector=vectors, scale=st.floats(0.5, 2), mirror=st.sampled_from([1, -1])
)
def test_features_are_invariant_to_translation_rotation_and_scale(
    sample_coils, instructed, shift, rotation_vector, scale, mirror
):
    rng = np.random.default_rng(0)
    coils = {role: p + rng.normal(0, 0.05, p.shape) for role, p in sample_coils(100)[1].items()}
    rotation = Rotation.from_rotvec(3 * rotation_vector)
    transformed_coils = {
        r: scale * mirror * rotation.apply(p) + 500 * shift for r, p in coils.items()
    }
    expected = measure_track(coils, instructed_rest=instructed)
    actual = measure_track(transformed_coils, jaw_mm=scale * JAW_MM, instructed_rest=instructed)
    assert len(expected.channels) == 11
    np.testing.assert_allclose(actual.to_array(), expected.to_array(), atol=1e-7)


@settings(max_examples=15)
@given(shift=vectors, rotation_vector=vectors)
def test_reference_coils_remove_head_movement(
    sample_coils, synthesize_channels, shift, rotation_vector
):
    times, coils = sample_coils(100)
    phase = np.sin(5 * times + 1)[:, None]

    def add_head_movement(points):
        rotation = Rotation.from_rotvec(0.5 * phase * rotation_vector)
        return {name: rotation.apply(p) + 30 * phase * shift for name, p in points.items()}

    track = measure_track(
        add_head_movement(coils), add_head_movement(REFERENCES), instructed_rest=True
    )
    for name, values in synthesize_channels(times).items():
        np.testing.assert_allclose(track[name], values, atol=1e-7)


def test_one_lip_corner_gives_the_width(sample_coils, synthesize_channels):
    times, coils = sample_coils(100)
    del coils["right_corner"]
    track = measure_track(coils, instructed_rest=True)
    np.testing.assert_allclose(track["Lw"], synthesize_channels(times)["Lw"], atol=1e-7)
