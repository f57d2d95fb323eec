"""Scores of estimated tracks against aligned phones, as defined in docs/model-card.md."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

import numpy as np

from ...core.base.channels import LIP_CLOSURE_THRESHOLD
from ...core.base.track import Label, Track
from ...core.features.framing import find_true_runs, get_context_windows
from ...core.phonetics.inventory import find_phone
from ..corpora.alignments import get_label_frames

_CLOSURE_TOLERANCE_FRAMES = 4

ReferencePairs = Iterable[tuple[Track, Sequence[Label]]]
"""Estimated tracks, each with its reference phones."""


def compute_closure_f1(pairs: ReferencePairs) -> float:
    """Return the F1 score of lip closures against the reference bilabials."""
    counts = np.sum([_count_closures(track, phones) for track, phones in pairs], axis=0)
    bilabial_count, detected_count, closure_count, correct_count = counts
    recall = detected_count / max(bilabial_count, 1)
    precision = correct_count / max(closure_count, 1)
    return float(2 * recall * precision / max(recall + precision, 1e-12))


def _count_closures(track: Track, phones: Sequence[Label]) -> tuple[int, int, int, int]:
    """Return the numbers of bilabials, detected bilabials, closures and correct closures."""
    tolerance = _CLOSURE_TOLERANCE_FRAMES
    bilabial_spans = [
        get_label_frames(phone, tolerance)
        for phone in phones
        if find_phone(phone.text).place == "bilabial"
    ]
    is_pause, is_near_bilabial = np.ones(len(track), bool), np.zeros(len(track), bool)
    for phone in phones:
        is_pause[get_label_frames(phone)] = False
    for span in bilabial_spans:
        is_near_bilabial[span] = True
    is_scored = is_near_bilabial | ~get_context_windows(is_pause, tolerance, tolerance).any(axis=1)
    is_closed = (track["La"] <= LIP_CLOSURE_THRESHOLD) & is_scored
    detected_count = sum(bool(is_closed[span].any()) for span in bilabial_spans)
    closures = find_true_runs(is_closed)
    correct_count = sum(bool(is_near_bilabial[slice(*run)].mean() >= 0.5) for run in closures)
    return len(bilabial_spans), detected_count, len(closures), min(correct_count, detected_count)


def compute_viseme_accuracy(pairs: ReferencePairs, language: str) -> float:
    """Return (N - substitutions - deletions - insertions) / N over viseme sequences."""
    error_count = reference_count = 0
    for track, phones in pairs:
        reference = [find_phone(phone.text, language).viseme for phone in phones]
        predicted = [find_phone(phone.text, track.language).viseme for phone in track.phones]
        error_count += compute_edit_distance(reference, predicted)
        reference_count += len(reference)
    return 1 - error_count / reference_count


def compute_edit_distance(reference: Sequence[str], predicted: Sequence[str]) -> int:
    """Return the Levenshtein distance between two sequences."""
    indices = row = np.arange(len(predicted) + 1)
    for item in reference:
        mismatches = np.array([item != other for other in predicted], int)
        without_insertions = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + mismatches))
        row = np.minimum.accumulate(without_insertions - indices) + indices
    return int(row[-1])


def compute_boundary_accuracy(pairs: ReferencePairs, tolerance_seconds: float = 0.05) -> float:
    """Return the fraction of reference phone boundaries that are matched within the tolerance.

    Phones are paired by sequence alignment, and an unpaired reference phone counts as missed.
    """
    match_count = boundary_count = 0
    for track, phones in pairs:
        symbols = ([p.text.replace("ə", "ʌ") for p in labels] for labels in (phones, track.phones))
        opcodes = SequenceMatcher(None, *symbols, autojunk=False).get_opcodes()
        for _, start, stop, predicted_start, predicted_stop in opcodes:
            predicted_phones = track.phones[predicted_start:predicted_stop]
            for reference, predicted in zip(phones[start:stop], predicted_phones, strict=False):
                match_count += abs(reference.start - predicted.start) <= tolerance_seconds + 1e-6
                match_count += abs(reference.end - predicted.end) <= tolerance_seconds + 1e-6
        boundary_count += 2 * len(phones)
    return match_count / boundary_count
