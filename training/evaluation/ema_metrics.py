"""Correlation and RMS error of estimated against measured movement."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ...core.base.channels import DRD_CHANNELS
from ...core.base.tasks import run_task
from ...core.base.track import Track
from ...core.estimation.analysis import estimate_track
from ...core.estimation.registry import Estimator
from ..corpora.ema import EmaUtterance

_MIN_FRAMES = 10
_MIN_RANGE = 1e-6


@dataclass(frozen=True)
class ChannelScore:
    """The scores of one channel over one recording's speech span. `rmse` is in DRD units."""

    speaker: str
    channel: str
    r: float
    rmse: float
    rmse_mm: float


@dataclass(frozen=True)
class ScoreSet:
    """Scores of several channels and recordings."""

    scores: Sequence[ChannelScore]

    @property
    def r(self) -> float:
        """The mean of Pearson's r."""
        return fmean(score.r for score in self.scores)

    def compute_means(self) -> dict[str, float]:
        """Return the means of `r`, `rmse` and `rmse_mm`, by name."""
        return {
            "r": self.r,
            "rmse": fmean(score.rmse for score in self.scores),
            "rmse_mm": fmean(score.rmse_mm for score in self.scores),
        }

    def group_by_speaker(self) -> dict[str, "ScoreSet"]:
        """Return speaker name -> scores, in order of first appearance."""
        names = dict.fromkeys(score.speaker for score in self.scores)
        return {name: ScoreSet([s for s in self.scores if s.speaker == name]) for name in names}

    def group_by_channel(self) -> dict[str, "ScoreSet"]:
        """Return channel name -> scores, in the standard channel order."""
        return {
            channel.name: ScoreSet(scores)
            for channel in DRD_CHANNELS
            if (scores := [score for score in self.scores if score.channel == channel.name])
        }


def run_estimator(estimator: Estimator, samples: np.ndarray) -> Track:
    """Return the track that `estimator` gives for 16 kHz `samples`, with no language given."""
    return run_task(estimate_track(estimator, samples, None))


def score_estimator(
    estimator: Estimator,
    utterances: Iterable[EmaUtterance],
    degrade_samples: Callable[[np.ndarray], np.ndarray] = lambda samples: samples,
) -> ScoreSet:
    """Score `estimator` on the audio of `utterances`, after applying `degrade_samples`."""
    scores = []
    for utterance in utterances:
        track = run_estimator(estimator, degrade_samples(utterance.samples))
        scores += score_track(track, utterance)
    return ScoreSet(scores)


def score_track(track: Track, utterance: EmaUtterance) -> list[ChannelScore]:
    """Score the channels that both have, without gaps, a time shift or a fitted mapping."""
    scores, span = [], utterance.speech_span
    for name in utterance.track.channels.keys() & track.channels.keys():
        measured, estimated = utterance.track[name][span], track[name][span]
        is_measured = np.isfinite(measured)
        if is_measured.sum() >= _MIN_FRAMES:
            measured, estimated = measured[is_measured], estimated[is_measured]
            track_rmse = np.sqrt(np.mean((estimated - measured) ** 2))
            rmse_mm = float(track_rmse * utterance.units.get_unit_mm(name))
            rmse = float(rmse_mm / utterance.speaker_units.get_unit_mm(name))
            r = compute_correlation(estimated, measured)
            scores.append(ChannelScore(utterance.speaker.name, name, r, rmse, rmse_mm))
    return scores


def compute_correlation(estimated: np.ndarray, measured: np.ndarray) -> float:
    """Return Pearson's r of two arrays of shape (frame_count,), or 0 if either is constant."""
    if min(np.ptp(estimated), np.ptp(measured)) < _MIN_RANGE:
        return 0.0
    return float(np.corrcoef(estimated, measured)[0, 1])
