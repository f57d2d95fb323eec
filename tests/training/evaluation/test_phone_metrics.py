import numpy as np
import pytest

from articulens import Label, Track
from articulens.training.augmentation import degradation as degrade
from articulens.training.evaluation.contrasts import compute_contrast_accuracy
from articulens.training.evaluation.phone_metrics import (
    compute_boundary_accuracy,
    compute_closure_f1,
    compute_edit_distance,
    compute_viseme_accuracy,
)


def create_labels(symbols, delay_seconds=0.0):
    return tuple(
        Label(s, 0.2 * i + delay_seconds, 0.2 * (i + 1) + delay_seconds)
        for i, s in enumerate(symbols, 1)
    )


def create_track(closed=(), phones=()):
    opening = np.ones(160)
    opening[list(closed)] = 0
    return Track({"La": opening}, phones, language="en")


@pytest.mark.parametrize(
    ("closed", "f1"),
    [
        ([50, 90], 1),
        ([37, 103, *range(15), *range(125, 160)], 1),  # Within tolerance, and pauses do not count.
        ([50], 2 / 3),
        ([50, 70, 90], 4 / 5),
        ([45, 50, 90], 4 / 5),  # One closure for each phone.
        ([], 0),
    ],
)
def test_closure_f1_follows_its_definition(closed, f1):
    assert compute_closure_f1([(create_track(closed), create_labels("ɑmɑpɑ"))]) == pytest.approx(f1)


def test_viseme_accuracy_ignores_substitutions_within_a_viseme_and_counts_insertions():
    assert (
        compute_viseme_accuracy(
            [(create_track(phones=create_labels("bɑsuɑ")), create_labels("mɑsɑ"))], "en"
        )
        == 0.75
    )
    assert compute_edit_distance("kitten", "sitting") == 3
    assert compute_edit_distance("abc", "") == 3


def test_boundaries_count_within_50_ms():
    assert (
        compute_boundary_accuracy(
            [(create_track(phones=create_labels("mɑ", 0.05)), create_labels("mɑ"))]
        )
        == 1
    )
    assert (
        compute_boundary_accuracy(
            [(create_track(phones=create_labels("mɑ", 0.06)), create_labels("mɑ"))]
        )
        == 0
    )


def test_a_lesson_contrast_weighs_its_members_equally():
    pairs = [(create_track(phones=create_labels("sɑsɑs")), create_labels("sɑsɑθ"))]
    assert compute_contrast_accuracy("s/th", ("s", "θ"), pairs) == 0.5


@pytest.mark.parametrize(("frequency_hz", "gain"), [(100, 0), (1000, 1), (5000, 0)])
def test_the_telephone_passes_only_its_band(frequency_hz, gain):
    tone = np.sin(2 * np.pi * frequency_hz * np.arange(8000) / 16000)
    assert degrade.simulate_telephone(tone)[500:-500] == pytest.approx(
        gain * tone[500:-500], abs=0.04
    )
