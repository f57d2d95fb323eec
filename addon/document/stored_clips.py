"""Clips that come from a scene, and may hold only the part of a recording that was saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.audio.buffer import Audio
from ...core.base.errors import InputError
from ...core.base.options import ClipOptions
from ...core.base.tasks import Task
from ...core.base.timing import FRAME_RATE, SPEECH_RATE, frames_to_seconds, seconds_to_frames
from ...core.base.track import Label, Track
from ...core.phonetics.corrections import apply_corrections
from ...core.timeline.clips import Clip
from ...core.timeline.lessons import Lesson, build_lesson
from ...core.timeline.time_map import TimeMap

_TRIM_OPTIONS = ("trim", "trim_start", "trim_end")


@dataclass(frozen=True)
class Extent:
    """The part of a recording that is available. The default is all of it."""

    first_frame: int = 0
    """Earlier frames are padding, so that every time is still that of the recording."""
    first_phone_index: int = 0
    """The index in the whole recording of the first available phone."""
    is_end_missing: bool = False
    is_voice_missing: bool = False
    """If True, the audio is noise with the amplitude envelope of the voice, and must not play."""

    @property
    def is_cropped(self) -> bool:
        """True if frames are missing at either end."""
        return self.first_frame > 0 or self.is_end_missing


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredClip(Clip):
    """A clip that was loaded from a rig."""

    extent: Extent
    controller_uid: int
    """The session UID of that rig's controller."""


def get_played_frames(time_map: TimeMap) -> range:
    """Return the range of source frames that `time_map` plays."""
    return range(int(np.nanmin(time_map.positions)), int(np.nanmax(time_map.positions)) + 1)


def pad_audio(audio: Audio, frame_count: int) -> Audio:
    """Prepend `frame_count` track frames of silence."""
    if not frame_count:
        return audio
    sample_count = -(-frame_count * audio.rate // FRAME_RATE)
    samples = np.zeros(sample_count + audio.sample_count, np.float32)
    samples[sample_count:] = audio.samples
    return Audio(samples, audio.rate)


def pad_channel(name: str, values: np.ndarray, frame_count: int) -> np.ndarray:
    """Prepend `frame_count` frames that hold the first value, or no pitch."""
    return np.pad(values, (frame_count, 0), "constant" if name == "pitch" else "edge")


def compute_envelope(audio: Audio) -> np.ndarray:
    """Return the peak amplitude in each track frame, with shape (frame_count,)."""
    starts = np.arange(audio.frame_count) * audio.rate // FRAME_RATE
    return np.maximum.reduceat(abs(audio.samples), starts).astype(np.float32)


def synthesize_envelope_noise(envelope: np.ndarray) -> Audio:
    """Return noise that draws the same waveform as the audio that `envelope` came from."""
    amplitudes = np.repeat(envelope.astype(np.float32), SPEECH_RATE // FRAME_RATE)
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), len(amplitudes))
    return Audio(amplitudes * signs, SPEECH_RATE)


def correct_stored_clip(clip: StoredClip, corrections: str) -> Track:
    """Apply `corrections`, whose numbers count the phones of the whole recording."""
    track, missing_count = clip.track, clip.extent.first_phone_index
    if not (missing_count and track.phones):
        return apply_corrections(track, corrections)
    # Placeholders of zero length keep the numbers and affect no frame.
    placeholders = (Label(track.phones[0].text, 0, 0, confidence=0),) * missing_count
    corrected = apply_corrections(replace(track, phones=placeholders + track.phones), corrections)
    if corrected.phones[:missing_count] != placeholders:
        raise _create_missing_range_error(clip)
    return replace(corrected, phones=corrected.phones[missing_count:])


