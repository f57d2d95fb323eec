"""Evaluation of a method or a model on EMA recordings that it was not trained on."""

from collections.abc import Sequence
from pathlib import Path

from ...core.base.choices import MethodName
from ...core.base.errors import InputError
from ...core.base.files import PathLike
from ...core.base.tasks import Progress, Task
from ...core.estimation.model_files import read_model
from ...core.estimation.registry import Estimator, build_estimator
from ..config import TrainingConfig
from ..corpora.ema import EmaCorpus, EmaUtterance
from ..trainers import compute_utterance_checksum, fit_model_to_ema
from .ema_metrics import ChannelScore, ScoreSet, score_estimator
from .folds import create_leave_one_out_folds
from .report import EvaluationReport, ReportTable


def evaluate_estimator(
    corpus: EmaCorpus, estimator: Estimator, method: MethodName, model: PathLike | None
) -> Task[EvaluationReport]:
    """Score `estimator`, which is the shipped `method` or was loaded from `model`.

    A model is scored on its unseen speakers, else on its unseen utterances, else on all.
    """
    utterances, notes = corpus.utterances, list(corpus.warnings)
    title = Path(model).name if model else str(method)
    checksums = set(read_model(model)[1].get("trained_on", ())) if model else set()
    if seen := {
        utterance for utterance in utterances if compute_utterance_checksum(utterance) in checksums
    }:
        seen_speakers = {utterance.speaker.name for utterance in seen}
        if unseen := [
            utterance for utterance in utterances if utterance.speaker.name not in seen_speakers
        ]:
            utterances, title = unseen, f"{title}, on speakers that it was not trained on"
        elif unseen := [utterance for utterance in utterances if utterance not in seen]:
            utterances, title = unseen, f"{title}, on other utterances of its training speakers"
        else:
            title = f"{title}, on its training recordings"
            notes.append("Scores on training data are optimistic. Use --hold-out for fair ones.")
    scores = yield from _score_utterances(estimator, utterances, "Scoring")
    return _create_report(title, ScoreSet(scores), notes)


def cross_validate_method(corpus: EmaCorpus, config: TrainingConfig) -> Task[EvaluationReport]:
    """Train without each speaker in turn, and score on that speaker."""
    folds, scores = create_leave_one_out_folds(corpus.utterances), []
    for fold in folds:
        yield Progress(f"Training without {fold.name}", 0)
        estimator = build_estimator(config.method, fit_model_to_ema(fold.train, config))
        scores += yield from _score_utterances(estimator, fold.test, f"Scoring {fold.name}")
    name = f"{config.method} in its trajectory form" if config.trajectory else config.method
    title = f"{name}, trained without {', '.join(fold.name for fold in folds)} in turn"
    return _create_report(title, ScoreSet(scores), corpus.warnings)


def _score_utterances(
    estimator: Estimator, utterances: Sequence[EmaUtterance], stage: str
) -> Task[list[ChannelScore]]:
    scores = []
    for index, utterance in enumerate(utterances):
        yield Progress(stage, index / len(utterances))
        scores += score_estimator(estimator, [utterance]).scores
    return scores


def _create_report(title: str, scores: ScoreSet, notes: Sequence[str]) -> EvaluationReport:
    if not scores.scores:
        raise InputError("No channel is both measured and estimated during speech.")
    scores_by_speaker = {**scores.group_by_speaker(), "all": scores}
    channel_rows = [
        {"speaker": speaker, "channel": channel, **channel_scores.compute_means()}
        for speaker, speaker_scores in scores_by_speaker.items()
        for channel, channel_scores in speaker_scores.group_by_channel().items()
    ]
    speaker_rows = [
        {"speaker": speaker, **speaker_scores.compute_means()}
        for speaker, speaker_scores in scores_by_speaker.items()
    ]
    tables = [
        ReportTable("channels", "Each channel of each speaker", channel_rows),
        ReportTable("speakers", title, speaker_rows),
    ]
    return EvaluationReport(tables, notes)
