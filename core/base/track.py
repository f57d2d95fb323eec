"""Tracks: the movement that estimators produce and that scenes and files are made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .channels import CHANNELS
from .timing import frames_to_seconds

_TOLERANCE_SECONDS = 1e-6


@dataclass(frozen=True)
class Label:
    """A phone (in IPA) or a word, with its times in seconds. Pauses have no label."""

    text: str
    start: float
    end: float
    confidence: float = 1.0
    """From 0 to 1."""

    def shift_by(self, seconds: float) -> "Label":
        """Return a copy that starts and ends `seconds` later."""
        return Label(self.text, self.start + seconds, self.end + seconds, self.confidence)


@dataclass(frozen=True, eq=False)
class Track:
    """Named channels at 100 Hz.

    A channel that was neither measured nor estimated is absent; a gap in a measured one is NaN.
    """

    channels: Mapping[str, np.ndarray]
    """The values of each channel by name, shape (frame_count,)."""
    phones: tuple[Label, ...] = ()
    """The phones in IPA, in order of time."""
    words: tuple[Label, ...] = ()
    """The words, where a text or a TextGrid gave them."""
    language: str | None = None
    """The language code, such as "en" or "zh", if it is known."""

    @classmethod
    def from_array(cls, values: np.ndarray, names: Iterable[str] = CHANNELS) -> "Track":
        """Return the track of `values`, shape (frame_count, channel_count), named by `names`."""
        return cls(dict(zip(names, values.T, strict=True)))

    @classmethod
    def at_rest(cls, frame_count: int) -> "Track":
        """Return a track with every channel at its rest value."""
        return cls({name: np.full(frame_count, channel.rest) for name, channel in CHANNELS.items()})

    def __len__(self) -> int:
        return len(next(iter(self.channels.values())))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.channels[name]

    @property
    def times(self) -> np.ndarray:
        """The time of each frame in seconds, shape (frame_count,)."""
        return frames_to_seconds(np.arange(len(self)))

    @property
    def duration(self) -> float:
        """The duration in seconds."""
        return frames_to_seconds(len(self))

    def to_array(self, names: Iterable[str] = CHANNELS) -> np.ndarray:
        """Return the channels `names`, shape (frame_count, channel_count); NaN if absent."""
        absent = np.full(len(self), np.nan, np.float32)
        return np.stack([self.channels.get(name, absent) for name in names], axis=1)

    def cut(self, first: int, stop: int) -> "Track":
        """Return the frames from `first` up to `stop`, with times counted from `first`."""
        start, end = frames_to_seconds(first), frames_to_seconds(stop)

        def cut_labels(labels: tuple[Label, ...]) -> tuple[Label, ...]:
            return tuple(
                Label(
                    label.text,
                    max(label.start, start) - start,
                    min(label.end, end) - start,
                    label.confidence,
                )
                for label in labels
                if label.end > start + _TOLERANCE_SECONDS and label.start < end - _TOLERANCE_SECONDS
            )

        channels = {name: values[first:stop] for name, values in self.channels.items()}
        return Track(channels, cut_labels(self.phones), cut_labels(self.words), self.language)


def concatenate_tracks(tracks: Sequence[Track]) -> Track:
    """Join `tracks`, which have the same channels, in time. The first gives the language."""
    starts = frames_to_seconds(np.cumsum([0, *(len(track) for track in tracks[:-1])]))
    timed_tracks = list(zip(tracks, starts.tolist(), strict=True))
    return Track(
        {name: np.concatenate([track[name] for track in tracks]) for name in tracks[0].channels},
        tuple(phone.shift_by(start) for track, start in timed_tracks for phone in track.phones),
        tuple(word.shift_by(start) for track, start in timed_tracks for word in track.words),
        tracks[0].language,
    )
