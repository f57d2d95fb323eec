"""Sample rate conversion of mono audio."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

_MAX_INPUT_SAMPLES = 1 << 13
"""Per call, because PyAV's resampler keeps its buffers until the next garbage collection."""


def resample_samples(samples: np.ndarray, rate: int, target_rate: int) -> np.ndarray:
    """Return `samples`, shape (sample_count,), converted from `rate` to `target_rate` in Hz."""
    if rate == target_rate:
        return samples
    return concatenate_blocks(resample_blocks([samples], rate, target_rate))


def resample_blocks(
    blocks: Iterable[np.ndarray], rate: int, target_rate: int
) -> Iterator[np.ndarray]:
    """Convert consecutive mono `blocks` from `rate` to `target_rate` in Hz.

    The total duration is preserved, rounded up to a whole output sample.
    """
    if rate == target_rate:
        yield from blocks
        return
    resampler = av.AudioResampler("flt", "mono", target_rate, threads=1)

    def convert_samples(samples: np.ndarray) -> list[np.ndarray]:
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate = rate
        return [output.to_ndarray()[0] for output in resampler.resample(frame)]

    input_count = output_count = 0
    for block in blocks:
        input_count += len(block)
        for start in range(0, len(block), _MAX_INPUT_SAMPLES):
            for output in convert_samples(block[start : start + _MAX_INPUT_SAMPLES]):
                output_count += len(output)
                yield output
    # Trailing silence flushes the filter's delay line, which may hold all of a short input.
    tail = concatenate_blocks(convert_samples(np.zeros(max(rate // 10, 256))))
    yield tail[: max(0, -(-input_count * target_rate // rate) - output_count)]


def concatenate_blocks(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Join mono `blocks` into one float32 array, without holding the samples twice."""
    buffer = bytearray()
    for block in blocks:
        buffer += np.ascontiguousarray(block, np.float32).data
    return np.frombuffer(buffer, np.float32)
