import numpy as np
import pytest

import articulens

SMALL_VIDEO_OPTIONS = {"view": "front", "size": "96x96", "fps": 10}


@pytest.fixture
def track():
    """Return one second in which the lips open."""
    return articulens.Track({"La": np.linspace(0, 0.8, 100)})


def test_a_track_renders_as_its_saved_file_does(track, tmp_path, read_video):
    report = articulens.render(track, tmp_path / "memory.mp4", **SMALL_VIDEO_OPTIONS)
    assert report.made == [tmp_path / "memory.mp4"]
    articulens.write_track(track, tmp_path / "track.json")
    articulens.render(tmp_path / "track.json", tmp_path / "file.mp4", **SMALL_VIDEO_OPTIONS)
    actual, fps, samples = read_video(tmp_path / "memory.mp4")
    assert (actual.shape, fps, samples) == ((10, 96, 96, 3), 10, None)
    assert abs(actual[-1] - actual[0]).max() > 100
    assert abs(actual - read_video(tmp_path / "file.mp4")[0]).mean() < 1


def test_a_time_past_the_end_is_refused(track, tmp_path, read_video):
    with pytest.raises(articulens.ArticulensError, match=r"`time` .* 1\.00 s, got 1\.2"):
        articulens.render(track, tmp_path / "late.png", time=1.2, **SMALL_VIDEO_OPTIONS)
    assert not list(tmp_path.iterdir())
    for seconds in 0, 1:
        articulens.render(track, tmp_path / f"{seconds}.png", time=seconds, **SMALL_VIDEO_OPTIONS)
    assert abs(read_video(tmp_path / "1.png")[0] - read_video(tmp_path / "0.png")[0]).max() > 100
