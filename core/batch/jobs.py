"""The data of a batch: requests, jobs, plans and results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..base.messages import Message
from ..base.options import ClipOptions
from ..base.track import Track
from ..formats.sources import find_sibling_audio, has_recording_suffix

Source = Path | Track | None
"""A file, a track in memory, or None for text alone."""

_MAX_STEM_LENGTH = 50


@dataclass(frozen=True)
class JobRequest:
    """A source with its options, before it has an output path."""

    source: Source
    options: ClipOptions
    name: Path
    """Relative to the output directory, and without a suffix."""

    @classmethod
    def from_source(cls, source: Source, options: ClipOptions, name: str = "") -> "JobRequest":
        """Return a request that is named `name`, or else after the source or the text."""
        if isinstance(source, Path) and not name:
            return cls(source, options, Path(source.stem))
        default_name = "track" if isinstance(source, Track) else options.text or ""
        return cls(source, options, Path(_sanitize_stem(name or default_name)))


def _sanitize_stem(text: str) -> str:
    """Return `text` as a file stem that is valid on every system and has no directory part."""
    stem = re.sub(r'[\s\x00-\x1f<>:"/\\|?*]+', " ", text)[:_MAX_STEM_LENGTH].strip(" .") or "speech"
    return re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)", r"\1_", stem)


@dataclass(frozen=True)
class Job:
    """One output to write from one source."""

    source: Source
    output: Path
    format: str
    options: ClipOptions

    @property
    def source_path(self) -> Path | None:
        """The source, if it is a file."""
        return self.source if isinstance(self.source, Path) else None

    @property
    def display_path(self) -> Path:
        """The path that identifies this job in a message."""
        return self.source_path or self.output

    def iterate_input_paths(self) -> Iterator[Path]:
        """Yield the files that the output is made from."""
        for path in filter(None, [self.source_path, *self.options.get_file_paths().values()]):
            yield path
            if not has_recording_suffix(path.name) and (audio_path := find_sibling_audio(path)):
                yield audio_path


@dataclass(frozen=True)
class Plan:
    """The jobs of one command."""

    jobs: tuple[Job, ...]
    is_batch: bool = False
    """A batch continues after a failure, and skips outputs that are up to date."""
    failures: tuple[Message, ...] = ()
    """The reason for each source or row that gave no job."""
    has_generated_names: bool = False
    """Whether the user named only the directory, so that the manifest protects the outputs."""
