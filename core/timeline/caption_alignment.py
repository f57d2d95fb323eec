"""Alignment of a caption's expected phones with the phones of a track."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby, islice, pairwise

import numpy as np

from ..base.tasks import run_task
from ..base.track import Label, Track
from ..features.dtw import find_warping_path
from ..phonetics.inventory import Phone, find_phone, list_languages_by_priority

_MAX_GAP_SECONDS = 0.2
_STEP_PENALTY = 0.3
_FEATURE_WEIGHTS = {
    "symbol": 0.5,
    "viseme": 0.4,
    "place": 0.3,
    "manner": 0.4,
    "voiced": 0.3,
    "is_vowel": 1,
}
# Edit costs. The substitution of an unrelated phone costs 1.
_INSERTION_COST = 0.6
_SPLIT_DIPHTHONG_COST = 0.2
_CONSONANT_FEATURE_COSTS = {"place": 0.4, "manner": 0.4, "voiced": 0.2}
_UNRELATED_VOWEL_DISTANCE_MM = 25.0


@dataclass(frozen=True)
class ExpectedWord:
    """A word to align. One without `pronunciations` only takes time, by its `letter_count`."""

    pronunciations: tuple[tuple[str, ...], ...] = ()
    language: str | None = None
    prior_costs: tuple[float, ...] = ()
    """For each pronunciation, an edit cost that expresses how unlikely the context makes it."""
    letter_count: int = 0


def align_words(words: Sequence[ExpectedWord], track: Track) -> Iterator[list[Label]]:
    """Yield each word's timed phones, in the pronunciation that is nearest to the track's phones.

    A word without pronunciations gets labels with empty text. Times are 0 if `track` has no phones.
    """
    choices = [_select_pronunciation(word, []) for word in words]
    if not track.phones:
        return ([Label(symbol, 0, 0) for symbol in choice] for choice in choices)
    choices = _add_placeholders(words, choices, len(track.phones))
    if any(len(word.pronunciations) > 1 for word in words):
        choices = list(_revise_choices(words, choices, track))
    matches = _match_phones(words, choices, track)
    return (
        [
            Label(symbol, match[0][1].start, match[-1][1].end)
            for symbol, match in zip(choice, matches, strict=False)
        ]
        for choice in choices
    )


def _revise_choices(
    words: Sequence[ExpectedWord], choices: Sequence[tuple[str, ...]], track: Track
) -> Iterator[tuple[str, ...]]:
    """Align `choices`, then yield each word's best pronunciation for the phones that it matched."""
    matches = _match_phones(words, choices, track)
    for word, choice in zip(words, choices, strict=True):
        # Several expected phones can share one predicted phone, which then counts once.
        indices = sorted({index for match in islice(matches, len(choice)) for index, _ in match})
        predicted = [find_phone(track.phones[index].text, track.language) for index in indices]
        yield _select_pronunciation(word, predicted) if word.pronunciations else choice


def _add_placeholders(
    words: Sequence[ExpectedWord], choices: Sequence[tuple[str, ...]], phone_count: int
) -> list[tuple[str, ...]]:
    """Give the words without pronunciations empty symbols, to make `phone_count` in all."""
    letter_totals = np.cumsum([0, *(word.letter_count for word in words)])
    spare_count = max(phone_count - sum(map(len, choices)), 0)
    counts = np.diff(np.round(letter_totals * spare_count / max(letter_totals[-1], 1)).astype(int))
    return [
        ("",) * max(count, 1) if word.letter_count else choice
        for word, choice, count in zip(words, choices, counts.tolist(), strict=True)
    ]


def _select_pronunciation(word: ExpectedWord, predicted: Sequence[Phone]) -> tuple[str, ...]:
    """Return the pronunciation with the least prior cost plus edit distance to `predicted`."""
    if len(word.pronunciations) < 2:
        return word.pronunciations[0] if word.pronunciations else ()
    costs = list(word.prior_costs or [0.0] * len(word.pronunciations))
    for index, symbols in enumerate(word.pronunciations if predicted else ()):
        expected = [find_phone(symbol, word.language) for symbol in symbols]
        costs[index] += _compute_edit_distance(expected, predicted)
    return word.pronunciations[costs.index(min(costs))]


