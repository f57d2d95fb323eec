"""Every choice that a user makes about a clip, declared once.

The command's flags, the panel's properties and the Python keywords all come from these fields.
The module imports no NumPy, because `--help` and enabling the add-on both load it.
"""

import math
import os
import reprlib
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, Self

from .choices import (
    AudibleClip,
    CameraAngle,
    Engine,
    HeadCutaway,
    MethodName,
    Notation,
    PhoneSet,
    Quality,
    View,
)
from .errors import InputError
from .files import PathLike
from .messages import Message
from .names import find_nearest_name

METHODS = {
    MethodName.NET: "Best: phones and movement from one network",
    MethodName.GMM: "Gaussian mixture (Li, Yang and Tao 2013)",
    MethodName.HMM: "Recognised phones through rules (Öhman and Salvi 1999)",
    MethodName.ANN: "Recurrent net (Öhman and Salvi 1999)",
}
LANGUAGES = {"en": "English", "zh": "Mandarin"}
VIEWS = {
    View.BOTH: "Side and front",
    View.SIDE: "Side, facing left",
    View.SIDE_RIGHT: "Side, facing right",
    View.FRONT: "Front",
    View.THREE_D: "3D",
}
HEADS = {
    HeadCutaway.CUT: "Cut Away",
    HeadCutaway.SEE_THROUGH: "See-through",
    HeadCutaway.WHOLE: "Whole",
}
ANGLES = {
    CameraAngle.THREE_QUARTER: "Three-quarter",
    CameraAngle.SIDE: "Side",
    CameraAngle.FRONT: "Front",
    CameraAngle.ABOVE: "Above",
}
MAX_LINE_WIDTH_MM = 1.5
"""An outline is a bevel, and a wider one would intersect the next part's layer."""
ENGINES = {
    Engine.RASTERIZER: "Fast painter",
    Engine.WORKBENCH: "Workbench",
    Engine.EEVEE: "EEVEE",
    Engine.CYCLES: "Cycles",
}
PHONE_SETS = {
    PhoneSet.IPA: "IPA",
    PhoneSet.ARPABET: "ARPAbet",
    PhoneSet.TIMIT: "TIMIT",
    PhoneSet.SAMPA: "SAMPA",
    PhoneSet.X_SAMPA: "X-SAMPA",
    PhoneSet.PINYIN: "Pinyin",
}


