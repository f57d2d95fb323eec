import errno
import io
import wave
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from articulens.core.audio.mixing import AudioClip
from articulens.core.base.color import hex_to_color
from articulens.core.base.errors import OutputError
from articulens.core.base.output_formats import OUTPUT_FORMATS
from articulens.core.base.tasks import run_task
from articulens.core.scene.display_list import DisplayList, Polygon
from articulens.core.video.frame_sequence import FrameSequence
from articulens.core.video.writer import write_video

RED, BACKGROUND, TRANSPARENT = hex_to_color("#dc3c46"), hex_to_color("#f0f4ff"), (0, 0, 0, 0)
FORMATS = {".mp4": "mp4", ".webm": "webm", ".mov": "mov", ".gif": "gif", "": "frames"}


def create_moving_square(
    frame_count=6, size=(96, 64), background=BACKGROUND, fps=Fraction(30), audio_clips=()
):
    square = np.array([(0, 16), (32, 16), (32, 48), (0, 48)], np.float32)
    polygons = (Polygon(square + np.float32([8 * i, 0]), (4,), RED) for i in range(frame_count))
    return FrameSequence(
        (DisplayList(*size, background, (s,)) for s in polygons),
        frame_count,
        size,
        fps,
        audio_clips,
    )


def write_sequence(sequence, path):
    run_task(write_video(sequence, path, FORMATS[path.suffix]))
    return path


def read_frames(path):
    if path.is_dir():
        return [read_frames(frame)[0] for frame in sorted(path.glob("frame_*"))]
    with path.open("rb") as file, av.open(file) as video:
        if path.suffix != ".webm":
            return [frame.to_ndarray(format="rgba") for frame in video.decode(video=0)]
        decoder = av.CodecContext.create("libvpx-vp9", "r")  # The native decoder has no alpha.
        return [
            f.to_ndarray(format="rgba") for p in video.demux(video=0) for f in decoder.decode(p)
        ]


def create_tone_clips(sample_rate=22050, seconds=1):
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, sample_rate, 0, "NONE", ""))
        wav.writeframes(
            (9000 * np.sin(np.arange(sample_rate * seconds) / 5)).astype("<i2").tobytes()
        )
    return [AudioClip("Tone", file.getvalue(), 0, (0, seconds))]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_shows_each_frame_in_true_colours(tmp_path, suffix):
    frames = read_frames(
        write_sequence(
            create_moving_square(audio_clips=create_tone_clips()), tmp_path / f"12:30 %d 话{suffix}"
        )
    )
    assert len(frames) == 6
    for index, frame in enumerate(frames):
        assert frame[32, 8 * index + 16] == pytest.approx([220, 60, 70, 255], abs=4)
        assert frame[32, 8 * index + 42] == pytest.approx([240, 244, 255, 255], abs=4)


@pytest.mark.parametrize(
    "suffix", [s for s, name in FORMATS.items() if OUTPUT_FORMATS[name].has_alpha]
)
def test_a_transparent_background_keeps_nothing_of_earlier_frames(tmp_path, suffix):
    last = read_frames(
        write_sequence(create_moving_square(background=TRANSPARENT), tmp_path / f"a{suffix}")
    )[-1]
    assert last[32, 8, 3] <= 2
    assert last[32, 56] == pytest.approx([220, 60, 70, 255], abs=8)


def test_an_mp4_has_widely_supported_codecs_and_its_index_first(tmp_path):
    path = write_sequence(
        create_moving_square(fps=Fraction(30000, 1001), audio_clips=create_tone_clips()),
        tmp_path / "a.mp4",
    )
    with av.open(path) as mp4:
        video, audio = mp4.streams.video[0], mp4.streams.audio[0]
        codec = video.codec_context
        assert (codec.name, codec.pix_fmt, audio.codec_context.name) == ("h264", "yuv420p", "aac")
        assert (codec.colorspace, codec.color_primaries, codec.color_range) == (1, 1, 1)
        assert video.average_rate == Fraction(30000, 1001)
        assert float(audio.duration * audio.time_base) == pytest.approx(6 / 29.97, abs=0.002)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_an_odd_side_gains_a_pixel_of_background_in_an_mp4(tmp_path):
    [frame] = read_frames(
        write_sequence(create_moving_square(1, size=(97, 65)), tmp_path / "a.mp4")
    )
    assert frame.shape[:2] == (66, 98)
    assert frame[-1, -1] == pytest.approx([240, 244, 255, 255], abs=4)


