from fractions import Fraction

import av
import numpy as np
import pytest

import articulens
from articulens.core.base.tasks import run_task
from articulens.core.scene.display_list import DisplayList
from articulens.core.video.frame_sequence import FrameSequence
from articulens.core.video.writer import write_video

SMALL_VIDEO_OPTIONS = {"view": "side", "size": "160x160", "fps": 12}


@pytest.mark.parametrize("format", ["mp4", "webm"])
@pytest.mark.parametrize("fps", [Fraction(3), Fraction(25), Fraction(30000, 1001), Fraction(60)])
def test_every_half_second_has_a_keyframe(tmp_path, format, fps):
    """The frames are identical, so no scene change adds a keyframe."""
    frame_count, path = round(2 * fps), tmp_path / f"a.{format}"
    display_lists = [DisplayList(32, 32, (1, 1, 1, 1))] * frame_count
    run_task(write_video(FrameSequence(display_lists, frame_count, (32, 32), fps), path, format))
    with av.open(path) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
    keyframes = [index for index, packet in enumerate(packets) if packet.is_keyframe]
    assert (len(packets), keyframes[0]) == (frame_count, 0)
    assert np.diff([*keyframes, frame_count]).max() <= fps / 2


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".mov"])
def test_a_higher_quality_gives_a_larger_and_more_accurate_video(tmp_path, read_video, suffix):
    track = articulens.analyze(text="ship")
    articulens.render(track, tmp_path / "frames", "frames", **SMALL_VIDEO_OPTIONS)
    [directory] = {path.parent for path in tmp_path.rglob("frame_*")}
    expected = np.concatenate([read_video(path)[0] for path in sorted(directory.glob("frame_*"))])
    byte_counts, errors = [], []
    for quality in "small", "standard", "high":
        path = tmp_path / f"{quality}{suffix}"
        articulens.render(track, path, quality=quality, **SMALL_VIDEO_OPTIONS)
        byte_counts.append(path.stat().st_size)
        errors.append(np.square(read_video(path)[0] - expected).mean())
    assert byte_counts[0] < byte_counts[1] < byte_counts[2]
    assert errors[0] > errors[1] > errors[2]


def test_a_busy_video_keeps_the_rate_limit_and_decodes_whole(tmp_path, read_video):
    """The noise needs several times the limit at the finest quantizer."""
    rng, path = np.random.default_rng(0), tmp_path / "a.mp4"
    images = rng.integers(0, 256, (300, 80, 96, 1), np.uint8).repeat(4, axis=3)
    images[..., 3] = 255
    display_lists = [DisplayList(96, 80, (1, 1, 1, 1), pixels=image) for image in images]
    sequence = FrameSequence(display_lists, len(images), (96, 80), Fraction(30))
    run_task(write_video(sequence, path, "mp4", "small"))
    pixels, fps, _ = read_video(path)
    assert (len(pixels), fps) == (300, 30)
    with av.open(path) as container:
        bit_counts = [8 * packet.size for packet in container.demux(video=0) if packet.size]
    assert sum(bit_counts[150:]) / 5 == pytest.approx(700_000, rel=0.05)
    assert sum(bit_counts) < 700_000 * (10 + 3)
    assert np.corrcoef(pixels[-1, ..., 0].ravel(), images[-1, ..., 0].ravel())[0, 1] > 0.9
