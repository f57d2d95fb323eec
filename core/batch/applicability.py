"""The table of which options apply to which kinds of source and output.

An explicit option that applies to none of a command's jobs is refused. Other options, such as the
panel's standing settings, are never refused.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..base.choices import MethodName, View
from ..base.errors import InputError
from ..base.files import PathLike
from ..base.messages import Message
from ..base.options import AnalysisOptions, ClipOptions, Options
from ..base.output_formats import OUTPUT_FORMATS, OutputKind
from ..base.track import Track
from ..formats.sources import find_sibling_audio
from ..timeline.sources import SourceKind, classify_source

COMPARISON_DEPENDENT_NAMES = ("overlay", "label", "compare_label", "compare_caption")
"""The options that have no effect without a second clip."""
TWO_D_ONLY_NAMES = ("overlay", "part_names")
"""The options that have no effect in the 3D view."""
_FRAME_BASED_TRACK_FORMATS = ("rhubarb-dat", "rhubarb-toonz")
_TRACK_OPTION_NAMES = AnalysisOptions.get_names() | {"correct", "fps"}
_TIMELINE_OUTPUTS = (OutputKind.VIDEO, OutputKind.STILL, OutputKind.SCENE)


@dataclass(frozen=True)
class OptionContext:
    """A source, an output format and options. A `format` that `render` lacks means a track."""

    source: PathLike | Track | None
    format: str | None
    options: ClipOptions

    @cached_property
    def source_kind(self) -> SourceKind:
        """The kind of the first source."""
        return classify_source(self.source, self.options.corpus)

    @cached_property
    def source_kinds(self) -> set[SourceKind]:
        """The kinds of the first source and of any that it is compared with."""
        compare, corpus = self.options.compare, self.options.corpus
        return {self.source_kind, *([classify_source(compare, corpus)] if compare else [])}

    @property
    def output_kind(self) -> OutputKind | None:
        """The kind of the output, or None for a track."""
        return OUTPUT_FORMATS[self.format].kind if self.format in OUTPUT_FORMATS else None

    @property
    def is_scene(self) -> bool:
        """Whether the source is a .blend file, which may hold a comparison already."""
        return self.source_kind is SourceKind.SCENE


@dataclass(frozen=True)
class ApplicabilityRule:
    """The condition under which the options `names` apply, and its wording for users."""

    names: Iterable[str]
    applies: Callable[[OptionContext], object]
    requirement: Message


def _runs_estimator(context: OptionContext) -> bool:
    options = context.options
    is_recording = context.source_kind is SourceKind.RECORDING
    has_words = options.text is not None or options.text_file
    is_second_estimated = options.estimate or (
        options.compare and classify_source(options.compare, options.corpus) is SourceKind.RECORDING
    )
    return bool(
        (is_recording and not has_words) or (is_second_estimated and not options.compare_text)
    )


def _uses_method(context: OptionContext) -> bool:
    # The default method also aligns words.
    is_default = context.options.method is MethodName.NET
    return _runs_estimator(context) or (is_default and SourceKind.RECORDING in context.source_kinds)


def _uses_language(context: OptionContext) -> bool:
    options = context.options
    return bool(
        context.source_kind in (SourceKind.TEXT, SourceKind.RECORDING, SourceKind.TEXTGRID)
        or options.shows_phones
        or options.correct
        or options.has_comparison
        or context.output_kind is OutputKind.KEY_POSES
    )


def _synthesizes_second(context: OptionContext) -> bool:
    """Return True if `compare_text` may be synthesized because the source has no audio."""
    return bool(context.options.compare_text) and context.source_kind is not SourceKind.RECORDING


def _has_audio(context: OptionContext) -> bool:
    if context.source_kinds - {SourceKind.TEXT, SourceKind.TRACK, SourceKind.TEXTGRID}:
        return True
    sources = (context.source, context.options.compare)
    return any(find_sibling_audio(Path(s)) for s in sources if not isinstance(s, Track) and s)


def _uses_timing(context: OptionContext) -> bool:
    options = context.options
    if context.output_kind is OutputKind.STILL:
        return options.time is not None or options.waveform or options.pitch
    return context.output_kind in _TIMELINE_OUTPUTS


def _shows_highlight(context: OptionContext) -> bool:
    view, names = context.options.view, context.options.highlight
    if view not in (View.FRONT, View.SIDE) or not names or context.output_kind is OutputKind.SCENE:
        return True
    from ..anatomy.parts import PARTS
    from ..scene.styles import parse_part_names

    with suppress(InputError):  # The job reports an unknown name.
        return any(PARTS[name].view == view for name in parse_part_names(names) if name in PARTS)
    return True


APPLICABILITY_RULES = (
    ApplicabilityRule(
        ClipOptions.get_names() - _TRACK_OPTION_NAMES,
        lambda context: context.output_kind,
        Message("a video, a still or a scene, not to a track"),
    ),
    ApplicabilityRule(
        ["method"], _uses_method, Message("a recording that is analyzed without `text`")
    ),
    ApplicabilityRule(
        ["model"], _runs_estimator, Message("a recording that is analyzed without `text`")
    ),
    ApplicabilityRule(
        ["language"],
        _uses_language,
        Message("a recording, words, a TextGrid, a caption or a correction"),
    ),
    ApplicabilityRule(
        ["pace"],
        lambda context: context.source_kind is SourceKind.TEXT or _synthesizes_second(context),
        Message("words without a recording; `speed` slows a recording"),
    ),
    ApplicabilityRule(
        ["corpus"],
        lambda context: SourceKind.EMA in context.source_kinds,
        Message("an EMA recording"),
    ),
    ApplicabilityRule(
        ["tier", "speaker", "phone_set"],
        lambda context: SourceKind.TEXTGRID in context.source_kinds,
        Message("a TextGrid"),
    ),
    ApplicabilityRule(["scene"], lambda context: context.is_scene, Message("a .blend source")),
    ApplicabilityRule(
        ["start_frame"],
        lambda context: context.output_kind is OutputKind.SCENE and not context.is_scene,
        Message("a new .blend output"),
    ),
    ApplicabilityRule(
        ["thin", "paper_mean"],
        lambda context: context.output_kind in _TIMELINE_OUTPUTS and not context.is_scene,
        Message("new keyframes, not to a saved scene or to key poses"),
    ),
    ApplicabilityRule(
        ["fps"],
        lambda context: (
            context.output_kind in _TIMELINE_OUTPUTS or context.format in _FRAME_BASED_TRACK_FORMATS
        ),
        Message("a video, a still, a scene or a DAT file"),
    ),
    ApplicabilityRule(
        ["time"],
        lambda context: context.output_kind in (OutputKind.STILL, OutputKind.SCENE),
        Message("a PNG or SVG still, or a .blend output"),
    ),
    ApplicabilityRule(
        ["quality"],
        lambda context: context.output_kind and OUTPUT_FORMATS[str(context.format)].has_quality,
        Message("an MP4, WebM or MOV video"),
    ),
    ApplicabilityRule(
        ["engine"],
        lambda context: context.output_kind is not OutputKind.SCENE,
        Message("a video or a still, not to a .blend output"),
    ),
    ApplicabilityRule(
        ["head", "angle"],
        lambda context: context.options.view in (None, View.THREE_D),
        Message("the 3D view"),
    ),
    ApplicabilityRule(["highlight"], _shows_highlight, Message("a part that the view shows")),
    ApplicabilityRule(
        ["speed", "repeat"],
        _uses_timing,
        Message("a video, a scene, or a still with `time`"),
    ),
    ApplicabilityRule(
        ["waveform", "pitch"],
        lambda context: context.output_kind in _TIMELINE_OUTPUTS,
        Message("a video, a still or a scene, not to key poses"),
    ),
    ApplicabilityRule(["waveform"], _has_audio, Message("a source that has audio")),
    ApplicabilityRule(
        COMPARISON_DEPENDENT_NAMES,
        lambda context: context.options.has_comparison or context.is_scene,
        Message("a comparison: `compare`, `compare_text` or `estimate`"),
    ),
    ApplicabilityRule(
        TWO_D_ONLY_NAMES,
        lambda context: (
            context.options.view is not View.THREE_D
            and not (context.options.head or context.options.angle)
        ),
        Message("the 2D views"),
    ),
    ApplicabilityRule(
        ["hear"],
        lambda context: context.options.compare or context.is_scene or _synthesizes_second(context),
        Message("two recordings, the second given by `compare`"),
    ),
    ApplicabilityRule(
        ["estimate"],
        lambda context: not (context.options.compare or context.options.compare_text),
        Message("a source without `compare` or `compare_text`"),
    ),
)


def find_inapplicable_options(context: OptionContext) -> dict[str, Message]:
    """Return the requirement that each inapplicable explicit option fails, by option name."""
    options, requirements = context.options, {}
    # A switch that is off asks for nothing.
    names = {name for name in options.explicit_names if getattr(options, name) is not False}
    for rule in APPLICABILITY_RULES:
        if (rule_names := names.intersection(rule.names)) and not rule.applies(context):
            requirements |= dict.fromkeys(sorted(rule_names), rule.requirement)
            names -= rule_names
    return requirements


def check_options_apply(names: Iterable[str], contexts: Sequence[OptionContext]) -> None:
    """Raise `InputError` if one of the explicit options `names` applies in none of `contexts`."""
    unused_names, requirements = set(names), {}
    for context in contexts:
        if not unused_names:
            return
        requirements = find_inapplicable_options(context)
        unused_names &= requirements.keys()
    for name, requirement in requirements.items():
        if name in unused_names:
            raise InputError(
                "`{name}` ({flag}) applies only to {requirement}. Leave it out here.",
                name=name,
                flag=f"--{name.replace('_', '-')}",
                requirement=requirement,
            )


def check_analysis_options(sources: Iterable[PathLike | Track | None], options: Options) -> None:
    """Raise `InputError` if an explicit analysis option applies to none of `sources`."""
    clip_options = ClipOptions.from_options(AnalysisOptions.from_options(options))
    contexts = [OptionContext(source, None, clip_options) for source in sources]
    check_options_apply(clip_options.explicit_names, contexts)
