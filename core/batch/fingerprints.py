"""Fingerprints of jobs, which tell whether an output in the manifest is up to date."""

import hashlib
from functools import cache
from pathlib import Path

from ..base.errors import InputError
from ..base.manifest import compute_digest
from ..base.track import Track
from ..timeline.sources import SourceKind, classify_source
from .jobs import Job


class JobFingerprinter:
    """Computes fingerprints, and reads each input once. `context` is any other dependency."""

    def __init__(self, context: str = "") -> None:
        self._context = context
        self._compute_digest = cache(compute_digest)

    def compute_fingerprint(self, job: Job) -> str | None:
        """Return a hash of all that determines the output, or None if that is not known."""
        try:
            paths = list(job.iterate_input_paths())
            # A scene or an EMA recording can depend on other files.
            kinds = {classify_source(path, job.options.corpus) for path in paths}
            if kinds & {SourceKind.SCENE, SourceKind.EMA, SourceKind.DIRECTORY}:
                return None
            digests = [(path.name, self._compute_digest(path)) for path in paths]
        except (OSError, InputError):
            return None
        track_digest = isinstance(job.source, Track) and _compute_track_digest(job.source)
        parts = (
            _stat_installation(),
            self._context,
            job.format,
            job.options,
            digests,
            track_digest,
        )
        return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]


def _compute_track_digest(track: Track) -> str:
    labels = (list(track.channels), track.phones, track.words, track.language)
    return hashlib.sha256(repr(labels).encode() + track.to_array().tobytes()).hexdigest()


@cache
def _stat_installation() -> str:
    """Return a hash of the installed files' sizes and times, which an update changes."""
    root = Path(__file__).parents[2]
    paths = (
        path for package in ("core", "addon") for path in sorted((root / package).rglob("*.*"))
    )
    statuses = (path.stat() for path in paths if ".pyc" not in path.suffixes)
    return hashlib.sha256(repr([(s.st_size, s.st_mtime_ns) for s in statuses]).encode()).hexdigest()
