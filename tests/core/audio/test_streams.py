import struct
import warnings
from contextlib import suppress

import numpy as np
import pytest
import soundfile

from articulens.core.audio.decoding import is_recording, read_audio
from articulens.core.base.errors import ArticulensWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")

LIBSNDFILE_FORMATS = {
    "wav": {"format": "WAV"},
    "rifx": {"format": "WAV", "endian": "BIG"},
    "rifx-24": {"format": "WAV", "endian": "BIG", "subtype": "PCM_24"},
    "rifx-float": {"format": "WAV", "endian": "BIG", "subtype": "FLOAT"},
    "rf64": {"format": "RF64"},
    "w64": {"format": "W64"},
    "aiff": {"format": "AIFF"},
    "aifc-sowt": {"format": "AIFF", "endian": "LITTLE"},
    "au": {"format": "AU"},
    "caf": {"format": "CAF", "endian": "LITTLE"},
    "sphere": {"format": "NIST", "endian": "BIG"},
    "flac": {"format": "FLAC"},
}
FFMPEG_FORMATS = {
    "mp3": {"codec": "mp3", "format": "mp3"},
    "mp3-no-frame-count": {"codec": "mp3", "format": "mp3", "write_xing": "0"},
    "m4a": {"codec": "aac", "format": "ipod", "movflags": "faststart"},
    "adts": {"codec": "aac", "format": "adts"},
    "ogg": {"codec": "libopus", "format": "ogg"},
    "webm": {"codec": "libopus", "format": "webm"},
    "webm-live": {"codec": "libopus", "format": "webm", "live": "1"},
    "mkv-video": {"codec": "flac", "format": "matroska", "delay": 0.5},
}


@pytest.fixture
def write_speech(tmp_path, speech, encode_speech):
    def write_file(format_name):
        path = tmp_path / "memo.bin"
        if format_name in FFMPEG_FORMATS:
            encode_speech(path, rate=16000, **FFMPEG_FORMATS[format_name])
        else:
            soundfile.write(path, speech.samples, speech.rate, **LIBSNDFILE_FORMATS[format_name])
        return path

    return write_file


@pytest.mark.parametrize("format_name", LIBSNDFILE_FORMATS)
def test_lossless_formats_decode_in_their_own_byte_order(write_speech, speech, format_name):
    assert np.allclose(read_audio(write_speech(format_name)).samples, speech.samples, atol=1e-4)


def test_a_24_bit_sowt_aiff_is_refused_instead_of_read_as_16_bit(tmp_path, speech):
    path = tmp_path / "wide.aiff"
    soundfile.write(path, speech.samples, speech.rate, "PCM_24", "LITTLE")
    path.write_bytes(path.read_bytes().replace(b"42n1", b"sowt", 1))
    with pytest.raises(InputError, match="unknown codec"):
        read_audio(path)


@pytest.mark.parametrize("format_name", [*LIBSNDFILE_FORMATS, *FFMPEG_FORMATS])
def test_only_a_truncated_file_gets_a_warning(write_speech, format_name):
    path = write_speech(format_name)
    complete, content = read_audio(path), path.read_bytes()
    path.write_bytes(content[: len(content) * 7 // 11])
    with pytest.warns(ArticulensWarning, match=r"memo\.bin is truncated"):
        assert read_audio(path).duration < complete.duration


@pytest.mark.parametrize("format_name", ["wav", "flac", "mp3", "mp3-no-frame-count", "ogg", "caf"])
def test_an_appended_id3_tag_is_not_damage(write_speech, format_name):
    path = write_speech(format_name)
    expected = read_audio(path).duration
    path.write_bytes(path.read_bytes() + b"TAG" + b"a" * 125)
    assert read_audio(path).duration == expected


@pytest.mark.parametrize("placeholder", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_is_not_truncated(write_speech, speech, placeholder):
    path = write_speech("wav")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, placeholder)
    path.write_bytes(content)
    assert read_audio(path).duration == speech.duration


@pytest.mark.parametrize("format_name", ["flac", "m4a"])
def test_undecodable_packets_become_silence_and_later_audio_keeps_its_time(
    write_speech, format_name
):
    path = write_speech(format_name)
    expected, content = read_audio(path).samples, bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 1500] = np.random.default_rng(0).bytes(1500)
    path.write_bytes(content)
    with pytest.warns(ArticulensWarning, match=r"memo\.bin is damaged.* at 1\.\d\d s"):
        actual = read_audio(path).samples
    assert len(actual) == len(expected)
    assert np.corrcoef(actual[-12000:], expected[-12000:])[0, 1] > 0.95


@pytest.mark.parametrize("codec", ["adpcm_ima_wav", "adpcm_ms"])
def test_an_invalid_adpcm_block_loses_no_later_audio(tmp_path, encode_speech, codec):
    path = tmp_path / "memo.wav"
    encode_speech(path, codec, "wav", 16000)
    expected, content = read_audio(path).duration, bytearray(path.read_bytes())
    content[10000:12000] = b"\x7f" * 2000
    path.write_bytes(content)
    with pytest.warns(ArticulensWarning, match=r"memo\.wav is damaged"):
        assert read_audio(path).duration == expected


def test_an_ogg_whose_second_half_is_zeros_gets_a_warning(write_speech):
    path = write_speech("ogg")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.warns(ArticulensWarning, match=r"memo\.bin is truncated"):
        read_audio(path)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30])
def test_an_invalid_sample_gets_a_warning_with_its_time(tmp_path, speech, value):
    samples = speech.samples.copy()
    samples[20000] = value
    soundfile.write(tmp_path / "float.wav", samples, 16000, "FLOAT")
    with pytest.warns(ArticulensWarning, match=r"float\.wav is damaged.* at 1\.25 s"):
        assert read_audio(tmp_path / "float.wav").samples[20000] == 0


@pytest.mark.parametrize(("offset", "noise_level"), [(0, 0), (0.2, 0), (0, 3e-5), (0, 5e-4)])
def test_a_silent_recording_gets_a_warning(tmp_path, offset, noise_level):
    samples = np.random.default_rng(0).normal(offset, noise_level, (16000, 2))
    soundfile.write(tmp_path / "muted.wav", samples, 16000)
    with pytest.warns(ArticulensWarning, match=r"muted\.wav is silent"):
        read_audio(tmp_path / "muted.wav")


def test_quiet_speech_is_not_silence(tmp_path, speech):
    soundfile.write(tmp_path / "quiet.wav", speech.samples * 1e-4, 16000, "FLOAT")
    assert read_audio(tmp_path / "quiet.wav").duration == speech.duration


@pytest.mark.parametrize("format_name", ["rifx", "rf64", "aifc-sowt", "mp3", "m4a", "ogg", "webm"])
def test_a_corrupted_header_gives_finite_samples_or_an_input_error(write_speech, format_name):
    path, rng = write_speech(format_name), np.random.default_rng(0)
    original = np.frombuffer(path.read_bytes()[:6000], np.uint8)
    for _ in range(25):
        content = original.copy()
        content[rng.integers(4, 120, 2)] = rng.choice([0, 1, 127, 255], 2)
        path.write_bytes(content[: rng.choice([5, 30, 100, 6000, 6000, 6000])])
        assert is_recording(path) in (True, False)
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            assert np.isfinite(read_audio(path).samples).all()
