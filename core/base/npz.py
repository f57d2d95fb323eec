"""Archives of plain arrays. Pickles are refused, so opening one can never run code."""

import zipfile
import zlib
from tokenize import TokenError

import numpy as np
from numpy.lib.npyio import NpzFile

from .errors import InputError
from .files import PathLike, translate_read_errors

_MAX_UNPACKED_BYTES = 1 << 30
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, TypeError)
_HEADER_ERRORS = (TokenError, SyntaxError, MemoryError, OverflowError)


def read_arrays(path: PathLike, damaged_error: InputError) -> dict[str, np.ndarray]:
    """Return the arrays of a .npz file by name, or raise `damaged_error` if it is malformed."""
    try:
        with (
            translate_read_errors(path) as file,
            file.open("rb") as data,
            NpzFile(data) as archive,  # pyright: ignore[reportArgumentType]
        ):
            entries = archive.zip.infolist() if archive.zip else []
            if sum(entry.file_size for entry in entries) > _MAX_UNPACKED_BYTES:
                raise InputError("{path} unpacks to over 1 GB, which is the limit.", path=path)
            return {name: np.asarray(archive[name]) for name in archive}
    except _ARCHIVE_ERRORS + _HEADER_ERRORS as error:
        raise damaged_error from error
