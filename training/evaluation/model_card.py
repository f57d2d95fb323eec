"""The model card's tables, which compare methods on held-out speakers."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from ...core.base.choices import MethodName
from ...core.base.track import Label, Track
from ...core.estimation.registry import DEFAULT_METHOD, Estimator, load_estimator
from ...core.phonetics.inventory import find_phone, load_languages
from ..augmentation.degradation import add_white_noise, simulate_telephone
from ..corpora import gcin
from ..corpora.ema import EmaUtterance
from ..corpora.speech import LEARNER_CORPUS
from .contrasts import (
    PHONE_CONTRASTS,
    compute_contrast_accuracy,
    find_failed_vowel_contrasts,
    find_most_overlapping,
)
from .ema_metrics import run_estimator, score_estimator
from .finals import compute_final_accuracy, extract_syllable_tokens, extract_word_tokens
from .held_out import HeldOutRecording, load_held_out_ema, load_held_out_speech
from .phone_metrics import compute_boundary_accuracy, compute_closure_f1, compute_viseme_accuracy
from .report import Cell, EvaluationReport, ReportTable

_CORPORA = ("librispeech", LEARNER_CORPUS, "commonvoice-zh", "audio-cmn-words", "hillenbrand")
_PLACE_CORPORA_BY_LANGUAGE = {"en": "librispeech", "zh": "audio-cmn-words"}

_HeldOutSpeech = Mapping[str, Sequence[HeldOutRecording]]


def create_model_card_report(
    data_directory: Path, method: str | None, model: Path | None = None, limit: int | None = None
) -> EvaluationReport:
    """Score `model`, else `method`, else every shipped method, on about `limit` recordings each."""
    if model:
        estimators = {model.stem: load_estimator(method, model)}
    else:
        names = [method] if method else MethodName
        estimators = {str(name): load_estimator(name) for name in names}
    speech = {corpus: load_held_out_speech(data_directory, corpus, limit) for corpus in _CORPORA}
    ema = load_held_out_ema(data_directory, limit)
    scorers = {
        name: EstimatorScorer(estimator, speech, ema) for name, estimator in estimators.items()
    }
    rows: dict[str, dict[str, Cell]] = defaultdict(dict)
    for name, scorer in scorers.items():
        for metric, value in scorer.compute_metrics().items():
            rows[metric] |= {"figure": metric, name: value}
    tables = [ReportTable("methods", "With no text given", list(rows.values()))]
    if scorer := scorers.get(DEFAULT_METHOD):
        tables += [scorer.tabulate_places(*pair) for pair in _PLACE_CORPORA_BY_LANGUAGE.items()]
        tables.append(_tabulate_alignment(speech))
    notes = [] if gcin.DIRECTORY.is_dir() else ["Scoring finals needs Debian's gcin-voice package."]
    return EvaluationReport(tables, notes)


@dataclass(frozen=True)
class EstimatorScorer:
    """The model card's metrics for one estimator. `speech` maps corpus names to recordings."""

    estimator: Estimator
    speech: _HeldOutSpeech
    ema: Sequence[EmaUtterance] = ()

    @cached_property
    def tracks(self) -> dict[str, list[Track]]:
        """Corpus -> the estimated track of each recording."""
        return {
            corpus: [run_estimator(self.estimator, recording.samples) for recording in recordings]
            for corpus, recordings in self.speech.items()
        }

    def get_reference_pairs(self, corpus: str) -> list[tuple[Track, Sequence[Label]]]:
        """Return each track of `corpus` that has reference phones, with those phones."""
        pairs = zip(self.tracks[corpus], self.speech[corpus], strict=True)
        return [(track, recording.phones) for track, recording in pairs if recording.phones]

    def compute_metrics(self) -> dict[str, float]:
        """Return metric name -> value, for the metrics that apply to this estimator."""
        vowels = [held_out.recording for held_out in self.speech["hillenbrand"]]
        failures = find_failed_vowel_contrasts(zip(vowels, self.tracks["hillenbrand"], strict=True))
        metrics = self._compute_ema_metrics() if self.ema else {}
        for name, corpus in (
            ("LibriSpeech", "librispeech"),
            ("children and learners", LEARNER_CORPUS),
        ):
            metrics[f"Closure F1, {name}"] = compute_closure_f1(self.get_reference_pairs(corpus))
        metrics["Speakers with all 14 vowel contrasts"] = fmean(not f for f in failures.values())
        if gcin.DIRECTORY.is_dir():
            metrics |= self._compute_final_metrics()
        if any(track.phones for track in self.tracks["librispeech"]):
            metrics |= self._compute_label_metrics()
        return metrics

    def tabulate_places(self, language: str, corpus: str) -> ReportTable:
        """Return the confusion matrix of consonant places of articulation, in per cent."""
        phones = load_languages()[language].phones.values()
        counts = {phone.place: Counter[str]() for phone in phones if not phone.is_vowel}
        for track, tokens in self.get_reference_pairs(corpus):
            for token in tokens:
                if not (reference := find_phone(token.text, language)).is_vowel:
                    label = find_most_overlapping(token, track.phones)
                    place = find_phone(label.text, track.language).place if label else "other"
                    counts[reference.place][place if place in counts else "other"] += 1
        rows = [
            {"said": str(reference_place), "tokens": row.total()}
            | {str(place): round(100 * row[place] / row.total()) for place in [*counts, "other"]}
            for reference_place, row in counts.items()
            if row
        ]
        return ReportTable(f"places_{language}", f"Places heard in {corpus}, in per cent", rows)

    def _compute_ema_metrics(self) -> dict[str, float]:
        clean = score_estimator(self.estimator, self.ema)
        telephone = score_estimator(self.estimator, self.ema, simulate_telephone)
        noisy = score_estimator(self.estimator, self.ema, add_white_noise)
        return {
            "r, STEM-E2VA": clean.r,
            **{f"r, speaker {name}": scores.r for name, scores in clean.group_by_speaker().items()},
            "Loss of r, telephone band": clean.r - telephone.r,
            "Loss of r, noise at 10 dB": clean.r - noisy.r,
        }

    def _compute_final_metrics(self) -> dict[str, float]:
        words = zip(self.speech["audio-cmn-words"], self.tracks["audio-cmn-words"], strict=True)
        word_tokens = [
            token
            for word, track in words
            if word.alignment
            for token in extract_word_tokens(word.recording, track, word.alignment)
        ]
        test_tokens, training_tokens = (
            list(extract_syllable_tokens(gcin.list_syllables(speaker), self.estimator))
            for speaker in (gcin.TEST_SPEAKER, gcin.TRAINING_SPEAKER)
        )
        references = word_tokens + test_tokens + training_tokens
        return {
            "Finals, in words": compute_final_accuracy(word_tokens, references),
            "Finals, syllables cut short": compute_final_accuracy(test_tokens, references),
        }

    def _compute_label_metrics(self) -> dict[str, float]:
        clean_pairs = self.get_reference_pairs("librispeech")
        telephone_pairs = [
            (run_estimator(self.estimator, simulate_telephone(held_out.samples)), held_out.phones)
            for held_out in self.speech["librispeech"]
        ]
        metrics = {
            "Viseme accuracy": compute_viseme_accuracy(clean_pairs, "en"),
            "Viseme accuracy, telephone band": compute_viseme_accuracy(telephone_pairs, "en"),
        }
        for corpus, contrasts in PHONE_CONTRASTS.items():
            pairs = self.get_reference_pairs(corpus)
            for name, symbols in contrasts.items():
                metrics[f"Contrast {name}"] = compute_contrast_accuracy(name, symbols, pairs)
        for corpus, tracks in self.tracks.items():
            language = self.speech[corpus][0].recording.language
            metrics[f"Language found, {corpus}"] = fmean(t.language == language for t in tracks)
        return metrics


def _tabulate_alignment(speech: _HeldOutSpeech) -> ReportTable:
    rows = []
    for corpus in ("librispeech", LEARNER_CORPUS):
        pairs = [
            (held_out.alignment, held_out.phones)
            for held_out in speech[corpus]
            if held_out.alignment
        ]
        rows.append(
            {
                "corpus": corpus,
                "texts accepted": len(pairs) / len(speech[corpus]),
                "boundaries within 50 ms": compute_boundary_accuracy(pairs),
                "closure F1": compute_closure_f1(pairs),
            }
        )
    return ReportTable("alignment", "With the text given", rows)
