"""The record of the outputs that Articulens named itself, in a hidden file beside them.

Such an output is replaced only if the manifest shows that Articulens wrote it and that it has not
changed since. Each line is a JSON array of the output's name, the fingerprint of its inputs, and
the digest of its contents. A line written just before a replacement lists the digests of both
versions, so a process can be killed at any moment. Earlier versions stored the size and
modification time as the digest.
"""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from .errors import OutputError

MANIFEST_NAME = ".articulens-done"
_DIGEST_PREFIX = "sha256:"
_ENTRY_START = re.compile(rb'\[("(?:[^"\\]|\\.)*"),')
_SYSTEM_FILE_NAMES = ("Thumbs.db", "desktop.ini")

_logger = logging.getLogger(__name__)
_outputs_being_recorded: set[Path] = set()


class OutputState(Enum):
    """How the file or directory at an output's path relates to the manifest."""

    MISSING = auto()
    UNCHANGED = auto()
    MODIFIED = auto()
    UNRECORDED = auto()


@dataclass(frozen=True)
class ManifestEntry:
    """What the manifest holds of one output."""

    fingerprint: str | None
    digests: tuple[str | None, ...]


class _ManifestReader:
    """Reads only what was appended since the last call, so that a batch takes linear time."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset, self._last_line = path, 0, b""
        self._lines: dict[bytes, bytes] = {}

    def read_latest_lines(self) -> dict[bytes, bytes]:
        """Return the last line of each output, by its JSON-encoded name."""
        with self._path.open("rb") as file:
            file.seek(self._offset - len(self._last_line))
            if file.read(len(self._last_line)) != self._last_line:  # The file was replaced.
                self._offset, self._last_line, self._lines = file.seek(0), b"", {}
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                # A killed process can leave an incomplete entry at the start of a line.
                for match in _ENTRY_START.finditer(line):
                    self._lines[match[1]] = line[match.start() :]
                self._offset, self._last_line = self._offset + len(line), line
        return self._lines


_get_manifest_reader = lru_cache(maxsize=16)(_ManifestReader)


def read_manifest_entry(output: Path) -> ManifestEntry | None:
    """Return the latest entry for `output`, or None if there is no readable one."""
    with suppress(OSError, ValueError, RecursionError):
        lines = _get_manifest_reader(output.parent.absolute() / MANIFEST_NAME).read_latest_lines()
        _, fingerprint, *digests = json.loads(lines.get(json.dumps(output.name).encode(), b""))
        return ManifestEntry(fingerprint, tuple(digests))
    return None


def get_output_state(output: Path) -> OutputState:
    """Compare `output` with its manifest entry. An empty directory counts as missing."""
    with suppress(OSError):
        if not output.exists() or (output.is_dir() and not _list_files(output)):
            return OutputState.MISSING
    if (entry := read_manifest_entry(output)) is None:
        return OutputState.UNRECORDED if os.path.lexists(output) else OutputState.MISSING
    with suppress(OSError):
        if _get_legacy_stamp(output) in entry.digests or compute_digest(output) in entry.digests:
            return OutputState.UNCHANGED
    return OutputState.MODIFIED


def check_output_replaceable(output: Path) -> None:
    """Raise `OutputError` if `output` exists and is not an unchanged output of Articulens."""
    state = get_output_state(output)
    if state is OutputState.UNRECORDED:
        raise OutputError(
            "{path} already exists and was not made by an earlier run, so it was kept. "
            "Move it, or choose another output directory.",
            path=output,
        )
    if state is OutputState.MODIFIED:
        raise OutputError(
            "{path} has changed since it was made, so it was kept. "
            "Move it, or choose another output directory.",
            path=output,
        )


def record_output(output: Path, fingerprint: str | None = None) -> None:
    """Append an entry for the current contents of `output`. A failure is only logged."""
    _append_entry(output, fingerprint, output)


def record_pending_output(output: Path, temporary_path: Path) -> None:
    """Record that `temporary_path` is about to replace `output`, if that is being recorded."""
    if output.absolute() in _outputs_being_recorded:
        entry = read_manifest_entry(output)
        _append_entry(output, None, temporary_path, entry.digests if entry else ())


def _append_entry(
    output: Path, fingerprint: str | None, contents: Path, other_digests: Iterable[str | None] = ()
) -> None:
    try:
        digests = [compute_digest(contents), *other_digests]
        line = json.dumps([output.name, fingerprint, *digests]) + "\n"
        # One unbuffered write in append mode does not interleave with those of other processes.
        with (output.parent / MANIFEST_NAME).open("ab", buffering=0) as file:
            file.write(line.encode())
    except OSError as error:
        _logger.info("Cannot record %s in the manifest: %s", output, error)


@contextmanager
def protect_output(output: Path, fingerprint: str | None = None) -> Iterator[None]:
    """Check that `output` is replaceable, and record what the block writes there."""
    check_output_replaceable(output)
    with record_written_output(output, fingerprint):
        yield


def protect_images(directory: Path, pattern: str) -> AbstractContextManager[None]:
    """Protect the files that match `pattern` in a `directory` that the user chose."""
    is_shared = get_output_state(directory) is OutputState.UNRECORDED
    is_safe = is_shared and not any(directory.glob(pattern))
    return nullcontext() if is_safe else protect_output(directory)


@contextmanager
def record_written_output(output: Path, fingerprint: str | None = None) -> Iterator[None]:
    """Record `output` after the block; without `fingerprint` if it wrote and then failed."""
    identity = _get_version_identity(output)
    _outputs_being_recorded.add(output.absolute())
    try:
        yield
    except BaseException:
        if _get_version_identity(output) != identity:
            record_output(output)
        raise
    finally:
        _outputs_being_recorded.discard(output.absolute())
    record_output(output, fingerprint)


def compute_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or of the names and contents of a directory's files."""
    import hashlib  # Slow to import, and `--help` loads this module.

    if path.is_dir():
        listing = [(file.name, compute_digest(file)) for file in _list_files(path)]
        return _DIGEST_PREFIX + hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return _DIGEST_PREFIX + hashlib.file_digest(file, "sha256").hexdigest()


def _list_files(directory: Path) -> list[Path]:
    """Return the sorted entries of `directory`, without those that file managers create."""
    paths = sorted(directory.iterdir(), key=lambda path: path.name)
    return [path for path in paths if path.name[0] != "." and path.name not in _SYSTEM_FILE_NAMES]


def _get_legacy_stamp(path: Path) -> str:
    status = path.stat()
    # Editing a file in place does not change the modification time of its directory.
    files = _list_files(path) if path.is_dir() else []
    modified_ns = max([status.st_mtime_ns, *(file.stat().st_mtime_ns for file in files)])
    return f"{status.st_size} {modified_ns}"


def _get_version_identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return None