def check_available(clips: Sequence[StoredClip], old: ClipOptions, new: ClipOptions) -> None:
    """Raise `InputError` if changing the options from `old` to `new` needs unsaved speech."""
    first, stops_trimming = clips[0], old.trim and not new.trim
    old_end, new_end = old.trim_end or np.inf, new.trim_end or np.inf
    lacks_start = round(seconds_to_frames(new.trim_start)) < first.extent.first_frame
    lacks_end = first.extent.is_end_missing and seconds_to_frames(new_end) > len(first.track) + 0.5
    if (lacks_start and (stops_trimming or new.trim_start < old.trim_start)) or (
        lacks_end and (stops_trimming or new_end > old_end)
    ):
        raise _create_missing_range_error(first)
    if stops_trimming and new.compare and len(clips) > 1 and clips[1].extent.is_cropped:
        raise _create_missing_range_error(clips[1])
    for index, clip in enumerate(clips):
        is_audible = not new.compare or new.hear != ("second", "first")[index]
        if clip.extent.is_voice_missing and is_audible:
            raise InputError(
                "The voice of {name} did not play when this scene was saved, so the file does not "
                "hold it. Import the recording again to hear it.",
                name=clip.name,
            )


def rebuild_lesson(
    clips: Sequence[StoredClip], time_maps: Sequence[TimeMap], old: ClipOptions, new: ClipOptions
) -> Task[Lesson]:
    """Build the lesson of `new` from a first clip and any second clip that is kept.

    `time_maps` are those of the lesson of `old`. The padding of a cropped clip never plays.
    """
    check_available(clips, old, new)
    if not any(clip.extent.is_cropped for clip in clips):
        return (yield from build_lesson(clips[0], new, *clips[1:]))

    if all(getattr(old, name) == getattr(new, name) for name in _TRIM_OPTIONS):
        # Detecting speech again, without the silence around it, would find other boundaries.
        ranges = [get_played_frames(time_map) for time_map in time_maps[: len(clips)]]
        new = replace(new, trim=new.trim and len(clips) < 1 + new.has_comparison)
    else:
        ranges = [range(clip.extent.first_frame, len(clip.track)) for clip in clips]
    shares_audio = len(clips) > 1 and clips[1].audio is clips[0].audio is not None
    cropped = [_crop_clip(clip, frames) for clip, frames in zip(clips, ranges, strict=True)]
    if shares_audio:
        ranges[1] = ranges[0]
        cropped[1] = replace(_crop_clip(clips[1], ranges[0]), audio=cropped[0].audio)
    offset_seconds = frames_to_seconds(ranges[0].start)
    if new.trim_start >= clips[0].track.duration or 0 < new.trim_end <= offset_seconds:
        raise _create_missing_range_error(clips[0])
    new = replace(
        new,
        trim_start=max(0, new.trim_start - offset_seconds),
        trim_end=new.trim_end and new.trim_end - offset_seconds,
    )
    lesson = yield from build_lesson(cropped[0], new, *cropped[1:])

    retimed_clips = []
    for index, retimed in enumerate(lesson.clips):
        source, offset = retimed.source, 0
        if index < len(clips):
            source, offset = clips[index], ranges[index].start
        elif isinstance(source, StoredClip):  # A new analysis of the first clip's cropped audio.
            offset = ranges[0].start
            extent = Extent(offset, is_end_missing=True)
            track = _pad_track(source.track, offset)
            source = replace(clips[0], track=track, extent=extent)
        time_map = TimeMap(retimed.time_map.positions + offset)
        retimed_clips.append(replace(retimed, source=source, time_map=time_map))
    return replace(lesson, clips=retimed_clips)


def _crop_clip(clip: StoredClip, frames: range) -> StoredClip:
    audio = clip.audio and clip.audio.cut_frames(frames.start, frames.stop)
    return replace(clip, track=clip.track.cut(frames.start, frames.stop), audio=audio)


def _pad_track(track: Track, frame_count: int) -> Track:
    seconds = frames_to_seconds(frame_count)
    return replace(
        track,
        channels={name: pad_channel(name, v, frame_count) for name, v in track.channels.items()},
        phones=tuple(phone.shift_by(seconds) for phone in track.phones),
        words=tuple(word.shift_by(seconds) for word in track.words),
    )


def _create_missing_range_error(clip: StoredClip) -> InputError:
    return InputError(
        "This scene was saved with only {start:.2f} to {end:.2f} s of {name}, the part that "
        "played. Import the recording again to use the rest.",
        start=frames_to_seconds(clip.extent.first_frame),
        end=clip.track.duration,
        name=clip.name,
    )
