import av
import numpy as np

import articulens
from articulens.core.batch import worker_pools


def read_timing(path):
    """Return the duration of each stream, and the time of each video frame, in seconds."""
    with av.open(path) as container:
        durations = [stream.duration * stream.time_base for stream in container.streams]
        return durations, [frame.pts * frame.time_base for frame in container.decode(video=0)]


def test_segments_from_two_workers_equal_a_single_render(
    examples, tmp_path, read_video, monkeypatch
):
    segment_counts, map_in_workers = [], worker_pools.map_in_workers

    def count_segments(function, segments, *arguments):
        segment_counts.append(len(segments))
        return map_in_workers(function, segments, *arguments)

    monkeypatch.setattr(worker_pools, "map_in_workers", count_segments)
    options = {"method": "gmm", "view": "front", "size": "64x64", "fps": 149.85}
    for jobs in 1, 2:
        articulens.render(examples / "amiable.wav", tmp_path / f"{jobs}.mp4", jobs=jobs, **options)
    assert segment_counts == [2]
    assert read_timing(tmp_path / "2.mp4") == read_timing(tmp_path / "1.mp4")
    expected, expected_fps, expected_samples = read_video(tmp_path / "1.mp4")
    actual, fps, samples = read_video(tmp_path / "2.mp4")
    assert fps == expected_fps and len(actual) >= 480
    assert np.array_equal(samples, expected_samples) and samples.max() > 0.05
    assert abs(actual - expected).mean(axis=(1, 2, 3)).max() < 2
    assert abs(actual - expected).mean() < abs(actual[1:] - expected[:-1]).mean()