def _compute_edit_distance(expected: Sequence[Phone], predicted: Sequence[Phone]) -> float:
    """Return the Levenshtein distance, in which substituting a similar phone costs less.

    An expected diphthong can also match two predicted vowels.
    """
    row = [_INSERTION_COST * count for count in range(len(predicted) + 1)]
    for target in expected:
        previous_row, row = row, [row[0] + _INSERTION_COST]
        for index, phone in enumerate(predicted):
            substitution = previous_row[index] + _compute_substitution_cost(target, phone)
            cost = min(substitution, min(previous_row[index + 1], row[-1]) + _INSERTION_COST)
            if target.glide and index and phone.is_vowel and predicted[index - 1].is_vowel:
                pair_cost = _compute_vowel_cost(target, predicted[index - 1], phone)
                cost = min(cost, previous_row[index - 1] + pair_cost + _SPLIT_DIPHTHONG_COST)
            row.append(cost)
    return row[-1]


def _compute_substitution_cost(target: Phone, phone: Phone) -> float:
    """Return a cost from 0 for equal phones to 1 for unrelated ones."""
    if target.is_vowel and phone.is_vowel:
        return _compute_vowel_cost(target, phone, phone)
    return sum(
        cost
        for name, cost in _CONSONANT_FEATURE_COSTS.items()
        if getattr(target, name) != getattr(phone, name)
    )


@cache
def _compute_vowel_cost(target: Phone, first: Phone, last: Phone) -> float:
    """Compare the start, end and movement of `target` with those from `first` to `last`."""
    start_error = _get_vowel_poses(target)[0] - _get_vowel_poses(first)[0]
    end_error = _get_vowel_poses(target)[1] - _get_vowel_poses(last)[1]
    distance_mm = np.linalg.norm([start_error, end_error, end_error - start_error], axis=1).mean()
    return min(float(distance_mm) / _UNRELATED_VOWEL_DISTANCE_MM, 1.0)


def _get_vowel_poses(vowel: Phone) -> np.ndarray:
    """Return the first and last pose of `vowel` in mm, shape (2, column_count)."""
    tables = [language.poses for language in list_languages_by_priority(vowel.language)]
    names = vowel.pose, vowel.glide or vowel.pose
    return np.array([next(table[name] for table in tables if name in table) for name in names])


def _match_phones(
    words: Sequence[ExpectedWord], choices: Sequence[tuple[str, ...]], track: Track
) -> Iterator[list[tuple[int, Label]]]:
    """Yield for each symbol of `choices` its track phones, as (index, the part that it takes)."""
    pairs = zip(words, choices, strict=True)
    expected = [(symbol, word.language) for word, choice in pairs for symbol in choice]
    if not expected:
        return
    features = _encode_phones([*expected, *((p.text, track.language) for p in track.phones)])
    query, reference = features[: len(expected)], features[len(expected) :]
    path = run_task(find_warping_path(query, reference, _STEP_PENALTY))
    distances = np.abs(query[path[:, 0]] - reference[path[:, 1]]).sum(axis=1).tolist()
    matches: list[list[tuple[int, Label]]] = [[] for _ in expected]
    for index, steps in groupby(path.tolist(), lambda step: step[1]):
        rows, phone = [row for row, _ in steps], track.phones[index]
        edges = np.linspace(phone.start, phone.end, len(rows) + 1).tolist()
        for row, (start, end) in zip(rows, pairwise(edges), strict=True):
            matches[row].append((index, Label(phone.text, start, end)))
    start = 0
    for match in matches:
        yield _select_contiguous_run(match, distances[start : (start := start + len(match))])


def _select_contiguous_run(
    match: Sequence[tuple[int, Label]], distances: Sequence[float]
) -> list[tuple[int, Label]]:
    """Keep the run around the least distance, so that noise beyond a pause is not highlighted."""
    gaps = (after.start - before.end for (_, before), (_, after) in pairwise(match))
    run_indices = list(accumulate((gap > _MAX_GAP_SECONDS for gap in gaps), initial=0))
    best_run = run_indices[distances.index(min(distances))]
    return [item for item, run in zip(match, run_indices, strict=True) if run == best_run]


def _encode_phones(phones: Sequence[tuple[str, str | None]]) -> np.ndarray:
    """Encode (symbol, language) pairs as weighted one-hot rows, (phone_count, feature_count).

    An empty symbol is a row of zeros, which is equally far from every phone.
    """
    rows = {phone: row for row, phone in enumerate(dict.fromkeys(p for p in phones if p[0]), 1)}
    columns = []
    for name, weight in _FEATURE_WEIGHTS.items():
        values = np.array([getattr(find_phone(*phone), name) for phone in rows])
        columns.append(weight * (values[:, None] == np.unique(values)))
    table = np.pad(np.hstack(columns).astype(np.float32), [(1, 0), (0, 0)])
    return table[[rows.get(phone, 0) for phone in phones]]
