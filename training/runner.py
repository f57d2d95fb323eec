"""The task behind `articulens train`."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..core.base.choices import MethodName
from ..core.base.errors import InputError, OutputError
from ..core.base.files import PathLike
from ..core.base.tasks import Progress, Task
from ..core.ema.files import is_model_file
from ..core.estimation.model_files import ModelArrays, save_model
from .config import TrainingConfig
from .corpora.ema import EmaUtterance, list_speakers, load_ema_corpus
from .corpora.speech import has_speech_corpora
from .trainers import TRAINERS, fit_model_to_ema, get_ema_fitter


def train_model(
    directory: Path,
    output: Path,
    config: TrainingConfig,
    corpus: PathLike | None = None,
    leave_out: Collection[str] = (),
    sex: str | None = None,
) -> Task[list[str]]:
    """Fit a model to `directory` and write it. Return the corpus's warnings, then a summary."""
    _validate_output(output)
    if sex not in (None, "F", "M", "f", "m"):
        raise InputError("`sex` must be F or M, got {value!r}.", value=sex)
    if has_speech_corpora(directory):
        if config != TrainingConfig(config.method) or leave_out or corpus is not None:
            raise InputError(
                "{directory} holds speech corpora, which rebuild a shipped model. "
                "Omit `corpus`, `leave_out`, `mixtures` and `trajectory`.",
                directory=directory,
            )
        yield Progress("Training", 0)
        save_model(output, config.method.value, _fit_to_speech(directory, config.method, sex))
        return [f"Wrote {output}: {config.method}, fitted to rule targets."]
    get_ema_fitter(config.method)  # Refuse an unsupported method before reading the corpus.
    ema_corpus = yield from load_ema_corpus(directory, corpus)
    utterances = _select_utterances(directory, ema_corpus.utterances, leave_out, sex)
    yield Progress("Training", 0)
    save_model(output, config.method.value, fit_model_to_ema(utterances, config))
    minutes = sum(utterance.track.duration for utterance in utterances) / 60
    names = ", ".join(speaker.name for speaker in list_speakers(utterances))
    summary = f"{len(utterances)} recordings ({minutes:.1f} minutes) of {names}"
    return [*ema_corpus.warnings, f"Wrote {output}: {config.method}, fitted to {summary}."]


def _validate_output(output: Path) -> None:
    if output.suffix.lower() != ".npz":
        raise OutputError("A model is an .npz file, so change the suffix of {path}.", path=output)
    if output.exists() and not is_model_file(output):
        raise OutputError("{path} exists and is not a model. Choose another name.", path=output)


def _select_utterances(
    directory: Path, utterances: Sequence[EmaUtterance], leave_out: Collection[str], sex: str | None
) -> list[EmaUtterance]:
    speaker_names = [speaker.name for speaker in list_speakers(utterances)]
    if unknown_names := set(leave_out) - set(speaker_names):
        raise InputError(
            "{directory} has no speaker {name!r}. `leave_out` must be among {choices}.",
            directory=directory,
            name=min(unknown_names),
            choices=", ".join(speaker_names),
        )
    selected_utterances = [
        utterance
        for utterance in utterances
        if utterance.speaker.name not in leave_out
        and (sex is None or utterance.speaker.sex == sex.upper())
    ]
    if not selected_utterances:
        raise InputError(
            "`leave_out` and `sex` exclude every speaker of {directory}. Exclude fewer speakers.",
            directory=directory,
        )
    return selected_utterances


def _fit_to_speech(data_directory: Path, method: MethodName, sex: str | None) -> ModelArrays:
    if method == MethodName.NET:
        raise InputError(
            "Rebuilding net takes hours and needs torch. Run `python -m articulens.training.ship`, "
            "or set `method` to gmm, hmm or ann."
        )
    trainer = TRAINERS[method]
    if sex is None:
        return trainer.fit_shipped(data_directory)
    if trainer.fit_shipped_for_sex is None:
        raise InputError(
            "On speech corpora, `sex` does not apply to the method {method}. Omit it, or use ann.",
            method=method,
        )
    return trainer.fit_shipped_for_sex(data_directory, sex.lower())
