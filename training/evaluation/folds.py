"""Cross-validation splits of an EMA corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ...core.base.errors import InputError
from ..corpora.ema import EmaUtterance, list_speakers

_SINGLE_SPEAKER_FOLD_COUNT = 5


@dataclass(frozen=True)
class Fold:
    """One split into training and test utterances. `name` says what is held out."""

    name: str
    train: Sequence[EmaUtterance]
    test: Sequence[EmaUtterance]


def create_leave_one_out_folds(utterances: Sequence[EmaUtterance]) -> list[Fold]:
    """Hold out each speaker or, if there is only one, each fifth of the utterances."""
    speakers = list_speakers(utterances)
    if len(speakers) > 1:
        return [_hold_out_speakers(utterances, speaker.name) for speaker in speakers]
    if len(utterances) < 2:
        raise InputError("Holding out needs at least two recordings, got one. Add recordings.")
    fold_count = min(_SINGLE_SPEAKER_FOLD_COUNT, len(utterances))
    test_sets = [utterances[index::fold_count] for index in range(fold_count)]
    return [
        Fold(
            f"part {number}",
            [utterance for utterance in utterances if utterance not in test_set],
            test_set,
        )
        for number, test_set in enumerate(test_sets, 1)
    ]


def create_paper_folds(utterances: Sequence[EmaUtterance]) -> list[Fold]:
    """Hold out each pair of a man and a woman (section 6.1), if both sexes remain for training."""
    speakers = list_speakers(utterances)
    men, women = ([speaker.name for speaker in speakers if speaker.sex == sex] for sex in "MF")
    if min(len(men), len(women)) < 2:
        return create_leave_one_out_folds(utterances)
    return [_hold_out_speakers(utterances, *pair) for pair in product(men, women)]


def _hold_out_speakers(utterances: Sequence[EmaUtterance], *names: str) -> Fold:
    return Fold(
        " + ".join(names),
        [utterance for utterance in utterances if utterance.speaker.name not in names],
        [utterance for utterance in utterances if utterance.speaker.name in names],
    )
