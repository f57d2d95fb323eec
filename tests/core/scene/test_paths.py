import numpy as np
import pytest

from articulens.core.audio.buffer import Audio
from articulens.core.base.box import Box
from articulens.core.scene.paths import contains_points, stroke_polylines
from articulens.core.scene.signals import layout_signals
from articulens.core.scene.text import layout_text
from articulens.core.timeline.time_map import TimeMap


def compute_cross_product(first, second):
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def assert_valid_under_both_fill_rules(shape):
    """Assert that no edges cross, and that the winding number is 0 or 1 at random points."""
    starts = np.concatenate(shape.loops)
    ends = np.concatenate([np.roll(loop, -1, axis=0) for loop in shape.loops])
    sides = [compute_cross_product(ends - starts, p[:, None] - starts) for p in (starts, ends)]
    straddles = (sides[0] * sides[1] < 0) & (np.minimum(*np.abs(sides)) > 1e-8)
    assert not (straddles & straddles.T).any()
    points = np.random.default_rng(0).uniform(starts.min(0), starts.max(0), (300, 2))[:, None]
    before, after = starts - points, ends - points
    angles = np.arctan2(compute_cross_product(before, after), (before * after).sum(axis=2))
    assert set(np.round(angles.sum(axis=1) / (2 * np.pi))) <= {0, 1}


def test_glyphs_are_valid_under_both_fill_rules():
    for instance in layout_text("B8%@øçǜɚɕɫʘ回绿鬱の한ههश्रीญ", "text", 0, 0, 1):
        assert_valid_under_both_fill_rules(instance.shape)


@pytest.mark.parametrize("seed", range(3))
def test_signal_shapes_are_valid_under_both_fill_rules(seed):
    rng = np.random.default_rng(seed)
    pitch = 150 * 2 ** np.cumsum(rng.normal(0, 0.04, 200)) * (rng.random(200) > 0.08)
    audio = Audio(rng.normal(0, 0.1, 32000).astype(np.float32), 16000)
    for instance in layout_signals(Box(0, 0, 0.4, 0.2), TimeMap(np.arange(200.0)), audio, pitch):
        assert_valid_under_both_fill_rules(instance.shape)


def test_a_stroke_has_round_ends_and_keeps_the_hole_that_it_encloses():
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, -0.5]])
    shape = stroke_polylines([square], 0.2)
    points = np.array([[0.5, 0.09], [0, -0.59], [0.5, 0.5], [0.09, -0.59]])
    assert contains_points(shape, points) == [True, True, False, False]
    assert_valid_under_both_fill_rules(shape)
