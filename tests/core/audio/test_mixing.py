import io

import numpy as np
import pytest
import soundfile

from articulens.core.audio.mixing import MIX_RATE_HZ, AudioClip, mix_clips
from articulens.core.base.errors import InputError


def mix_to_array(clip, seconds):
    return np.concatenate([frame.to_ndarray() for frame in mix_clips([clip], seconds)], axis=1)


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
def test_a_stereo_file_plays_in_its_audible_range_at_its_volume(endian):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, (MIX_RATE_HZ, 2))
    soundfile.write(file := io.BytesIO(), samples, MIX_RATE_HZ, format="WAV", endian=endian)
    clip = AudioClip("noise", file.getvalue(), 0.25, (0.5, 1), np.array([0.5]), is_mono=False)
    expected = np.zeros((2, 2 * MIX_RATE_HZ))
    expected[:, 24000:48000] = samples[12000:36000].T / 2
    assert np.allclose(mix_to_array(clip, 2), expected, atol=1e-4)


def test_an_undecodable_clip_is_refused_with_its_name():
    with pytest.raises(InputError, match="Jingle cannot be played"):
        mix_to_array(AudioClip("Jingle", b"not audio", 0, (0, 1)), 1)
