"""Time stretching that preserves pitch, by waveform-similarity overlap-add (WSOLA)."""

import numpy as np

from ..base.tasks import Progress, Task
from ..base.timing import FRAME_RATE, SPEECH_RATE, frames_to_seconds, seconds_to_frames
from ..features.pitch import estimate_pitch
from .buffer import Audio

_SEARCH_RADIUS_SECONDS = 0.008
"""The largest offset of a grain in each direction: half a period of the lowest voice."""
_OFFSET_PENALTY = 0.3
_FADE_SECONDS = 0.004
_GRAINS_PER_STEP = 1000


def retime_audio(audio: Audio, positions: np.ndarray, rate: int | None = None) -> Task[np.ndarray]:
    """Return samples at `rate` in Hz whose frame i plays frame `positions[i]` of `audio`.

    `positions`, shape (frame_count,), never decreases. No sample outside its frames is read.
    """
    first_frame = int(positions[0])
    source = audio.cut_frames(first_frame, int(positions[-1]) + 1).resampled(rate or audio.rate)
    sample_count = round(frames_to_seconds(len(positions)) * source.rate)
    if np.allclose(np.diff(positions), 1) or not source.sample_count:
        samples = source.samples[:sample_count]
        samples = np.pad(samples, (0, sample_count - len(samples)))
    else:
        samples = yield from _stretch_audio(source, positions - first_frame, sample_count)
    # A cut through a waveform would click.
    fade_length = min(int(_FADE_SECONDS * source.rate), sample_count)
    fade = np.linspace(0, 1, fade_length, dtype=np.float32)
    samples[:fade_length] *= fade
    samples[sample_count - fade_length :] *= fade[::-1]
    return samples


def _stretch_audio(audio: Audio, positions: np.ndarray, sample_count: int) -> Task[np.ndarray]:
    hop, radius = audio.rate // FRAME_RATE, round(_SEARCH_RADIUS_SECONDS * audio.rate)
    padding, stride = 3 * hop + radius, max(1, audio.rate // SPEECH_RATE)
    audio = Audio(audio.samples, audio.rate)
    source = np.pad(audio.samples, padding)

    output_frames = seconds_to_frames(np.arange(sample_count // hop + 2) * hop / audio.rate)
    source_frames = np.interp(output_frames, np.arange(len(positions)), positions)
    centers = (frames_to_seconds(source_frames) * audio.rate).clip(0, audio.sample_count)
    nominal_starts = centers.astype(int) + padding - hop
    voicing = estimate_pitch(audio.resampled(SPEECH_RATE).samples) > 0
    dilated_voicing = np.convolve(voicing, np.ones(3))[1:-1]
    is_voiced = dilated_voicing.take(source_frames.round().astype(int), mode="clip")

    voiced_window = np.hanning(2 * hop + 1)[:-1].astype(np.float32)
    offsets = np.arange(-radius, radius + 1, stride)
    offset_weights = 1 - _OFFSET_PENALTY * (offsets / radius) ** 2
    # Periodically repeated noise would buzz, so unvoiced grains get a random offset and sign.
    rng = np.random.default_rng(0)
    noise_offsets = rng.integers(-radius // 3, radius // 3, len(nominal_starts))
    noise_signs = rng.choice(np.array([-1, 1], np.float32), len(nominal_starts))
    noise_window = np.sqrt(voiced_window)

    output = np.zeros((len(nominal_starts) + 1) * hop, np.float32)
    start = nominal_starts[0] - hop
    for index, nominal in enumerate(nominal_starts.tolist()):
        if is_voiced[index]:
            continuation = source[start + hop : start + 3 * hop : stride]
            search_region = source[nominal - radius : nominal + radius + 2 * hop + stride : stride]
            similarity = _compute_similarity(search_region, continuation)[: len(offsets)]
            start = nominal + offsets[(similarity * offset_weights).argmax()]
            window = voiced_window
        else:
            start, window = nominal + noise_offsets[index], noise_window * noise_signs[index]
        output[index * hop : (index + 2) * hop] += source[start : start + 2 * hop] * window
        if index % _GRAINS_PER_STEP == 0:
            yield Progress("Slowing the sound", index / len(nominal_starts))
    return output[hop : hop + sample_count]


def _compute_similarity(search_region: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Return the cross-correlation at each offset, normalized by the candidate grain's energy."""
    energy = np.cumsum(np.pad(search_region**2, (1, 0)), dtype=float)
    grain_energy = energy[len(template) :] - energy[: -len(template)]
    return np.correlate(search_region, template) / np.sqrt(grain_energy + 1e-20)
