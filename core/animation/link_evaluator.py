"""Evaluation of links: the value of a character's control in each animation frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base.channels import CHANNELS
from ..base.timing import count_frames, seconds_to_frames
from ..base.track import Track
from ..estimation.viterbi import run_length_encode
from .keyframes import (
    compute_sample_positions,
    find_contact_boundaries,
    interpolate_gaps,
    sample_channels,
)
from .link_sources import MOUTH_SHAPES, SHAPE_INDEX_SOURCE, VISEMES
from .links import Link
from .visemes import CLOSED_INDEX, compute_shape_indices, compute_viseme_indices

_HALF_CROSSFADE_SECONDS = 0.035


@dataclass(frozen=True, eq=False)
class LinkEvaluator:
    """Evaluates links for one `track` at `fps`, and caches the sources that they share."""

    track: Track
    fps: float

    def evaluate_links(
        self, links: Sequence[Link], is_stepped: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum of `links`, and a mask of the required keyframes, both (frame_count,).

        With `is_stepped`, as for a switch between drawings, mouth shapes do not crossfade.
        """
        values = np.zeros(count_frames(self.track.duration, self.fps))
        is_required = np.zeros(len(values), bool)
        for link in links:
            (low, high), (start, end) = link.effective_source_range, link.target_range
            source_values = self._evaluate_source(link.source, is_stepped)
            fractions = ((source_values - low) / (high - low)).clip(0, 1)
            values += start + fractions * (end - start)
            is_required |= self._contact_boundaries.get(link.source, False)
            if link.source not in CHANNELS:
                is_required |= _find_slope_changes(fractions)
        return values, is_required

    def _evaluate_source(self, source: str, is_stepped: bool) -> np.ndarray:
        if source in CHANNELS:
            return self._channels.get(source, np.array(CHANNELS[source].rest))
        if source == SHAPE_INDEX_SOURCE:
            return self._shape_indices
        family, name = source.split(":")
        indices = self._shape_indices if family == "shape" else self._viseme_indices
        names = list(MOUTH_SHAPES if family == "shape" else VISEMES)
        weights = (indices == names.index(name)).astype(float)
        if is_stepped:
            return weights
        half_fade_frames = round(seconds_to_frames(_HALF_CROSSFADE_SECONDS, self.fps))
        hold_frames = _find_hold_boundaries(indices, half_fade_frames)
        return np.interp(np.arange(len(indices)), hold_frames, weights[hold_frames])

    @cached_property
    def _channels(self) -> dict[str, np.ndarray]:
        return sample_channels(interpolate_gaps(self.track.channels), self.fps)

    @cached_property
    def _contact_boundaries(self) -> dict[str, np.ndarray]:
        return find_contact_boundaries(self._channels)

    @cached_property
    def _shape_indices(self) -> np.ndarray:
        return self._resample_indices(compute_shape_indices(self.track))

    @cached_property
    def _viseme_indices(self) -> np.ndarray:
        return self._resample_indices(compute_viseme_indices(self.track))

    def _resample_indices(self, indices: np.ndarray) -> np.ndarray:
        # Sampling the closed shape as a lip closure preserves it at any frame rate.
        lip_aperture = (indices != CLOSED_INDEX).astype(float)
        positions = compute_sample_positions({"La": lip_aperture}, self.fps)
        return indices[positions.round().astype(int).clip(max=len(indices) - 1)]


def _find_hold_boundaries(indices: np.ndarray, half_fade_frames: int) -> np.ndarray:
    """Return the first and last frame at full weight of each run. A closure is never shortened."""
    frames = []
    for index, start, stop in run_length_encode(indices):
        margin = 0 if index == CLOSED_INDEX else half_fade_frames
        middle = (start + stop - 1) // 2
        frames += [min(start + margin, middle), max(stop - 1 - margin, middle)]
    return np.unique(frames)


def _find_slope_changes(values: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(np.pad(values, 1, "edge"), 2)) > 1e-9