@dataclass(frozen=True)
class OptionSpec:
    """The declaration of one option. A default of None leaves the choice to Articulens."""

    name: str
    default: Any
    kind: type
    """bool, int, float, str, or `Path` for a file."""
    label: str
    help: str
    choices: Mapping[Any, str] | None = None
    """Each allowed value, with its label."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    or_file: bool = False
    """Whether the string may be a file's path instead of a preset's name."""
    unset: str = "Automatic"
    """The label of None in a menu."""

    def is_file(self, value: Any) -> bool:
        """Return True if `value` of this option is the path of a file."""
        return bool(value) and (self.kind is Path or (self.or_file and Path(value).suffix != ""))

    def validate_value(self, value: Any) -> Any:
        """Return `value`, with a choice as its enum member, or raise `InputError`."""
        if value is self.default:
            return value
        if self.choices:
            for choice in self.choices:
                if isinstance(value, str) and value == choice:
                    return choice
            raise InputError(
                "`{name}` must be one of {choices}, got {value!r}.",
                name=self.name,
                choices=", ".join(self.choices),
                value=value,
            )
        if not self._has_valid_type(value):
            raise InputError(
                "`{name}` must be {expected}, got {value}. {help}.",
                name=self.name,
                expected=_TYPE_DESCRIPTIONS[self.kind],
                value=reprlib.repr(value),
                help=Message(self.help),
            )
        low, high = self.limits
        if self.kind in (int, float) and not low <= value <= high:
            raise InputError(
                "`{name}` must be between {low} and {high}, got {value}.",
                name=self.name,
                low=low,
                high=high,
                value=value,
            )
        return self.kind(value) if self.kind in (bool, int, float) else value

    def _has_valid_type(self, value: Any) -> bool:
        if self.kind is Path or self.or_file:
            return isinstance(value, str | os.PathLike)
        if self.kind is str:
            return isinstance(value, str)
        if self.kind is bool:
            return isinstance(value, Hashable) and value in (False, True)
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return is_number and (self.kind is float or value % 1 == 0)


_TYPE_DESCRIPTIONS = {
    bool: Message("True or False"),
    int: Message("a whole number"),
    float: Message("a number"),
    str: Message("text"),
    Path: Message("a file path"),
}


def declare_option(default: Any, kind: type, label: str, help: str, **details: Any) -> Any:
    """Return the dataclass field of an option. `details` are the other fields of `OptionSpec`."""
    return field(default=default, metadata={"kind": kind, "label": label, "help": help, **details})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, which are validated on construction."""

    explicit_names: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The options that the user gave, also where the value equals the default."""

    @classmethod
    @cache
    def get_specs(cls) -> tuple[OptionSpec, ...]:
        """Return the declarations of this group's options."""
        return tuple(
            OptionSpec(entry.name, entry.default, **entry.metadata)
            for entry in fields(cls)
            if entry.metadata
        )

    @classmethod
    @cache
    def get_names(cls) -> frozenset[str]:
        """Return the names of this group's options."""
        return frozenset(spec.name for spec in cls.get_specs())

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Return the options that the user gave as `keywords`. None means not given."""
        return cls().override(keywords)

    @classmethod
    def from_options(cls, other: "Options") -> Self:
        """Return the options of this group that `other` has, with defaults for the rest."""
        names = cls.get_names() & other.get_names()
        values = {name: getattr(other, name) for name in names}
        return cls(**values, explicit_names=other.explicit_names & names)

    def override(self, keywords: Mapping[str, Any]) -> Self:
        """Return a copy in which each of `keywords` that is not None is set and explicit."""
        _check_names(keywords, self.get_names())
        values = {name: value for name, value in keywords.items() if value is not None}
        return replace(self, **values, explicit_names=self.explicit_names.union(values))

    def reset(self, names: Collection[str]) -> Self:
        """Return a copy in which the options `names` have their defaults and are not explicit."""
        defaults = {spec.name: spec.default for spec in self.get_specs() if spec.name in names}
        return replace(self, **defaults, explicit_names=self.explicit_names.difference(names))

    def to_dict(self) -> dict[str, Any]:
        """Return the value of every option by name."""
        return {spec.name: getattr(self, spec.name) for spec in self.get_specs()}

    def get_file_paths(self) -> dict[str, Path]:
        """Return the paths of the options that name a file, by option name."""
        values = ((spec, getattr(self, spec.name)) for spec in self.get_specs())
        return {spec.name: Path(value) for spec, value in values if spec.is_file(value)}

    def __post_init__(self) -> None:
        for spec in self.get_specs():
            object.__setattr__(self, spec.name, spec.validate_value(getattr(self, spec.name)))


def _check_names(names: Iterable[str], valid_names: Collection[str]) -> None:
    for name in names:
        if name in valid_names:
            continue
        if nearest := find_nearest_name(name, valid_names):
            raise InputError(
                "There is no option `{name}`. Did you mean `{nearest}`?", name=name, nearest=nearest
            )
        raise InputError(
            "There is no option `{name}`. The options are {choices}.",
            name=name,
            choices=", ".join(sorted(valid_names)),
        )


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(Options):
    """How a source becomes a track."""

    method: MethodName | str | None = declare_option(
        None, str, "Method", "How movement is estimated", choices=METHODS
    )
    model: PathLike | None = declare_option(None, Path, "Model", "A model made by articulens train")
    language: str | None = declare_option(
        None, str, "Language", "The language that is spoken", choices=LANGUAGES
    )
    text: str | None = declare_option(
        None, str, "Words", "Show these words as they should be said, not as they were spoken"
    )
    text_file: PathLike | None = declare_option(
        None, Path, "Words File", "A text or subtitle file (.srt, .vtt) with the words"
    )
    corpus: str | None = declare_option(
        None, str, "EMA Corpus", "A preset or a TOML file that describes the coils", or_file=True
    )
    pace: float = declare_option(
        1.0, float, "Pace", "The speed of text alone, where 1 is ordinary speech", limits=(0.1, 2)
    )
    tier: str | None = declare_option(None, str, "Tier", "The name of a TextGrid's tier of phones")
    speaker: str | None = declare_option(
        None, str, "Speaker Name", "The speaker to show, in a TextGrid that has several"
    )
    phone_set: PhoneSet | str | None = declare_option(
        None, str, "Phone Set", "The notation of a TextGrid's phone labels", choices=PHONE_SETS
    )


@dataclass(frozen=True, kw_only=True)
class KeyOptions(Options):
    """How a track becomes keyframes."""

    start_frame: int | None = declare_option(
        None,
        int,
        "Start Frame",
        "The frame at which the speech starts; by default the scene's first",
        limits=(0, 1_000_000),
    )
    thin: float = declare_option(
        0.0,
        float,
        "Thin Keys",
        "Drop keys that matter less than this percentage of a channel's range; closures stay",
        limits=(0, 25),
    )
    paper_mean: bool = declare_option(
        False,
        bool,
        "Mean of 9 Samples",
        "Smooth as the first paper does at 50 frames/s, which can lose a closure",
    )


@dataclass(frozen=True, kw_only=True)
class PictureOptions(Options):
    """What the frames show. None keeps the scene's setting; a new scene is 1280x720 at 30 fps."""

    view: View | str | None = declare_option(
        None, str, "View", "What the camera shows", choices=VIEWS
    )
    head: HeadCutaway | str | None = declare_option(
        None, str, "Head", "How much of the head the 3D view shows", choices=HEADS
    )
    angle: CameraAngle | str | None = declare_option(
        None, str, "Angle", "Where the 3D view is seen from", choices=ANGLES
    )
    style: str | None = declare_option(
        None, str, "Style", "The name of a preset, or a style file", or_file=True
    )
    highlight: str | None = declare_option(
        None,
        str,
        "Highlight",
        "The parts being taught, with commas between them, such as 'tongue, lips'",
    )
    hide: str | None = declare_option(
        None, str, "Hide", "The parts to leave out, such as 'airflow, voicing'"
    )
    size: str | None = declare_option(
        None, str, "Size", "WIDTHxHEIGHT in pixels, or wide, square, upright, 1080p or 4k"
    )
    fps: float | None = declare_option(
        None, float, "Frame Rate", "Frames a second", limits=(1, 240)
    )
    time: float | None = declare_option(
        None, float, "Time", "The second that a still shows", limits=(0, 86400)
    )
    scene: str | None = declare_option(None, str, "Scene", "Which scene of a .blend to render")
    transparent: bool = declare_option(False, bool, "Transparent", "Leave the background out")
    quality: Quality | str | None = declare_option(
        None,
        str,
        "Quality",
        "The balance of sharpness and file size in a video; by default standard",
        choices={Quality.SMALL: "Small File", Quality.STANDARD: "Standard", Quality.HIGH: "High"},
    )
    engine: Engine | str | None = declare_option(
        None, str, "Renderer", "By default the fast painter, where it can draw", choices=ENGINES
    )


