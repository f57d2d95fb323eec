import gc
import pickle
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import articulens
from articulens.core.audio import decoding
from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.audio.mixing import MIX_RATE_HZ, AudioClip, mix_clips
from articulens.core.base.errors import InputError
from articulens.core.base.tasks import run_task
from articulens.core.formats.sources import get_movement_suffixes

# The warnings have their own tests in test_streams.py.
pytestmark = pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")


@pytest.fixture(scope="module")
def reference_track(examples):
    return articulens.analyze(examples / "amiable.wav")


def assert_same_movement(path, reference_track, tolerance=0.03):
    track = articulens.analyze(path)
    assert abs(len(track) - len(reference_track)) <= 8
    frame_count = min(len(track), len(reference_track))
    for name in ("La", "Lw", "TT_y", "TB_y", "TD_z"):
        assert (
            abs(track[name][:frame_count] - reference_track[name][:frame_count]).mean() < tolerance
        ), name


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "transform"),
    [
        ("24 bits.wav", 96000, "PCM_24", lambda x: x),
        ("odd rate.wav", 22051, "PCM_16", lambda x: x),
        ("right only.wav", 44100, "PCM_16", lambda x: np.c_[0 * x, x]),
        ("fourth of nine.wav", 16000, "PCM_16", lambda x: np.outer(x, np.arange(9) == 3)),
        ("opposite.wav", 16000, "PCM_16", lambda x: np.c_[x, -x]),
        ("quiet.wav", 16000, "FLOAT", lambda x: x * 1e-4),
        ("offset.wav", 44100, "FLOAT", lambda x: x * 0.5 + 0.3),
        (
            "not a number.wav",
            16000,
            "FLOAT",
            lambda x: np.where(np.arange(len(x)) % 9999, x, np.nan),
        ),
        ("录音 12:30 %d.flac", 16000, "PCM_16", lambda x: x),
        ("spikes.wav", 16000, "FLOAT", lambda x: np.where(np.arange(len(x)) % 9999, x, 1e30)),
        ("apple.aiff", 32000, "PCM_16", lambda x: x),
    ],
)
def test_sample_format_rate_and_channels_do_not_change_the_movement(
    tmp_path, speech, reference_track, name, rate, subtype, transform
):
    path = tmp_path / (name.replace(":", "") if tmp_path.drive else name)
    with path.open("wb") as file:
        samples = transform(speech.resampled(rate).samples)
        soundfile.write(file, samples, rate, subtype, format=path.suffix[1:])
    assert_same_movement(path, reference_track)


@pytest.mark.parametrize(
    ("codec", "format"), [("mp3", "mp3"), ("aac", "ipod"), ("libopus", "ogg"), ("flac", "matroska")]
)
def test_compressed_audio_is_identified_by_content_and_starts_on_time(
    tmp_path, encode_speech, speech, reference_track, codec, format
):
    encode_speech(tmp_path / "misnamed.wav", codec, format)
    decoded = read_audio(tmp_path / "misnamed.wav", 16000).samples[:40000]
    assert np.corrcoef(decoded, speech.samples[:40000])[0, 1] > 0.9
    assert_same_movement(tmp_path / "misnamed.wav", reference_track, tolerance=0.04)


@pytest.mark.parametrize("suffix", [*get_movement_suffixes(), ".tsv", ".txt", ".xlsx"])
def test_a_recording_named_as_a_track_or_a_table_is_analysed(
    tmp_path, examples, reference_track, suffix
):
    (path := tmp_path / f"memo{suffix}").write_bytes((examples / "amiable.wav").read_bytes())
    articulens.save_tracks(path, tmp_path / "track.json")
    saved = articulens.read_track(tmp_path / "track.json")
    assert saved.to_array() == pytest.approx(reference_track.to_array(), abs=1e-3)


