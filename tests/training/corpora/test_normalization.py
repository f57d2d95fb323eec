from dataclasses import replace

import numpy as np
import pytest

from articulens.core.base.track import Track
from articulens.training.corpora.normalization import normalize_tracks


@pytest.fixture(scope="module")
def utterances(ema_utterances):
    """Select first sentence by each speaker."""
    return ema_utterances[::2]


def replace_channels(utterance, **channels):
    return replace(utterance, track=Track(channels))


def test_speakers_with_enough_speech_get_the_same_amplitude(utterances):
    first, second, short, _ = utterances
    opening = first.track["La"]
    long_utterances = [
        replace_channels(u, La=k * opening) for u, k in [(first, 1), (second, 3)] * 10
    ]
    *normalized, unchanged = normalize_tracks(
        [*long_utterances, replace_channels(short, La=opening)]
    )
    np.testing.assert_allclose([track["La"] for track in normalized], [2 * opening] * 20, atol=1e-5)
    np.testing.assert_allclose(unchanged["La"], opening)


def test_a_smile_is_removed_from_a_sentence_but_a_held_vowel_keeps_its_pose(utterances):
    first = utterances[0]
    width = np.where(np.arange(len(first.track)) == 100, np.nan, first.track["Lw"])
    widths = [width, width + 0.1, np.full(len(width), 1.9)]
    neutral, smiling, held = normalize_tracks(
        [replace_channels(first, Lw=width) for width in widths]
    )
    np.testing.assert_allclose(smiling["Lw"], neutral["Lw"], atol=1e-5)
    assert np.isnan(neutral["Lw"]).sum() == 1
    np.testing.assert_allclose(held["Lw"], 1.9)