@dataclass(frozen=True, kw_only=True)
class LessonOptions(Options):
    """Captions, timing, corrections and comparisons."""

    caption: str | None = declare_option(
        None,
        str,
        "Caption",
        "Words to show under the picture; they affect only the choice of language",
    )
    sounds: Notation | str | None = declare_option(
        None,
        str,
        "Sounds",
        "How the sounds are spelt; by default a caption gets pinyin for Chinese and else IPA",
        choices={Notation.IPA: "IPA", Notation.PINYIN: "Pinyin", Notation.NONE: "Hidden"},
    )
    waveform: bool = declare_option(False, bool, "Waveform", "Show the waveform with a cursor")
    pitch: bool = declare_option(False, bool, "Pitch Contour", "Show how the voice rises and falls")
    part_names: str | None = declare_option(
        None,
        str,
        "Part Names",
        "Name the parts",
        choices={"en": "English", "zh": "Chinese"},
        unset="Hidden",
    )
    speed: float = declare_option(
        1.0, float, "Speed", "Slow motion with the pitch kept: 0.5 is half", limits=(0.25, 1)
    )
    repeat: bool = declare_option(
        False, bool, "Normal, Slow, Normal", "Play three times, the second at the speed or at half"
    )
    trim: bool = declare_option(False, bool, "Trim to Speech", "Leave out the silence at both ends")
    trim_start: float = declare_option(
        0.0, float, "From", "Start at this second of the recording", limits=(0, 86400)
    )
    trim_end: float = declare_option(
        0.0, float, "To", "Stop at this second of the recording; 0 is its end", limits=(0, 86400)
    )
    correct: str | None = declare_option(
        None,
        str,
        "Corrections",
        "Changes to the sounds that articulens phones numbers, such as '1=ʃ; 2:end=0.45'",
    )
    compare: PathLike | None = declare_option(
        None, Path, "Second Recording", "Show this beside the first, aligned in time"
    )
    compare_text: str | None = declare_option(
        None, str, "As It Should Be", "Show these words, said properly, beside what was spoken"
    )
    estimate: bool = declare_option(
        False, bool, "Estimate", "Show the estimate from an EMA recording's sound beside it"
    )
    compare_caption: str | None = declare_option(
        None, str, "Second Caption", "The second recording's words, where they differ"
    )
    label: str | None = declare_option(None, str, "First Label", "The first picture's heading")
    compare_label: str | None = declare_option(
        None, str, "Second Label", "The second picture's heading"
    )
    overlay: bool = declare_option(
        False, bool, "Overlay", "Draw the second as an outline over the first, not beside it"
    )
    hear: AudibleClip | str = declare_option(
        AudibleClip.BOTH,
        str,
        "Hear",
        "Which of two recordings is played",
        choices={
            AudibleClip.BOTH: "Both in turn",
            AudibleClip.FIRST: "First only",
            AudibleClip.SECOND: "Second only",
        },
    )

    @property
    def has_comparison(self) -> bool:
        """Whether a second clip is shown."""
        return bool(self.compare or self.compare_text or self.estimate)

    @property
    def shows_phones(self) -> bool:
        """Whether a caption shows the phones."""
        return bool(self.caption or self.compare_caption or self.sounds in ("ipa", "pinyin"))


