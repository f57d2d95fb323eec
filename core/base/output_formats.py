"""The output formats of `render`. This module imports no library."""

from dataclasses import dataclass
from enum import Enum, auto


class OutputKind(Enum):
    """Which frames of a scene an output holds."""

    VIDEO = auto()
    STILL = auto()
    KEY_POSES = auto()
    SCENE = auto()


@dataclass(frozen=True)
class OutputFormat:
    """The label, file suffix and capabilities of one format."""

    label: str
    suffix: str
    """Empty for a directory."""
    kind: OutputKind
    has_alpha: bool = True
    has_audio: bool = False
    has_quality: bool = False
    """Whether the `quality` option applies."""
    image_suffix: str = ".png"
    """The suffix of the files in a directory."""

    @property
    def image_pattern(self) -> str:
        """The glob pattern of the files in a directory."""
        stem = "[0-9][0-9]*-*" if self.kind is OutputKind.KEY_POSES else f"frame_{'[0-9]' * 6}"
        return stem + self.image_suffix


_LOSSY = {"kind": OutputKind.VIDEO, "has_audio": True, "has_quality": True}
OUTPUT_FORMATS = {
    "mp4": OutputFormat("Video (MP4)", ".mp4", has_alpha=False, **_LOSSY),
    "gif": OutputFormat("Looping GIF", ".gif", OutputKind.VIDEO),
    "webm": OutputFormat("Video with Transparency (WebM)", ".webm", **_LOSSY),
    "mov": OutputFormat("Video with Transparency (ProRes)", ".mov", **_LOSSY),
    "frames": OutputFormat("Folder of PNG Frames", "", OutputKind.VIDEO),
    "png": OutputFormat("Still (PNG)", ".png", OutputKind.STILL),
    "svg": OutputFormat("Still (SVG)", ".svg", OutputKind.STILL),
    "sheet": OutputFormat("Sheet of Key Poses (PNG)", ".png", OutputKind.KEY_POSES),
    "svg-sheet": OutputFormat("Sheet of Key Poses (SVG)", ".svg", OutputKind.KEY_POSES),
    "poses": OutputFormat("Folder of Key Poses (PNG)", "", OutputKind.KEY_POSES),
    "svg-poses": OutputFormat(
        "Folder of Key Poses (SVG)", "", OutputKind.KEY_POSES, image_suffix=".svg"
    ),
    "blend": OutputFormat("Blender Scene", ".blend", OutputKind.SCENE, has_audio=True),
}
OUTPUT_SUFFIXES = {name: format.suffix for name, format in OUTPUT_FORMATS.items()}
