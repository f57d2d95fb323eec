"""Atomic writing, protection of inputs and recordings, and translation of file errors."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from .errors import InputError, OutputError
from .manifest import record_pending_output
from .recordings import EMA_SUFFIXES, RECORDING_SUFFIXES, has_recording_signature
from .temporary_files import reserve_temporary_path

PathLike = str | os.PathLike[str]


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a unique temporary path with the suffix of `path`, and rename it to `path` on success.

    An existing file keeps its mode, and a symbolic link stays a link. Raises `OutputError` if
    writing fails, or if a recording would be replaced by a file that is not audio or video.
    """
    path = Path(path)
    try:
        target = Path(os.path.realpath(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        status = target.stat() if target.exists() else None
        if status and not stat.S_ISREG(status.st_mode):
            raise OutputError(
                "Cannot write {path}, because it is a directory or a device. Choose another name.",
                path=path,
            )
        with reserve_temporary_path(target, path.suffix) as temporary_path:
            if status:
                temporary_path.touch(0o600, exist_ok=False)
            yield temporary_path
            if status:
                if has_recording_signature(target) and not has_recording_signature(temporary_path):
                    raise _create_recording_error(path)
                _copy_permissions(status, temporary_path)
            record_pending_output(path, temporary_path)
            temporary_path.replace(target)
    except FileExistsError as error:
        raise OutputError(
            "Cannot write {path}, because {parent} is a file. Choose another directory.",
            path=path,
            parent=error.filename,
        ) from error
    except OSError as error:
        raise OutputError(
            "Cannot write {path}: {reason}.", path=path, reason=error.strerror or str(error)
        ) from error


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    """Give `path` the group, owner and mode in `status`, where the system allows it."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode))


def check_output_not_recording(path: PathLike) -> None:
    """Raise `OutputError` if `path` has the suffix or the content of a recording."""
    suffix = Path(path).suffix.lower()
    # Models are .npz archives too.
    has_suffix = suffix in RECORDING_SUFFIXES + EMA_SUFFIXES and suffix != ".npz"
    if has_suffix or has_recording_signature(Path(path)):
        raise _create_recording_error(path)


def _create_recording_error(path: PathLike) -> OutputError:
    return OutputError(
        "{path} names a recording, which this output must not replace. Choose another name.",
        path=path,
    )


def check_output_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise `OutputError` if `output` is the same file as one of `inputs`, under any name."""
    output = Path(output)
    if output.exists() and any(Path(path).exists() and output.samefile(path) for path in inputs):
        raise OutputError("{path} is also an input. Choose another output name.", path=output)


def create_temporary_directory(parent: Path | None = None) -> AbstractContextManager[str]:
    """Create a private directory that the returned context manager deletes on exit."""
    from tempfile import TemporaryDirectory

    try:
        # On Windows, a process that has just been killed can still hold its files open.
        return TemporaryDirectory(prefix="articulens-", dir=parent, ignore_cleanup_errors=True)
    except OSError as error:
        raise OutputError(
            "Cannot create a temporary directory: {reason}.", reason=error.strerror
        ) from error


@contextmanager
def translate_read_errors(path: PathLike) -> Iterator[Path]:
    """Yield `path`, and raise `InputError` if it is missing, unreadable or not UTF-8."""
    try:
        yield Path(path)
    except OSError as error:
        raise InputError(
            "Cannot read {path}: {reason}.", path=path, reason=error.strerror or str(error)
        ) from error
    except UnicodeError as error:
        raise InputError("{path} is not UTF-8 text. Save it again as UTF-8.", path=path) from error


def read_text(path: PathLike) -> str:
    """Return the contents of a UTF-8 file, without a byte order mark."""
    with translate_read_errors(path) as file:
        return file.read_text(encoding="utf-8-sig")