@dataclass(frozen=True, kw_only=True)
class ClipOptions(LessonOptions, KeyOptions, PictureOptions, AnalysisOptions):
    """Everything that decides how a source becomes a picture."""

    def drop_recording_options(self) -> Self:
        """Return a copy without the words, times and corrections of one recording."""
        return self.reset(_PER_RECORDING_NAMES)


_PER_RECORDING_NAMES = (
    *("text", "text_file", "caption", "trim_start", "trim_end", "correct"),
    *("compare", "compare_text", "compare_caption"),
)


QUIZ_OPTION_NAMES = (
    *("method", "model", "language", "corpus", "pace"),
    *("view", "style", "size", "speed"),
)
"""The options of the identification test. Others, such as captions, would reveal the answer."""


@dataclass(frozen=True, kw_only=True)
class BatchOptions(Options):
    """How the jobs of a batch are planned and run."""

    align: bool = declare_option(
        False, bool, "Use the Words", "Show a spreadsheet's words as they should be said"
    )
    redo: bool = declare_option(
        False,
        bool,
        "Redo All",
        "Remake every output. A file that you made or edited is first copied to NAME.bak",
    )
    jobs: int | None = declare_option(
        None,
        int,
        "Processes",
        "For files, or for parts of a long MP4; by default as many as keep the cores busy",
        limits=(1, 1024),
    )
    cluster: str | None = declare_option(
        None,
        str,
        "Cluster",
        "The address of a Dask scheduler whose workers see the same directories",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cluster and "jobs" in self.explicit_names:
            raise InputError(
                "`{name}` ({flag}) applies only to {requirement}. Leave it out here.",
                name="jobs",
                flag="--jobs",
                requirement=Message("local processes, not to a cluster"),
            )


def split_options(keywords: Mapping[str, Any]) -> tuple[ClipOptions, BatchOptions]:
    """Return the clip options and the batch options that the user gave as `keywords`."""
    batch_names = BatchOptions.get_names()
    _check_names(keywords, ClipOptions.get_names() | batch_names)
    return (
        ClipOptions.from_keywords({n: v for n, v in keywords.items() if n not in batch_names}),
        BatchOptions.from_keywords({n: v for n, v in keywords.items() if n in batch_names}),
    )


@dataclass(frozen=True, kw_only=True)
class CharacterOptions(AnalysisOptions):
    """How a source becomes an Action on an animator's own character."""

    preset: str | None = declare_option(
        None,
        str,
        "Preset",
        "arkit, vrm, oculus, rhubarb or a file of links; by default the best",
        or_file=True,
    )
    start_frame: int | None = declare_option(
        None,
        int,
        "Start Frame",
        "Where the clip starts; by default where the scene does",
        limits=(0, 1_000_000),
    )
    nla: bool = declare_option(False, bool, "NLA Strip", "Put the Action in a strip of its own")
    tolerance: float = declare_option(
        5.0,
        float,
        "Tolerance",
        "Drop keys that matter less than this percentage of a link's range; closures stay",
        limits=(0, 25),
    )
