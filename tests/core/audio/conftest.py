import av
import pytest

from articulens.core.audio.decoding import read_audio


@pytest.fixture(scope="module")
def speech(examples):
    return read_audio(examples / "amiable.wav")


@pytest.fixture
def encode_speech(speech):
    """Return a function that encodes `speech`, after `delay` seconds of video if that is given."""

    def encode_file(path, codec, format, rate=48000, delay=None, **options):
        with av.open(str(path), "w", format=format, options=options) as container:
            stream = container.add_stream(codec, rate, layout="mono")
            if delay is not None:
                video = container.add_stream("mpeg4", 10, width=16, height=16)
                for _ in range(10):
                    container.mux(video.encode(av.VideoFrame(16, 16, "yuv420p")))
                container.mux(video.encode(None))
            frame = av.AudioFrame.from_ndarray(speech.resampled(rate).samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, round((delay or 0) * rate)
            container.mux(stream.encode(frame) + stream.encode(None))

    return encode_file
