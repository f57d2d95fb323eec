"""Training and evaluation of estimation methods."""

from collections.abc import Collection
from pathlib import Path

from ..core.base.files import PathLike
from ..core.base.tasks import run_task
from ..training.config import TrainingConfig
from ..training.evaluation.report import EvaluationReport
from ..training.evaluation.runner import EvaluationOptions, run_evaluation
from ..training.runner import train_model


def train(
    folder: PathLike,
    output: PathLike,
    *,
    method: str | None = None,
    corpus: PathLike | None = None,
    mixtures: int | None = None,
    trajectory: bool = False,
    leave_out: str | Collection[str] = (),
    sex: str | None = None,
) -> list[str]:
    """Fit a method to EMA recordings and write the model.

    Args:
        folder: A directory of EMA recordings with their audio, or one recording. A directory
            of speech corpora rebuilds a shipped model instead.
        output: The model file, with the suffix .npz. Only an earlier model is replaced.
        method: "net", "gmm" or "ann", or "hmm" for speech corpora. The default is "gmm" if
            `mixtures` or `trajectory` is given, and otherwise "net".
        corpus: A preset name or a corpus file. By default it is found from the recordings.
        mixtures: The number of Gaussians for gmm, from 1 to 256. The default is 8.
        trajectory: Whether to fit the trajectory form of gmm.
        leave_out: The names of speakers to exclude, so that they can serve as a test set.
        sex: "F" or "M", to train on speakers of that sex only.

    Returns:
        The warnings about the corpus, followed by a one-line summary.

    Raises:
        ArticulensError: If an option is invalid or does not apply, if half of the recordings
            or more are unusable, or if `output` cannot be written.

    Examples:
        `train("my-corpus", "model.npz", method="gmm", leave_out=["F1"])` fits a model to all
        speakers but F1. Options are validated before any recording is read:

        >>> train("my-corpus", "model.npz", mixtures=300)
        Traceback (most recent call last):
        articulens.core.base.errors.InputError: `mixtures` must be between 1 and 256, got 300.
    """
    config = TrainingConfig.from_options(method, mixtures, trajectory)
    excluded_names = [leave_out] if isinstance(leave_out, str) else leave_out
    return run_task(train_model(Path(folder), Path(output), config, corpus, excluded_names, sex))


def evaluate(
    folder: PathLike,
    output: PathLike | None = None,
    *,
    method: str | None = None,
    model: PathLike | None = None,
    corpus: PathLike | None = None,
    hold_out: bool = False,
    mixtures: int | None = None,
    trajectory: bool = False,
    protocol: bool = False,
    limit: int | None = None,
) -> EvaluationReport:
    """Score a method or a model against measured movement or aligned phones.

    Args:
        folder: A directory of EMA recordings with their audio, which gives r and RMSE for each
            channel and speaker. A directory of speech corpora gives the model card's tables.
        output: A .json file, or a directory for results.json. Figures are written beside it.
            With `protocol`, the default is the directory "results".
        method: "net", "gmm", "hmm" or "ann". The default is "net", or all on speech corpora.
        model: A model file from `train`. It is scored on recordings that it was not trained on.
        corpus: A preset name or a corpus file for the EMA recordings.
        hold_out: Whether to train without each speaker in turn, and score on that speaker.
        mixtures: The number of Gaussians for gmm, which implies `hold_out`. With `protocol`,
            the largest number to try: 1, 2, 4, 8, 16 or 32.
        trajectory: Whether to train the trajectory form of gmm, which implies `hold_out`.
        protocol: Whether to repeat a paper's study and draw its figures: the first paper's on
            EMA, and the second paper's on speech corpora.
        limit: The approximate maximum number of recordings to use.

    Returns:
        A report with `tables` and `notes`, and the methods `to_markdown` and `to_json`.

    Raises:
        ArticulensError: If an option is invalid or does not apply, if half of the recordings
            or more are unusable, or if `output` cannot be written.

    Examples:
        `print(evaluate("my-corpus", model="model.npz").to_markdown())` prints a model's scores.
        Options are validated before any recording is read:

        >>> evaluate("my-corpus", limit=0)
        Traceback (most recent call last):
        articulens.core.base.errors.InputError: `limit` must be at least 1, got 0.
    """
    options = EvaluationOptions(
        method=method,
        model=model,
        corpus=corpus,
        hold_out=hold_out,
        mixtures=mixtures,
        trajectory=trajectory,
        protocol=protocol,
        limit=limit,
    )
    return run_task(run_evaluation(Path(folder), options, Path(output) if output else None))