@pytest.mark.parametrize("fps", [12, 30, 60])
def test_a_gif_loops_at_the_scenes_speed(tmp_path, fps):
    path = write_sequence(create_moving_square(fps, fps=Fraction(fps)), tmp_path / "a.gif")
    with av.open(path) as gif:
        delays = [p.duration * p.time_base for p in gif.demux(video=0) if p.size]
    assert float(sum(delays)) == pytest.approx(1, abs=0.02)
    assert min(delays) >= Fraction(2, 100)
    assert b"NETSCAPE2.0\x03\x01\0\0" in path.read_bytes()


def test_new_frames_replace_the_earlier_ones_and_nothing_else(tmp_path):
    directory = write_sequence(create_moving_square(6), tmp_path / "frames")
    (directory / "0001.png").write_text("the user's own")
    write_sequence(create_moving_square(2), directory)
    names = sorted(file.name for file in directory.iterdir())
    assert names == ["0001.png", "frame_000001.png", "frame_000002.png"]


def raise_disk_full_after(display_lists):
    yield from display_lists
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_failed_or_cancelled_render_leaves_the_earlier_video_unchanged(tmp_path, suffix):
    path = write_sequence(create_moving_square(2), tmp_path / f"a{suffix}")
    before = {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}
    sequence = create_moving_square()
    with pytest.raises(OutputError, match="No space left"):
        write_sequence(
            replace(sequence, display_lists=raise_disk_full_after(sequence.display_lists)), path
        )
    task = write_video(create_moving_square(), path, FORMATS[suffix])
    next(task)
    task.close()
    assert {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_during_encoding_leaves_no_file(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    sequence, previous_limits = (
        create_moving_square(audio_clips=create_tone_clips()),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, previous_limits[1]))
    try:
        with pytest.raises(OutputError, match=r"Cannot write .*a\b"):
            write_sequence(sequence, tmp_path / f"a{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, previous_limits)
    assert list(tmp_path.iterdir()) == []


def test_a_click_and_a_flash_are_in_sync_after_ten_minutes(tmp_path):
    fps, flash_frames = Fraction(3000, 1001), (1, 1798)
    click = create_tone_clips(seconds=1)[0]
    audio_clips = [
        replace(click, start=(t := float(i / fps)), audible_range=(t, t + 0.05))
        for i in flash_frames
    ]
    dark, bright = DisplayList(16, 16, (0, 0, 0, 1)), DisplayList(16, 16, BACKGROUND)
    display_lists = (bright if index in flash_frames else dark for index in range(1800))
    path = write_sequence(
        FrameSequence(display_lists, 1800, (16, 16), fps, audio_clips), tmp_path / "a.mp4"
    )
    flash_times, click_times = [], []
    with av.open(path) as mp4:
        for frame in mp4.decode():
            if isinstance(frame, av.VideoFrame):
                flash_times += [frame.time] * (bytes(frame.planes[0])[0] > 128)
            elif not 1 < frame.time < 599:
                click_times += list(
                    frame.time + np.flatnonzero(frame.to_ndarray()[0] > 0.1) / 48000
                )
    assert [click_times[0], next(t for t in click_times if t > 1)] == pytest.approx(
        flash_times, abs=0.002
    )


def test_each_engine_frame_is_written_before_the_next_is_rendered(tmp_path):
    file_counts = []

    def generate_display_lists():
        for level in range(4):
            file_counts.append(len(list(tmp_path.rglob("frame_*"))))
            yield DisplayList(640, 360, TRANSPARENT, pixels=np.full((360, 640, 4), level, np.uint8))

    write_sequence(
        FrameSequence(generate_display_lists(), 4, (640, 360), Fraction(30)), tmp_path / "frames"
    )
    assert file_counts == [0, 1, 2, 3]
