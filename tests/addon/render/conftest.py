import av
import numpy as np
import pytest


@pytest.fixture
def decode_video():
    """Return a function that decodes a video to its frame times, pixels and 48 kHz samples."""

    def decode_video(path):
        with av.open(path) as container:
            frames = [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]
        with av.open(path) as container:
            audio_frames = list(container.decode(audio=0)) if container.streams.audio else []
        samples = (
            np.hstack([audio_frame.to_ndarray() for audio_frame in audio_frames])
            if audio_frames
            else None
        )
        assert not audio_frames or (audio_frames[0].time, audio_frames[0].sample_rate) == (0, 48000)
        times, pixels = map(np.array, zip(*frames, strict=True))
        return times, pixels.astype(int), samples

    return decode_video
