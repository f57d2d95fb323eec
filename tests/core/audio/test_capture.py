from contextlib import suppress
from io import BufferedReader, BytesIO

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.audio.capture import read_pipe_blocks
from articulens.core.base.errors import InputError

TONE = 0.5 * np.sin(np.arange(3000) / 9)


class FragmentedPipe(BufferedReader):
    """A pipe whose reads may end anywhere, even inside a sample."""

    def read1(self, size):
        return self.read(101)


def read_samples(data, rate=None):
    blocks = list(read_pipe_blocks(FragmentedPipe(BytesIO(data)), rate))
    return np.concatenate([[], *(block.samples for block in blocks)]), {b.rate for b in blocks}


def encode_wav(samples=TONE, subtype="PCM_16", format="WAV"):
    file = BytesIO()
    soundfile.write(file, samples, 22050, subtype, format=format)
    return file.getvalue()


@pytest.mark.parametrize("channels", [1, 2, 6])
@pytest.mark.parametrize("format", ["WAV", "WAVEX"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW"])
def test_every_uncompressed_wav_gives_its_samples(subtype, format, channels):
    samples, rates = read_samples(encode_wav(np.tile(TONE[:, None], channels), subtype, format))
    assert rates == {22050}
    np.testing.assert_allclose(samples, TONE, atol=0.02)


@pytest.mark.parametrize("length", [b"\0\0\0\0", b"\2\0\0\0", b"\xff\xff\xff\xff"])
def test_a_recorder_need_not_know_the_length(length):
    wav = encode_wav()
    assert len(read_samples(wav[:4] + length + wav[8:40] + length + wav[44:])[0]) == len(TONE)


def test_raw_samples_need_their_rate():
    raw = encode_wav(format="RAW")
    samples, rates = read_samples(raw, 8000)
    assert rates == {8000}
    np.testing.assert_allclose(samples, TONE, atol=1e-4)
    with pytest.raises(InputError, match="give the rate"):
        read_samples(raw)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "No sound came"),
        (encode_wav()[:30], "not uncompressed WAV"),
        (encode_wav(format="FLAC"), "not uncompressed WAV"),
        (encode_wav(subtype="IMA_ADPCM"), "not uncompressed WAV"),
    ],
    ids=["empty", "cut", "flac", "adpcm"],
)
def test_other_input_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_samples(data)


@given(st.dictionaries(st.integers(0, 43), st.integers(0, 255), max_size=3))
def test_a_damaged_header_gives_finite_samples_or_an_input_error(changes):
    wav = bytearray(encode_wav())
    for index, value in changes.items():
        wav[index] = value
    with suppress(InputError):
        assert np.isfinite(read_samples(wav)[0]).all()


def test_a_rate_that_contradicts_the_wav_header_is_refused():
    assert read_samples(encode_wav(), 22050)[1] == {22050}
    with pytest.raises(InputError, match="22050 Hz, but `rate` is 8000"):
        read_samples(encode_wav(), 8000)


def test_tags_that_are_not_utf_8_are_ignored():
    wav, tags = encode_wav(), b"LIST\x10\0\0\0INFOINAM\4\0\0\0" + "录音".encode("gbk")
    assert len(read_samples(wav[:36] + tags + wav[36:])[0]) == len(TONE)
