"""The containers, codecs and encoder settings of the video formats."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from ..base.choices import Quality

_KEYFRAME_INTERVAL_SECONDS = Fraction(1, 2)
"""A player seeks to a keyframe without decoding the frames before it."""
_PIXELS_AT_720P = 1280 * 720

_X264_COMMON = "psy=0:aq-mode=0:scenecut=0:bframes=0:stitchable=1:ipratio=2.3"
"""Psychovisual tuning harms line art. Without B-frames, segments concatenate in frame order. Most
of a frame is static, so a finer keyframe improves all the frames after it."""
_X264_FAST = "cabac=1:deblock=-1,-1:subme=1:partitions=i4x4,p8x8"
"""The cheapest additions to `ultrafast` that keep thin lines sharp."""
_X264_SETTINGS = {
    # Preset, quantizer at 720p, and further parameters.
    Quality.SMALL: ("veryfast", 33, _X264_COMMON),
    Quality.STANDARD: ("ultrafast", 26, f"{_X264_COMMON}:{_X264_FAST}"),
    Quality.HIGH: ("veryfast", 14, _X264_COMMON),
}
_X264_MAX_BIT_RATES = {
    Quality.SMALL: 700_000,
    Quality.STANDARD: 1_750_000,
    Quality.HIGH: 10_000_000,
}
"""At 720p and below."""
_VP9_CRFS = {Quality.SMALL: 36, Quality.STANDARD: 24, Quality.HIGH: 12}
_PRORES_QUANTIZERS = {Quality.SMALL: 12, Quality.STANDARD: 4, Quality.HIGH: 1}
_LAMBDA_PER_QUANTIZER = 118
"""FFmpeg's FF_QP2LAMBDA."""


@dataclass(frozen=True)
class VideoCodec:
    """FFmpeg's names for a format, and its options."""

    container: str
    video_codec: str
    pixel_format: str
    audio_codec: str
    get_video_options: Callable[[Quality, int], dict[str, str]]
    """Maps a quality and the pixel count of a frame to the encoder's options."""
    audio_options: Mapping[str, str] = field(default_factory=dict)
    container_options: Mapping[str, str] = field(default_factory=dict)


def count_frames_per_keyframe(fps: Fraction) -> int:
    """Return the longest group of pictures that has a keyframe in every half second."""
    return max(1, math.floor(fps * _KEYFRAME_INTERVAL_SECONDS))


def get_max_bit_rate(quality: Quality, pixel_count: int) -> float:
    """Return the limit of an MP4's mean video rate, in bits per second."""
    return _X264_MAX_BIT_RATES[quality] * max(1, pixel_count / _PIXELS_AT_720P)


def _get_x264_options(quality: Quality, pixel_count: int) -> dict[str, str]:
    preset, quantizer, parameters = _X264_SETTINGS[quality]
    # The rate limit does not fall below 720p, so a smaller frame can be quantized more finely.
    quantizer = max(quantizer + min(3 * math.log2(pixel_count / _PIXELS_AT_720P), 0), quantizer / 3)
    return {"preset": preset, "qp": str(round(quantizer)), "x264-params": parameters}


def _get_vp9_options(quality: Quality, _: int) -> dict[str, str]:
    speed = {"deadline": "realtime", "cpu-used": "8", "row-mt": "1"}
    return {"crf": str(_VP9_CRFS[quality]), "b": "0", **speed}


def _get_prores_options(quality: Quality, _: int) -> dict[str, str]:
    global_quality = str(_LAMBDA_PER_QUANTIZER * _PRORES_QUANTIZERS[quality])
    return {"profile": "4444", "flags": "+qscale", "global_quality": global_quality}


VIDEO_CODECS = {
    "mp4": VideoCodec(
        "mp4",
        "libx264",
        "yuv420p",
        "aac",
        _get_x264_options,
        {"b": "96k", "aac_coder": "fast"},
        {"movflags": "+faststart"},
    ),
    "webm": VideoCodec("webm", "libvpx-vp9", "yuva420p", "libopus", _get_vp9_options),
    "mov": VideoCodec("mov", "prores_ks", "yuva444p10le", "pcm_s16le", _get_prores_options),
}
