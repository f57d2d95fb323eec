from collections import Counter

import numpy as np
import pytest

from articulens.core.anatomy import splines
from articulens.core.anatomy.morph_weights import compute_morph_weights
from articulens.core.anatomy.surfaces.arches import LOWER_ARCH, UPPER_ARCH
from articulens.core.anatomy.surfaces.parts import SOLID_PARTS, TONGUE
from articulens.core.anatomy.surfaces.surface import mirror_surface
from articulens.core.anatomy.tongue import evaluate_tongue_outline
from articulens.core.base.channels import CHANNELS


def deform_surface(surface, pose):
    weights = {
        name: pose.get(name, channel.rest) for name, channel in CHANNELS.items()
    } | compute_morph_weights(pose)
    return surface.points + sum(
        weights[name] * offsets for name, offsets in surface.morph_targets.items()
    )


def generate_random_poses(count):
    rng = np.random.default_rng(1)
    return [
        {name: rng.uniform(channel.low, channel.high) for name, channel in CHANNELS.items()}
        for _ in range(count)
    ]


@pytest.mark.parametrize("name", SOLID_PARTS)
def test_the_halves_stay_joined_at_the_midline(name):
    half = SOLID_PARTS[name].build_half_surface()
    on_midline = abs(half.points[:, 2]) < 1e-3
    for pose in generate_random_poses(5):
        x = deform_surface(half, pose)[:, 2]
        assert x.min() > -0.01 and abs(x[on_midline]).max(initial=0) < 0.01


def test_the_tongue_mesh_is_watertight():
    faces = [
        list(dict.fromkeys(face))
        for face in mirror_surface(TONGUE.build_half_surface()).faces.tolist()
    ]
    edges = Counter(frozenset((face[i - 1], face[i])) for face in faces for i in range(len(face)))
    assert set(edges.values()) == {2}


def test_the_tongues_midline_is_the_side_views_outline():
    half = TONGUE.build_half_surface()
    for pose in generate_random_poses(20):
        midline = deform_surface(half, pose)[abs(half.points[:, 2]) < 1e-3, :2]
        assert (
            abs(splines.compute_signed_distance(midline, evaluate_tongue_outline(pose))).max()
            < 0.05
        )


def test_the_lower_arch_rotates_rigidly_and_the_upper_arch_is_static():
    teeth = LOWER_ARCH.build_crowns()
    opened = deform_surface(teeth, {"Jw": 0.25, "La": 1})
    distances = [np.linalg.norm(p - p[0], axis=1) for p in (teeth.points, opened)]
    assert distances[0] == pytest.approx(distances[1])
    assert (teeth.points - opened)[:, 1].max() > 20
    assert not UPPER_ARCH.build_crowns().morph_targets
