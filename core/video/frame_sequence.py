"""The input of a video writer, and the interface of its encoders."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol, Self

from ..audio.mixing import AudioClip
from ..base.timing import frames_to_seconds
from ..scene.description import SceneDescription
from ..scene.display_list import DisplayList
from ..scene.evaluation import evaluate_scene
from .skia_objects import skia


@dataclass(frozen=True)
class FrameSequence:
    """The frames of a video, which may be generated lazily, and its audio."""

    display_lists: Iterable[DisplayList]
    frame_count: int
    size: tuple[int, int]
    fps: Fraction
    audio_clips: Sequence[AudioClip] = ()

    @classmethod
    def from_scene(cls, scene: SceneDescription) -> Self:
        """Return the frames of `scene`, which are evaluated as they are read."""
        display_lists = evaluate_scene(scene, scene.frames)
        return cls(display_lists, len(scene.frames), scene.size, scene.fps, scene.audio_clips)

    @property
    def duration(self) -> float:
        """Seconds."""
        return frames_to_seconds(self.frame_count, float(self.fps))


class FrameEncoder(Protocol):
    """Encodes the successive contents of a rasterizer."""

    def encode_frame(self, dirty_regions: list[skia.IRect], /) -> None:
        """Append the rasterizer's pixels, which changed only within `dirty_regions`."""

    def flush(self) -> Iterator[float]:
        """Complete the file, and yield the fraction that is done."""
        ...