@pytest.mark.parametrize(("codec", "format"), [("mp3", "mp3"), ("aac", "ipod"), ("aac", "adts")])
def test_compressed_audio_named_as_a_track_is_a_recording(tmp_path, encode_speech, codec, format):
    encode_speech(tmp_path / "memo.csv", codec, format)
    assert decoding.is_recording(tmp_path / "memo.csv")


def test_raw_coordinates_are_not_a_recording(tmp_path):
    for seed in range(40):
        np.random.default_rng(seed).normal(seed, seed % 4, 5000).astype("<f4").tofile(
            tmp_path / "take.pos"
        )
        assert not decoding.is_recording(tmp_path / "take.pos")


def test_delayed_audio_in_a_video_keeps_its_offset(tmp_path, encode_speech, speech):
    encode_speech(tmp_path / "film.mkv", "flac", "matroska", 16000, delay=0.5)
    decoded = read_audio(tmp_path / "film.mkv").samples
    assert decoded[8000:] == pytest.approx(speech.samples, abs=1e-4)


@pytest.mark.parametrize("declared_length", [0, 2000, 0x7FFFFFF0, 0xFFFFFFFF])
def test_a_wrong_length_in_a_wav_header_loses_no_samples(
    tmp_path, examples, speech, declared_length
):
    wav = bytearray((examples / "amiable.wav").read_bytes())
    struct.pack_into("<I", wav, wav.index(b"data") + 4, declared_length)
    (tmp_path / "crashed.wav").write_bytes(wav)
    assert np.array_equal(read_audio(tmp_path / "crashed.wav").samples, speech.samples)


def test_gbk_tags_after_the_samples_are_not_decoded_as_audio(tmp_path, examples, speech):
    tags = (
        b"LIST" + struct.pack("<I", 16) + b"INFOINAM" + struct.pack("<I", 4) + "录音".encode("gbk")
    )
    (tmp_path / "tagged.wav").write_bytes((examples / "amiable.wav").read_bytes() + tags)
    assert np.array_equal(read_audio(tmp_path / "tagged.wav").samples, speech.samples)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_a_truncated_recording_gives_its_remaining_samples(tmp_path, speech, suffix):
    soundfile.write(path := tmp_path / f"cut.{suffix}", speech.samples, speech.rate)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 0.3 < read_audio(path).duration / speech.duration < 0.6


@pytest.mark.parametrize(
    "options", [{"movflags": "faststart"}, {"movflags": "empty_moov", "frag_duration": "500000"}]
)
def test_an_m4a_truncated_after_its_index_gives_its_remaining_samples(
    tmp_path, encode_speech, options
):
    encode_speech(path := tmp_path / "cut.m4a", "aac", "ipod", **options)
    complete = read_audio(path).samples
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    decoded = read_audio(path).samples
    assert 0.4 < len(decoded) / len(complete) < 0.6
    assert decoded[:-1024] == pytest.approx(complete[: len(decoded) - 1024])


def test_an_m4a_truncated_before_its_index_is_refused_with_that_cause(tmp_path, encode_speech):
    encode_speech(path := tmp_path / "cut.m4a", "aac", "ipod")
    complete = path.read_bytes()
    index_offset, data_offset = complete.rindex(b"moov") - 4, complete.index(b"mdat") - 4
    unfinalized = complete[:data_offset] + bytes(4) + complete[data_offset + 4 : index_offset]
    ends = (index_offset // 2, *range(index_offset, complete.rindex(b"stsz"), 50))
    for content in (unfinalized, *(complete[:end] for end in ends)):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"cut\.m4a is truncated before its index"):
            read_audio(path)


def test_an_unknown_codec_is_refused_with_that_cause(tmp_path, encode_speech):
    encode_speech(path := tmp_path / "new.mkv", "flac", "matroska")
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_WHAT"))
    with pytest.raises(InputError, match=r"new\.mkv has its audio in an unknown codec"):
        read_audio(path)


