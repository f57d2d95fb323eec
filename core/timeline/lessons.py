"""A lesson's timeline: one or two clips, trimmed, aligned, slowed and repeated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..audio.buffer import Audio
from ..audio.mixing import AudioClip
from ..audio.wsola import retime_audio
from ..base.choices import AudibleClip, Notation
from ..base.errors import InputError, warn_user
from ..base.options import AnalysisOptions, ClipOptions, LessonOptions
from ..base.tasks import Task
from ..base.timing import FRAME_RATE, SPEECH_RATE, seconds_to_frames
from ..base.track import Track
from .clips import Clip, estimate_clip_track, load_clip, resolve_language
from .comparison import align_tracks
from .time_map import TimeMap

_DEFAULT_REPEAT_SPEED = 0.5
_AUDIBLE_CLIP_INDICES = {AudibleClip.FIRST: [0], AudibleClip.SECOND: [1], AudibleClip.BOTH: [0, 1]}


@dataclass(frozen=True, eq=False)
class RetimedClip:
    """A clip on a lesson's timeline."""

    source: Clip
    """The whole clip at its own speed."""
    time_map: TimeMap
    audible_passes: tuple[bool, ...] = (True,)
    """For each pass, whether this clip's audio plays."""

    @property
    def track(self) -> Track:
        """The source's track in lesson time."""
        return self.time_map.retime_track(self.source.track)


@dataclass(frozen=True, eq=False)
class Lesson:
    """One or two retimed clips, and `audio` in lesson time that holds only what plays."""

    clips: Sequence[RetimedClip]
    audio: Audio | None

    @property
    def clip(self) -> Clip:
        """The first clip in lesson time, with the lesson's audio."""
        return replace(self.clips[0].source, track=self.clips[0].track, audio=self.audio)

    @property
    def audio_clips(self) -> tuple[AudioClip, ...]:
        """The video mixer's input. A recording that plays unchanged streams from its file."""
        if self.audio is None:
            return ()
        return (AudioClip(self.clips[0].source.name, self.audio, 0, (0, self.audio.duration)),)


def build_lesson(clip: Clip, options: ClipOptions, second: Clip | None = None) -> Task[Lesson]:
    """Apply the lesson `options` to `clip`. `second` is its comparison, if already loaded."""
    sources = [(yield from correct_clip(clip, options))]
    if second := second or (yield from _load_second_clip(clip, options)):
        sources.append(second)
    if options.shows_phones:
        for index, source in enumerate(sources):
            sources[index] = yield from ensure_phones(source, options, is_second=index > 0)
    _warn_of_unapplied_options(sources, options)
    retimed_clips = yield from retime_clips(sources, options)
    return Lesson(retimed_clips, (yield from render_lesson_audio(retimed_clips)))


def correct_clip(clip: Clip, options: ClipOptions) -> Task[Clip]:
    """Return `clip` with the phone corrections of `options.correct` applied."""
    if not options.correct:
        return clip
    from ..phonetics.corrections import apply_corrections

    clip = yield from ensure_phones(clip, options)
    return replace(clip, track=apply_corrections(clip.track, options.correct))


def ensure_phones(clip: Clip, options: AnalysisOptions, is_second: bool = False) -> Task[Clip]:
    """Return `clip` with phones, which the default method predicts if its track has none."""
    if clip.track.phones or clip.audio is None:
        return clip
    language = resolve_language(options, _get_caption(options, is_second))
    predicted = yield from estimate_clip_track(clip.audio, AnalysisOptions(language=language))
    track = replace(clip.track, phones=predicted.phones, language=predicted.language)
    return replace(clip, track=track)


def retime_clips(sources: Sequence[Clip], options: LessonOptions) -> Task[list[RetimedClip]]:
    """Trim, align, slow and repeat one or two `sources` on a shared timeline."""
    first = sources[0]
    first_frames = yield from _select_frames(first, options)
    # positions[audible_index][clip_index] are one clip's frames while the audible clip plays.
    positions, audible_indices = [[first_frames] * len(sources)], [0]
    if len(sources) > 1 and (first.audio is None or sources[1].audio is not first.audio):
        # `trim_start` and `trim_end` apply to the first clip only.
        second_frames = yield from _select_frames(sources[1], LessonOptions(trim=options.trim))
        frames, speech_ranges = [first_frames, second_frames], []
        for source, source_frames in zip(sources, frames, strict=True):
            speech_ranges.append((yield from _find_speech_range(source, source_frames)))
        tracks = [source.track for source in sources]
        positions = yield from align_tracks(tracks, frames, speech_ranges)
        requested = _AUDIBLE_CLIP_INDICES[AudibleClip(options.hear)]
        audible_indices = [index for index in requested if sources[index].audio] or requested[:1]

    slow_speed = options.speed if options.speed < 1 else _DEFAULT_REPEAT_SPEED
    speeds = [1, slow_speed, 1] if options.repeat else [options.speed]
    passes = [(audible, speed) for speed in speeds for audible in audible_indices]
    return [
        RetimedClip(
            source,
            TimeMap.from_passes(
                [_apply_speed(positions[audible][index], speed) for audible, speed in passes]
            ),
            tuple(audible == index for audible, _ in passes),
        )
        for index, source in enumerate(sources)
    ]


