"""Hidden temporary files beside outputs: unique names, and removal after a killed run.

A name is `.articulens-OUTPUT-HOST-PID-RANDOM.suffix`, so that a later run can tell whether the
process that writes the file is still running.
"""

import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MAX_AGE_SECONDS = 3600
"""After this time without a write, a file whose process cannot be queried is stale."""
_MIN_LARGE_DIRECTORY_SIZE = 500

_active_paths: set[Path] = set()
_large_directory_listings: dict[Path, list[str]] = {}
"""Listing a large directory for each of a batch's outputs would take quadratic time."""


@contextmanager
def reserve_temporary_path(output: Path, suffix: str) -> Iterator[Path]:
    """Yield an unused path beside `output`, and delete any file there on exit."""
    remove_stale_temporary_files(output, _large_directory_listings.get(output.parent))
    name = f"{_get_prefix(output)}-{_get_host_id()}-{os.getpid()}-{os.urandom(4).hex()}{suffix}"
    _active_paths.add(path := output.parent / name)
    try:
        yield path
    finally:
        with suppress(OSError):
            path.unlink()
        _active_paths.discard(path)


def remove_active_temporary_files() -> None:
    """Delete the files that this process is writing, before it exits without unwinding."""
    for path in list(_active_paths):
        with suppress(OSError):
            path.unlink()


def remove_stale_temporary_files(output: Path, names: list[str] | None = None) -> None:
    """Delete the temporary files of `output` that killed processes left, among any `names`."""
    prefix = _get_prefix(output)
    with suppress(OSError):
        for name in _list_temporary_files(output.parent) if names is None else names:
            if name.startswith(prefix) and _is_stale(path := output.parent / name):
                path.unlink()


def _list_temporary_files(directory: Path) -> list[str]:
    all_names = os.listdir(directory)  # noqa: PTH208 (faster in a large directory)
    names = [name for name in all_names if name.startswith(".articulens-")]
    if len(all_names) >= _MIN_LARGE_DIRECTORY_SIZE:
        _large_directory_listings[directory] = names
    return names


def _is_stale(path: Path) -> bool:
    match = re.match(r"\.articulens-\w+-(\w+)-(\d{1,9})-", path.name)
    if not match:
        return True  # The fixed name of earlier versions.
    # On Windows, os.kill has no probing signal.
    if match[1] != _get_host_id() or os.name != "posix":
        return time.time() - path.stat().st_mtime > _MAX_AGE_SECONDS
    try:
        os.kill(int(match[2]), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _get_prefix(output: Path) -> str:
    return f".articulens-{zlib.crc32(os.fsencode(output.name)):08x}"


def _get_host_id() -> str:
    host_name = os.uname().nodename if os.name == "posix" else ""
    return f"{zlib.crc32(os.fsencode(host_name)):08x}"
