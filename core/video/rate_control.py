"""Limits the bit rate of an x264 stream that has a constant quantizer.

x264's own rate control analyzes every frame twice, which takes a fifth of its time.
"""

from collections.abc import Mapping
from fractions import Fraction

import av

_QUANTIZER_STEPS_PER_SECOND = 12
"""Added for each second's worth of bits above the limit. Six steps halve the rate."""
_MAX_QUANTIZER = 51
_COPIED_ATTRIBUTES = (
    *("width", "height", "pix_fmt", "framerate", "flags", "thread_type", "thread_count"),
    *("color_range", "colorspace", "color_primaries", "color_trc"),
)


class RateLimitedEncoder:
    """Encodes like `template`, but more coarsely while the mean rate is above `max_bit_rate`.

    `options` has the finest quantizer `qp`, and the keyframe interval `g`.
    """

    def __init__(
        self,
        template: av.VideoCodecContext,
        options: Mapping[str, str],
        fps: Fraction,
        max_bit_rate: float,
    ) -> None:
        self._template, self._options, self._max_bit_rate = template, options, max_bit_rate
        self._time_base, self._quantizer = 1 / fps, int(options["qp"])
        self._context = self._create_context()
        self._frame_count, self._excess_seconds = 0, 0.0

    def encode(self, frame: av.VideoFrame | None) -> list[av.Packet]:
        """Return the packets that are complete after `frame`, or with None all remaining ones."""
        packets = []
        if frame and self._frame_count % int(self._options["g"]) == 0:
            step_count = int(_QUANTIZER_STEPS_PER_SECOND * max(self._excess_seconds, 0))
            quantizer = min(int(self._options["qp"]) + step_count, _MAX_QUANTIZER)
            if quantizer != self._quantizer:
                # PyAV cannot reconfigure an open codec. A new one starts with a keyframe.
                packets, self._quantizer = self._context.encode(None), quantizer
                self._context = self._create_context()
        packets += self._context.encode(frame)
        self._frame_count += 1
        for packet in packets:
            self._excess_seconds += 8 * packet.size / self._max_bit_rate - self._time_base
        return packets

    def _create_context(self) -> av.VideoCodecContext:
        context = av.CodecContext.create("libx264", "w")
        assert isinstance(context, av.VideoCodecContext)
        for name in _COPIED_ATTRIBUTES:
            setattr(context, name, getattr(self._template, name))
        context.time_base = self._time_base
        context.options = {**self._options, "qp": str(self._quantizer)}
        return context