def render_lesson_audio(clips: Sequence[RetimedClip]) -> Task[Audio | None]:
    """Return the audio in lesson time, taking each pass from its audible clip.

    A recording that plays whole and unchanged is returned itself, without being decoded.
    """
    audible_clips = [
        (clip, clip.source.audio)
        for clip in clips
        if clip.source.audio and any(clip.audible_passes)
    ]
    if not audible_clips:
        return None
    clip, audio = audible_clips[0]
    if clip.time_map.is_identity(len(clip.source.track)):
        return audio.cut_frames(0, len(clip.source.track))
    rate = max(audio.rate for _, audio in audible_clips)
    # A pass's length is rounded, so the last pass may overrun by one sample.
    samples = np.zeros(len(clip.time_map) * rate // FRAME_RATE + 1, np.float32)
    for clip, audio in audible_clips:
        passes = zip(clip.audible_passes, clip.time_map.iterate_passes(), strict=True)
        for is_audible, (first_frame, positions) in passes:
            if is_audible:
                pass_samples = yield from retime_audio(audio, positions, rate)
                samples[first_frame * rate // FRAME_RATE :][: len(pass_samples)] = pass_samples
    return Audio(samples[:-1], rate)


def _warn_of_unapplied_options(sources: Sequence[Clip], options: LessonOptions) -> None:
    """Warn of each option that needs the audio or the phones of a source that has none."""
    needs_phones = {
        "trim": options.trim,
        "sounds": options.sounds in (Notation.IPA, Notation.PINYIN)
        and not (options.caption or options.compare_caption),
    }
    audible_indices = _AUDIBLE_CLIP_INDICES[AudibleClip(options.hear)]
    for index, source in enumerate(sources):
        names = [
            name for name, is_set in needs_phones.items() if is_set and not source.track.phones
        ]
        if len(sources) > 1 and audible_indices == [index]:
            names.append("hear")
        for name in names if source.audio is None else ():
            warn_user(
                "`{option}` was not applied, because {name} has no recording. "
                "Put its WAV beside it.",
                option=name,
                name=source.name,
            )


def _get_caption(options: AnalysisOptions, is_second: bool) -> str | None:
    if not isinstance(options, LessonOptions):
        return None
    return (is_second and options.compare_caption) or options.caption


def _load_second_clip(first: Clip, options: ClipOptions) -> Task[Clip | None]:
    if not options.has_comparison:
        return None
    text = options.compare_text
    analysis = replace(AnalysisOptions.from_options(options), text=text, text_file=None)
    if options.compare or (text and first.audio is None):
        caption = _get_caption(options, is_second=True)
        clip_options = replace(ClipOptions.from_options(analysis), caption=caption)
        return (yield from load_clip(options.compare, clip_options))
    if first.audio is None:
        raise InputError(
            "{name} has no sound to estimate from. Put its WAV beside it.", name=first.name
        )
    language = resolve_language(analysis, _get_caption(options, is_second=True))
    track = yield from estimate_clip_track(first.audio, replace(analysis, language=language))
    return replace(first, track=track)


def _apply_speed(positions: np.ndarray, speed: float) -> np.ndarray:
    """Resample `positions`, shape (frame_count,), to (frame_count / speed,)."""
    indices = np.arange(round(len(positions) / speed)) * speed
    edges = np.append(positions, positions[-1] + 1)
    return np.interp(indices, np.arange(len(edges)), edges)


def _select_frames(clip: Clip, options: LessonOptions) -> Task[np.ndarray]:
    """Return the indices of the frames of `clip` that lie wholly inside the trim."""
    first = math.ceil(round(seconds_to_frames(options.trim_start), 6))
    stop = int(round(seconds_to_frames(options.trim_end), 6)) if options.trim_end else math.inf
    frames = np.arange(first, min(stop, len(clip.track)), dtype=float)
    if not len(frames):
        raise InputError(
            "Trimming leaves nothing of {name}, which lasts {duration:.2f} s. Give a `trim_start` "
            "(now {start:g}) before its end and before `trim_end` (now {end:g}).",
            name=clip.name,
            duration=clip.track.duration,
            start=options.trim_start,
            end=options.trim_end,
        )
    if not options.trim:
        return frames
    from ..audio.segmentation import MARGIN_FRAMES

    first, last = yield from _find_speech_range(clip, frames)
    return frames[(frames >= first - MARGIN_FRAMES) & (frames <= last + MARGIN_FRAMES)]


def _find_speech_range(clip: Clip, frames: np.ndarray) -> Task[tuple[int, int]]:
    """Return the first and last of `frames` that hold speech, or their ends if none does."""
    if clip.audio:
        from ..audio.segmentation import find_speech_runs

        runs = yield from find_speech_runs(clip.audio.resampled(SPEECH_RATE))
    else:
        runs = seconds_to_frames(np.array([(p.start, p.end) for p in clip.track.phones]))
    inside = [run for run in runs.tolist() if run[1] > frames[0] + 1 and run[0] < frames[-1]]
    first, stop = (inside[0][0], inside[-1][1]) if inside else (frames[0], frames[-1] + 1)
    return round(max(first, frames[0])), round(min(stop - 1, frames[-1]))
