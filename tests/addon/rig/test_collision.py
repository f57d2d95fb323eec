"""The tongue as Blender draws it, on random poses and on real speech."""

import numpy as np
import pytest

import articulens
from articulens.core.anatomy import splines
from articulens.core.anatomy.parts import PARTS
from articulens.core.base.channels import CHANNELS
from articulens.core.scene.geometry import COLLIDER_NAMES

PENETRATING_POSE = {"TT_y": [0.2], "TB_y": [0.1], "TD_y": [0.2]}


@pytest.fixture
def random_poses():
    rng = np.random.default_rng(0)
    return {name: rng.uniform(c.low, c.high, 80) for name, c in CHANNELS.items()}


@pytest.fixture
def real_speech(examples):
    track = articulens.analyze(examples / "amiable.wav", method="gmm")
    return {name: values[:: len(track) // 40] for name, values in track.channels.items()}


def compute_turning_angles(outline):
    """Return the degrees that `outline` turns by in each millimetre."""
    closed_outline = np.append(outline, outline[:1], axis=0) @ (1, 1j)
    lengths = np.append(0, np.cumsum(abs(np.diff(closed_outline))))
    resampled = np.interp(
        np.linspace(0, lengths[-1], int(lengths[-1]), endpoint=False), lengths, closed_outline
    )
    segments = np.roll(resampled, -1) - resampled
    return np.angle(segments / np.roll(segments, 1), deg=True)


def measure_penetration(tongue, collider):
    is_in_bounds = (tongue > collider.min(0)).all(1) & (tongue < collider.max(0)).all(1)
    return (
        -splines.compute_signed_distance(tongue[is_in_bounds], collider).min(initial=0)
        if is_in_bounds.any()
        else 0
    )


@pytest.mark.parametrize(
    ("source", "max_angle_degrees"), [("random_poses", 100), ("real_speech", 45)]
)
def test_the_tongue_keeps_its_area_and_never_kinks_or_crosses(
    request, probe, source, max_angle_degrees
):
    """In a random pose the tip may be squeezed into a corner, between a tooth and a lip."""
    collider_names = list(COLLIDER_NAMES)
    for name, part in probe.rig.parts.items():
        part.hide_viewport = name not in (*collider_names, "tongue")
    rest_area = splines.compute_signed_area(probe.read_outline("tongue", 0))
    probe.keyframe_poses(poses := request.getfixturevalue(source))
    collider_outlines = {name: PARTS[name].evaluate_outlines(poses)[0] for name in collider_names}
    for frame in range(len(poses["La"])):
        tongue = probe.read_outline("tongue", frame)
        assert abs(splines.compute_signed_area(tongue) / rest_area) == pytest.approx(1, abs=0.15), (
            frame
        )
        assert abs(compute_turning_angles(tongue).sum()) == pytest.approx(360), frame
        assert abs(compute_turning_angles(tongue)).max() < max_angle_degrees, frame
        for name, collider in collider_outlines.items():
            assert (
                measure_penetration(tongue, collider[frame] if collider.ndim == 3 else collider)
                < 0.05
            ), (frame, name)


def test_blender_draws_each_part_as_the_anatomy_tables_define_it(probe):
    pose = {"La": 0.4, "Lw": 1.6, "LD_z": 0.1, "Jw": 0.1, "TD_z": -0.2, "velum": 0.3}
    probe.keyframe_poses({name: [value] for name, value in pose.items()})
    for name in "lower_face", "velum", "lower_teeth", "front_upper_lip":
        distances = splines.compute_signed_distance(
            probe.read_outline(name, 0), PARTS[name].evaluate_outlines(pose)[0]
        )
        assert abs(distances).max() < 0.05, name


@pytest.mark.parametrize(("fill", "width"), [("FRONT", 0), ("FRONT", 0.012), ("NONE", 0.002)])
def test_colliders_stop_the_tongue_with_any_fill_and_line_width(probe, fill, width):
    palate = probe.rig.parts["palate"].data
    palate.fill_mode, palate.bevel_depth = fill, width
    probe.keyframe_poses(PENETRATING_POSE)
    gap = splines.compute_signed_distance(
        probe.read_outline("tongue", 0), PARTS["palate"].evaluate_outlines({})[0]
    ).min()
    assert -0.05 < gap < 0.3
