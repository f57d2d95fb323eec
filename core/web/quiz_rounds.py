"""The rounds of the identification test: which clips are shown together."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import InputError
from ..base.files import PathLike, translate_read_errors
from ..formats.sources import EMA_SUFFIXES, RECORDING_SUFFIXES

PAPER_GROUPS = (("ai", "ia", "ao", "ua"), ("ei", "ie", "ou", "uo"))
"""The compound vowels that Li et al. 2013 test in section 6.2."""
SYNTHESIS_SPEAKER = "rules"

_SYLLABLE_SPELLINGS = {"ia": "ya", "ua": "wa", "ie": "ye", "uo": "wo"}
_MAX_LABEL_COUNT = 12


@dataclass(frozen=True)
class QuizRound:
    """One speaker's clips of one group, in which each label may be used once."""

    group: int
    speaker: str
    """The name of the speaker's directory. Outputs use `assign_speaker_aliases` instead."""
    sources: Mapping[str, Path | None]
    """Label -> recording, or None where the label is synthesised by rule."""


def plan_rounds(sources: Iterable[PathLike], typed_groups: Iterable[str]) -> list[QuizRound]:
    """Return a round for each group and speaker.

    Each directory in `sources` is a speaker, and a file's stem is its label. Without `sources`, the
    labels are synthesised by rule. Without `typed_groups`, use those of `PAPER_GROUPS` that are
    recorded, or else one group of all the recordings.
    """
    recordings = _collect_recordings([Path(source) for source in sources])
    groups = _parse_groups(typed_groups) or _get_default_groups(recordings)
    for labels in groups:
        if not 2 <= len({label.casefold() for label in labels}) == len(labels) <= _MAX_LABEL_COUNT:
            raise InputError(
                "A group needs 2 to {limit} different labels, got {count}: {labels}. "
                "Choose other groups.",
                limit=_MAX_LABEL_COUNT,
                count=len(labels),
                labels=", ".join(labels[:_MAX_LABEL_COUNT]),
            )
    if not recordings:
        return [
            QuizRound(group_number, SYNTHESIS_SPEAKER, dict.fromkeys(labels))
            for group_number, labels in enumerate(groups, 1)
        ]
    names = [directory.name for directory in recordings]
    return [
        QuizRound(
            group_number,
            directory.name if names.count(directory.name) == 1 else f"{directory.name} {number}",
            {label: _require_recording(label, paths, directory) for label in labels},
        )
        for group_number, labels in enumerate(groups, 1)
        for number, (directory, paths) in enumerate(recordings.items(), 1)
    ]


def assign_speaker_aliases(rounds: Iterable[QuizRound]) -> dict[str, str]:
    """Return speaker -> S1, S2, ... in order, because a directory's name can identify a person."""
    speakers = dict.fromkeys(quiz_round.speaker for quiz_round in rounds)
    return {
        speaker: speaker if speaker == SYNTHESIS_SPEAKER else f"S{number}"
        for number, speaker in enumerate(speakers, 1)
    }


def get_synthesis_text(label: str) -> tuple[str, str | None]:
    """Return the text and language from which `label` is synthesised."""
    if any(label in labels for labels in PAPER_GROUPS):
        return f"{_SYLLABLE_SPELLINGS.get(label, label)}1", "zh"
    return label, None


def _parse_groups(texts: Iterable[str]) -> list[list[str]]:
    """Split `texts` into groups at semicolons, and the groups into labels at commas."""
    groups = (re.split("[,，、]", group) for text in texts for group in re.split("[;；]", text))
    labels = ([label.strip() for label in group if label.strip()] for group in groups)
    return list(filter(None, labels))


def _collect_recordings(sources: Sequence[Path]) -> dict[Path, list[Path]]:
    """Return speaker directory -> recordings."""
    recordings: dict[Path, list[Path]] = {}
    for source in sources:
        with translate_read_errors(source):
            source.stat()
            paths = _list_recordings(source) if source.is_dir() else [source]
        recordings.setdefault(paths[0].absolute().parent, []).extend(paths)
    return recordings


def _list_recordings(directory: Path) -> list[Path]:
    """Return the audio and video files in `directory`, or else its EMA files."""
    visible_paths = sorted(path for path in directory.iterdir() if not path.name.startswith("."))
    for suffixes in (RECORDING_SUFFIXES, EMA_SUFFIXES):
        if paths := [path for path in visible_paths if path.suffix.lower() in suffixes]:
            return paths
    raise InputError("{path} contains no recordings. Choose another directory.", path=directory)


def _get_default_groups(recordings: Mapping[Path, Sequence[Path]]) -> Sequence[Sequence[str]]:
    complete_groups = [
        labels
        for labels in PAPER_GROUPS
        if all(_find_recording(label, paths) for paths in recordings.values() for label in labels)
    ]
    return complete_groups or [list(dict.fromkeys(p.stem for p in next(iter(recordings.values()))))]


def _find_recording(label: str, paths: Sequence[Path]) -> Path | None:
    """Return the file named `label`. `ia` also matches `ya`, and a tone digit may follow."""
    # macOS can return decomposed file names.
    label = unicodedata.normalize("NFC", label)
    spellings = "|".join(map(re.escape, (label, _SYLLABLE_SPELLINGS.get(label, label))))
    for pattern in (re.escape(label), f"(?i)({spellings})[1-5]?"):
        for path in paths:
            if re.fullmatch(pattern, unicodedata.normalize("NFC", path.stem)):
                return path
    return None


def _require_recording(label: str, paths: Sequence[Path], directory: Path) -> Path:
    if (path := _find_recording(label, paths)) is None:
        raise InputError(
            "{directory} has no recording named {label}. Add one, or change the group.",
            directory=directory,
            label=label,
        )
    return path
