"""Öhman and Salvi's evaluation of the HMM and ANN methods, repeated on held-out speakers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from ...core.base.channels import DRD_CHANNELS
from ...core.base.choices import MethodName
from ...core.base.track import Track
from ...core.estimation.hmm import HmmEstimator, load_hmm_estimator
from ...core.estimation.model_files import read_model
from ...core.estimation.registry import SHIPPED_MODEL_DIRECTORY, Estimator, load_estimator
from ...core.features.voice_activity import find_speech_span
from ...core.phonetics.inventory import find_phone
from ...core.phonetics.synthesis import synthesize_track
from ..ann.fit import (
    AnnDataset,
    add_amplitude_expansion,
    add_smoothing,
    fit_baseline_model,
    fit_improved_model,
    generate_rule_examples,
)
from ..augmentation.degradation import simulate_telephone
from ..corpora.speech import SpeechRecording, read_manifest
from .ema_metrics import compute_correlation, run_estimator
from .held_out import HeldOutRecording
from .phone_metrics import compute_closure_f1, compute_edit_distance
from .plots import plot_lip_trajectories
from .report import EvaluationReport, ReportTable

_CORPORA_BY_LANGUAGE = {"English": "librispeech", "Mandarin": "commonvoice-zh"}
_PUBLISHED_ACCURACIES = {"visemes": 42.4, "monophones": 47.0, "triphones": 56.2}
_LIP_CHANNELS = ("Lw", "La", "LU_z", "LD_z", "Jw", "lip_teeth")
_RECORDINGS_PER_NETWORK = 400


@dataclass(frozen=True, eq=False)
class _TestSentence:
    recording: SpeechRecording
    samples: np.ndarray
    target: Track
    """The rule-made track of the reference phones."""


def run_second_paper_study(
    data_directory: Path, limit: int | None = None
) -> tuple[EvaluationReport, dict[str, bytes]]:
    """Score the shipped models and newly trained networks. Return the report and figure 3."""
    clean = {
        language: list(_load_sentences(data_directory, corpus, limit))
        for language, corpus in _CORPORA_BY_LANGUAGE.items()
    }
    telephone = {
        language: [
            replace(sentence, samples=simulate_telephone(sentence.samples))
            for sentence in sentences
        ]
        for language, sentences in clean.items()
    }
    estimators = {name.value: load_estimator(name) for name in (MethodName.HMM, MethodName.ANN)}
    rows = [
        {"method": name, "speech": f"{language}, {band}"}
        | _compute_metrics(estimator, sentences[language])
        for name, estimator in estimators.items()
        for language in _CORPORA_BY_LANGUAGE
        for band, sentences in {"telephone": telephone, "as recorded": clean}.items()
    ]
    # The sentence with the fewest pauses fills the figure best.
    plotted = max(telephone["English"], key=lambda each: _compute_speech_fraction(each.target))
    estimates = {
        name: run_estimator(estimator, plotted.samples) for name, estimator in estimators.items()
    }
    training_recordings = read_manifest(data_directory, _CORPORA_BY_LANGUAGE["English"], "train")
    tables = [
        _tabulate_viseme_accuracy(telephone),
        ReportTable(
            "methods", "Against the rule-made target trajectories, no language given", rows
        ),
        *_tabulate_networks(training_recordings, telephone["English"], limit),
    ]
    figures = {"figure-3.png": plot_lip_trajectories(plotted.target, estimates)}
    return EvaluationReport(tables), figures


def _load_sentences(directory: Path, corpus: str, limit: int | None) -> Iterator[_TestSentence]:
    for recording in _subsample_evenly(read_manifest(directory, corpus, "dev"), limit):
        audio = recording.read_audio()
        if phones := HeldOutRecording(recording, audio.samples).phones:
            target = synthesize_track(phones, audio.frame_count, recording.language)
            yield _TestSentence(recording, audio.samples, target)


def _compute_speech_fraction(track: Track) -> float:
    return sum(phone.end - phone.start for phone in track.phones) / track.duration


def _subsample_evenly(
    recordings: Sequence[SpeechRecording], limit: int | None
) -> Sequence[SpeechRecording]:
    """Return about `limit` recordings, from as many speakers as possible."""
    return recordings[:: max(len(recordings) // limit, 1)] if limit else recordings


def _tabulate_viseme_accuracy(sentences: Mapping[str, Sequence[_TestSentence]]) -> ReportTable:
    _, model = read_model(SHIPPED_MODEL_DIRECTORY / "hmm.npz")
    rows = []
    for units, published_accuracy in _PUBLISHED_ACCURACIES.items():
        estimator = load_hmm_estimator(model, units)
        accuracies = {
            language: _compute_viseme_percentage(estimator, units, language_sentences)
            for language, language_sentences in sentences.items()
        }
        rows.append({"models": units, "the paper, Swedish": published_accuracy, **accuracies})
    title = "Viseme accuracy in the telephone band, in per cent"
    return ReportTable("viseme_accuracy", title, rows)


def _compute_viseme_percentage(
    estimator: HmmEstimator, units: str, sentences: Sequence[_TestSentence]
) -> float:
    """Return the viseme accuracy. Phone labels are mapped to visemes after recognition."""
    error_count = reference_count = 0
    for sentence in sentences:
        labels, language = estimator.recognize(sentence.samples, sentence.recording.language)
        reference = [find_phone(phone.text, language).viseme for phone in sentence.target.phones]
        predicted = [label.text for label in labels]
        if units != "visemes":
            predicted = [find_phone(symbol, language).viseme for symbol in predicted]
        error_count += compute_edit_distance(reference, predicted)
        reference_count += len(reference)
    return round(100 * (1 - error_count / reference_count), 1)


def _tabulate_networks(
    recordings: Sequence[SpeechRecording], sentences: Sequence[_TestSentence], limit: int | None
) -> list[ReportTable]:
    datasets = {}
    for name, sexes in {"men": "m", "women": "f", "mixed": "mf"}.items():
        selection = [recording for recording in recordings if recording.sex in sexes]
        selection = _subsample_evenly(selection, limit or _RECORDINGS_PER_NETWORK)
        datasets[name] = AnnDataset.from_examples(generate_rule_examples(selection))
    baselines = {name: fit_baseline_model(dataset) for name, dataset in datasets.items()}
    sex_rows = [
        {"trained on": name}
        | {
            column: _compute_metrics(estimator, subset)["r"]
            for column, sex in {"r, men": "m", "r, women": "f"}.items()
            if (subset := [sentence for sentence in sentences if sentence.recording.sex == sex])
        }
        for name, estimator in baselines.items()
    ]
    baseline, dataset = baselines["mixed"], datasets["mixed"]
    variants = {
        "none": baseline,
        "smoothing": add_smoothing(baseline),
        "amplitude expansion": add_amplitude_expansion(baseline, dataset),
        "a net for the lips and one for the rest": fit_baseline_model(dataset, _LIP_CHANNELS),
        "as shipped": fit_improved_model(dataset),
    }
    variant_rows = [
        {"cure": name, **_compute_metrics(estimator, sentences)}
        for name, estimator in variants.items()
    ]
    return [
        ReportTable("nets", "The paper's net on English telephone speech", sex_rows),
        ReportTable("cures", "The authors' improvements, for the mixed net", variant_rows),
    ]


def _compute_metrics(estimator: Estimator, sentences: Sequence[_TestSentence]) -> dict[str, float]:
    """Return r, closure F1, and the standard deviation and acceleration relative to the target."""
    names = [channel.name for channel in DRD_CHANNELS]
    pairs, estimates, targets, correlations = [], [], [], []
    for sentence in sentences:
        track, span = run_estimator(estimator, sentence.samples), find_speech_span(sentence.samples)
        pairs.append((track, sentence.target.phones))
        estimates.append(track.to_array(names)[span])
        targets.append(sentence.target.to_array(names)[span])
        correlations += map(compute_correlation, estimates[-1].T, targets[-1].T)
    actual, expected = np.vstack(estimates), np.vstack(targets)
    acceleration_ratios = _compute_mean_acceleration(actual) / _compute_mean_acceleration(expected)
    return {
        "r": fmean(correlations),
        "closure F1": compute_closure_f1(pairs),
        "spread": float(np.mean(actual.std(axis=0) / expected.std(axis=0))),
        "jerkiness": float(np.mean(acceleration_ratios)),
    }


def _compute_mean_acceleration(values: np.ndarray) -> np.ndarray:
    return abs(np.diff(values, 2, axis=0)).mean(axis=0)
