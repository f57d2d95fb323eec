"""Stills: the frame that a single one shows, and the key poses of a handout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..animation.keyframes import Keyframes, interpolate_gaps
from ..base.box import Box
from ..base.choices import Notation
from ..base.errors import InputError
from ..base.options import ClipOptions
from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label
from ..ema.unmeasured import add_inferred_jaw
from ..phonetics.corrections import describe_phone
from ..timeline.key_poses import find_key_pose_frame, select_handout_phones
from ..timeline.lessons import RetimedClip
from ..timeline.time_map import TimeMap
from .captions import Typesetter
from .columns import Column, build_columns
from .overlays import OverlayInstance
from .text import layout_text, measure_text

_MAX_FONT_SIZE, _WORD_SCALE = 0.085, 0.62
_MAX_WORD_LENGTH = 20


@dataclass(frozen=True, eq=False)
class KeyPoses:
    """An animation with one key pose per second. A lesson's own frames can miss a short phone."""

    symbols: Sequence[str]
    frames: Sequence[int]
    """The frame of each pose, counted from the start frame."""
    keyframes: Sequence[Mapping[str, Keyframes]]
    """For each head."""
    columns: Sequence[Column]
    options: ClipOptions
    """The lesson's options, without the signals."""


def build_key_poses(clips: Sequence[RetimedClip], options: ClipOptions, fps: float) -> KeyPoses:
    """Return the key pose of each phone of the first clip, with the other clip at that moment."""
    tracks = [add_inferred_jaw(_keep_first_pass(clip).track) for clip in clips]
    if not (phones := select_handout_phones(tracks[0].phones)):
        raise InputError(
            "Key poses need phones, and {name} has none. Use the default method, a caption or "
            "Find the Sounds.",
            name=clips[0].source.name,
        )
    track_frames = [find_key_pose_frame(tracks[0], phone) for phone in phones]
    frames = np.ceil(seconds_to_frames(np.arange(len(phones)), fps)).astype(int)
    keyframes = [
        {
            name: Keyframes(frames, values[track_frames])
            for name, values in interpolate_gaps(track.channels).items()
        }
        for track in tracks
    ]
    options = replace(options, waveform=False, pitch=False)
    columns = [_label_poses(c, track_frames, options.sounds) for c in build_columns(clips, options)]
    return KeyPoses([phone.text for phone in phones], frames.tolist(), keyframes, columns, options)


def get_frame_at(seconds: float, fps: float, frames: range) -> int:
    """Return the one of `frames` that shows `seconds`. Raise `InputError` past the end."""
    duration = frames_to_seconds(len(frames), fps)
    if seconds > duration + 0.005:
        raise InputError(
            "`time` must be between 0 and the clip's {duration:.2f} s, got {seconds:g}.",
            duration=duration,
            seconds=seconds,
        )
    return frames[min(round(seconds_to_frames(seconds, fps)), len(frames) - 1)]


@dataclass(frozen=True)
class _PoseLabels:
    """A caption block that shows each pair of a phone and its word for one second."""

    labels: Sequence[tuple[str, str]]
    height = 1.15
    width = 4.0

    def fit_font_size(self, width: float) -> float:
        max_width = max(sum(_measure_label(*label)) for label in self.labels)
        return min(_MAX_FONT_SIZE, width / max(max_width, 1))

    def layout_overlays(self, box: Box, time_map: TimeMap) -> Iterator[OverlayInstance]:
        size = self.fit_font_size(box.width)
        for start, (phone, word) in enumerate(self.labels):
            phone_width, word_width = _measure_label(phone, word)
            x, y = box.center[0] - size * (phone_width + word_width) / 2, box.top - 0.85 * size
            yield from layout_text(phone, "text", x, y, size, start, start + 1)
            x += size * phone_width
            yield from layout_text(word, "text", x, y, size * _WORD_SCALE, start, start + 1)


def _measure_label(phone: str, word: str) -> tuple[float, float]:
    return measure_text(phone) + 0.6 * bool(phone and word), measure_text(word) * _WORD_SCALE


def _label_poses(column: Column, track_frames: Sequence[int], notation: str | None) -> Column:
    clip, track = column.clip, column.clip.source.track
    words = [
        Label(word.text, word.segments[0].start, word.segments[-1].end)
        for word in (column.caption.words if isinstance(column.caption, Typesetter) else ())
        if word.segments
    ]
    labels = []
    for seconds in frames_to_seconds(clip.time_map.positions[track_frames] + 0.5):
        phone = _find_nearest_text(track.phones, seconds) if notation != Notation.NONE else ""
        phone = phone and describe_phone(
            phone, None if notation == Notation.IPA else track.language
        )
        word = _find_nearest_text(words, seconds).strip(",.;:，。、；：")[:_MAX_WORD_LENGTH]
        labels.append((phone, word))
    # No loudspeaker is drawn for a clip whose passes are all audible.
    clip = replace(clip, audible_passes=(True,) * len(clip.audible_passes))
    return replace(column, clip=clip, caption=_PoseLabels(labels))


def _keep_first_pass(clip: RetimedClip) -> RetimedClip:
    _, positions = next(clip.time_map.iterate_passes())
    return replace(clip, time_map=TimeMap(positions))


def _find_nearest_text(labels: Sequence[Label], seconds: float) -> str:
    nearest = min(labels, key=lambda it: max(it.start - seconds, seconds - it.end), default=None)
    return nearest.text if nearest else ""
