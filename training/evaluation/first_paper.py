"""The objective evaluation of Li et al. 2013 (section 6.1), extended to the trajectory form."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import cast

from joblib import Parallel, delayed

from ...core.base.errors import InputError
from ...core.base.tasks import Progress, Task
from ...core.base.track import Track
from ...core.ema.drd import convert_track_units
from ...core.estimation.gmm import GmmEstimator, load_gmm_estimator
from ...core.estimation.model_files import ModelArrays
from ..corpora.ema import EmaCorpus, EmaUtterance
from ..corpora.normalization import normalize_tracks
from ..gmm.fit import (
    PAPER_MIXTURE_COUNT,
    GmmExample,
    fit_gmm,
    select_common_channels,
    select_covariance_regularization,
)
from .ema_metrics import ChannelScore, ScoreSet, score_track
from .folds import Fold, create_paper_folds
from .plots import GmmForm, plot_errors_by_mixture_count, plot_estimated_channels
from .report import EvaluationReport, ReportTable

_MIXTURE_COUNTS = (1, 2, 4, 8, 16, 32)

_Examples = Mapping[EmaUtterance, GmmExample]
_FoldFitter = Callable[[int, bool], ModelArrays]


@dataclass(frozen=True, eq=False)
class _FoldResult:
    fold: Fold
    form: GmmForm
    mixture_count: int
    estimator: GmmEstimator
    scores: ScoreSet


def select_mixture_counts(max_count: int | None) -> list[int]:
    """Return the study's mixture counts up to `max_count`, which must be one of them."""
    if max_count not in (None, *_MIXTURE_COUNTS):
        raise InputError(
            "With `protocol`, `mixtures` must be one of {choices}, got {value}.",
            choices=", ".join(map(str, _MIXTURE_COUNTS)),
            value=max_count,
        )
    return [count for count in _MIXTURE_COUNTS if max_count is None or count <= max_count]


def run_first_paper_study(
    corpus: EmaCorpus, mixture_counts: Sequence[int]
) -> Task[tuple[EvaluationReport, dict[str, bytes]]]:
    """Cross-validate both GMM forms. Return the report, and figures 4 and 5 as name -> PNG."""
    folds, examples = create_paper_folds(corpus.utterances), {}
    for utterance in corpus.utterances:
        yield Progress("Computing features", len(examples) / len(corpus.utterances))
        examples[utterance] = GmmExample.from_samples(utterance.samples, utterance.track)
    settings = list(product(reversed(mixture_counts), GmmForm, folds))
    fitters = {fold.name: _create_fold_fitter(fold, examples) for fold in folds}
    fits = Parallel(n_jobs=-1, return_as="generator")(
        delayed(_fit_estimator)(fitters[fold.name], count, form) for count, form, fold in settings
    )
    results, failures = [], []
    for index, ((count, form, fold), fit) in enumerate(zip(settings, fits, strict=True)):
        yield Progress("Fitting mixtures", index / len(settings))
        if isinstance(fit, InputError):
            failures.append(f"Left out for {fold.name}: {fit}")
            continue
        estimator = cast(GmmEstimator, fit)
        scores = [
            score
            for utterance in fold.test
            for score in score_track(_estimate_example(estimator, examples[utterance]), utterance)
        ]
        if scores:
            results.append(_FoldResult(fold, form, count, estimator, ScoreSet(scores)))
    if not results:
        if failures:
            raise InputError("No fold could be trained. {reason}", reason=failures[-1])
        raise InputError("The speakers have no channel in common. Check the coil map.")
    results.sort(key=lambda result: (result.form, result.mixture_count, folds.index(result.fold)))
    tables = _create_tables(results)
    figures = {
        "figure-4.png": plot_errors_by_mixture_count(tables[0].rows),
        "figure-5.png": _plot_median_utterance(results, examples),
    }
    return EvaluationReport(tables, [*corpus.warnings, *failures]), figures


def _create_fold_fitter(fold: Fold, examples: _Examples) -> _FoldFitter:
    tracks = zip(fold.train, normalize_tracks(fold.train), strict=True)
    return partial(
        fit_gmm,
        [replace(examples[utterance], target=track) for utterance, track in tracks],
        select_common_channels(fold.train),
        regularization=select_covariance_regularization(fold.train),
    )


def _fit_estimator(
    fitter: _FoldFitter, mixture_count: int, form: GmmForm
) -> GmmEstimator | InputError:
    """Return the estimator, or the error if there is too little speech for `mixture_count`."""
    try:
        return load_gmm_estimator(fitter(mixture_count, form == GmmForm.TRAJECTORY))
    except InputError as error:
        return error


def _estimate_example(estimator: GmmEstimator, example: GmmExample) -> Track:
    return estimator.estimate_from_features(example.acoustics, example.is_speech)


def _create_tables(results: Sequence[_FoldResult]) -> list[ReportTable]:
    pooled_scores: dict[tuple[str, int], list[ChannelScore]] = defaultdict(list)
    fold_rows = []
    for result in results:
        form, count = result.form.value, result.mixture_count
        pooled_scores[form, count] += result.scores.scores
        means = result.scores.compute_means()
        fold_rows.append({"form": form, "mixtures": count, "held_out": result.fold.name, **means})
    mean_rows = [
        {"form": form, "mixtures": count, **ScoreSet(scores).compute_means()}
        for (form, count), scores in pooled_scores.items()
    ]
    return [
        ReportTable("folds", "Each held-out group", fold_rows),
        ReportTable("protocol", "The mean over all held-out recordings", mean_rows),
    ]


def _plot_median_utterance(results: Sequence[_FoldResult], examples: _Examples) -> bytes:
    """Plot the utterance with the median r, at the mixture count nearest to the paper's."""
    result = min(
        results, key=lambda each: (each.form, abs(each.mixture_count - PAPER_MIXTURE_COUNT))
    )
    correlations = {
        utterance: ScoreSet(scores).r
        for utterance in result.fold.test
        if (
            scores := score_track(
                _estimate_example(result.estimator, examples[utterance]), utterance
            )
        )
    }
    utterance = sorted(correlations, key=correlations.__getitem__)[len(correlations) // 2]

    def convert_to_drd(track: Track) -> Track:
        return convert_track_units(track, utterance.units, utterance.speaker_units)

    estimates = {
        other.form: convert_to_drd(_estimate_example(other.estimator, examples[utterance]))
        for other in results
        if other.fold is result.fold and other.mixture_count == result.mixture_count
    }
    title = f"{utterance.path.stem}, held out; {result.mixture_count} mixtures"
    return plot_estimated_channels(title, convert_to_drd(utterance.track), estimates)