def test_audio_whose_rate_changes_midway_is_read_completely(tmp_path, encode_speech, speech):
    for rate in (48000, 24000):
        encode_speech(tmp_path / f"{rate}.aac", "aac", "adts", rate)
    joined = (tmp_path / "48000.aac").read_bytes() + (tmp_path / "24000.aac").read_bytes()
    (tmp_path / "joined.aac").write_bytes(joined)
    assert read_audio(tmp_path / "joined.aac").duration == pytest.approx(
        2 * speech.duration, abs=0.3
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read"),
        (b"", "is empty"),
        (b"Dear class, here is the homework.", "not a recording"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not a recording"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_name_and_the_cause(
    tmp_path, examples, content, cause
):
    (tmp_path / "other.wav").write_bytes((examples / "amiable.wav").read_bytes())
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        read_audio(tmp_path / "bad.wav")
    assert "bad.wav" in str(error.value)


def test_a_header_with_no_samples_is_refused(tmp_path):
    soundfile.write(tmp_path / "bare.wav", np.zeros(0), 16000)
    with pytest.raises(InputError, match="holds no sound"):
        read_audio(tmp_path / "bare.wav")


def test_a_recording_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    soundfile.write(
        tmp_path / "long.wav", np.zeros(100 * (decoding.MAX_DURATION_HOURS * 3600 + 60)), 100
    )
    with pytest.raises(InputError, match="lasts over 4 hours"):
        next(decoding.load_audio(tmp_path / "long.wav"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_repeated_resampling_does_not_accumulate_memory():
    def get_resident_mebibytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) / 256

    window = Audio(np.ones(30 * 16000, np.float32), 16000)
    gc.disable()
    try:
        before = get_resident_mebibytes()
        for _ in range(40):
            window.resampled(4000)
        assert get_resident_mebibytes() - before < 50
    finally:
        gc.enable()


@given(st.integers(1, 3000), st.sampled_from([8000, 11025, 44100, 192000]))
def test_resampling_keeps_the_duration(length, rate):
    resampled = Audio(np.ones(length, np.float32), rate).resampled(16000)
    assert 0 <= resampled.duration - length / rate < 1 / 16000


@pytest.fixture
def stereo_path(tmp_path):
    """Write 7 s of noise, more than one block, with a weaker and inverted right channel."""
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 7 * 44100)
    soundfile.write(tmp_path / "stereo.wav", np.c_[noise, -noise / 2], 44100)
    return tmp_path / "stereo.wav"


def test_audio_decoded_on_demand_equals_audio_decoded_at_once(stereo_path):
    actual, expected = run_task(decoding.open_audio(stereo_path)), read_audio(stereo_path)
    assert (actual.rate, actual.duration) == (44100, 7)
    expected_16k = read_audio(stereo_path, 16000).samples
    assert np.allclose(actual.resampled(16000).samples, expected_16k, atol=1e-6)
    for first, stop in [(0, 1), (3, 650), (600, 900)]:
        samples = actual.cut_frames(first, stop).samples
        assert np.array_equal(samples, expected.samples[first * 441 : stop * 441])
    assert np.array_equal(actual.samples, expected.samples)


def test_a_streamed_clip_pickles_without_samples_and_mixes_as_the_decoded_audio(stereo_path):
    clip = AudioClip("stereo", run_task(decoding.open_audio(stereo_path)), 0, (0, 7))
    pickled = pickle.dumps(clip)
    assert len(pickled) < 2000
    frames = mix_clips([pickle.loads(pickled)], 7)
    actual = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    assert np.allclose(actual, read_audio(stereo_path, MIX_RATE_HZ).samples, atol=1e-6)


def test_a_file_that_shrinks_after_opening_is_refused(stereo_path):
    audio = run_task(decoding.open_audio(stereo_path))
    stereo_path.write_bytes(stereo_path.read_bytes()[:9000])
    with pytest.raises(InputError, match=r"stereo\.wav changed"):
        audio.resampled(16000)
