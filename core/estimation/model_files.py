"""Model files: plain arrays in an `.npz`, so that opening one can never run code."""

from collections.abc import Mapping

import numpy as np

from ..base.choices import MethodName
from ..base.errors import InputError, require_version
from ..base.files import PathLike, check_output_not_recording, write_atomically
from ..base.npz import read_arrays

_FORMAT_VERSION = 1

ModelArrays = Mapping[str, np.ndarray]


def save_model(path: PathLike, method: str, arrays: ModelArrays) -> None:
    """Write the `arrays` of a model for `method` to `path`."""
    check_output_not_recording(path)
    header = {"format": np.array(_FORMAT_VERSION), "method": np.array(str(method))}
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(file, **header, **arrays)  # pyright: ignore[reportArgumentType]


def read_model(path: PathLike) -> tuple[MethodName, ModelArrays]:
    """Return the method and the arrays of the model at `path`."""
    arrays = read_arrays(path, create_damaged_model_error(path))
    try:
        require_version(path, int(arrays.pop("format")), _FORMAT_VERSION)
        return MethodName(str(arrays.pop("method"))), arrays
    except (KeyError, TypeError, ValueError) as error:
        raise create_damaged_model_error(path) from error


def create_damaged_model_error(path: PathLike) -> InputError:
    """Return the error for a model file with missing or invalid arrays."""
    return InputError("{path} is not a whole Articulens model. Train or copy it again.", path=path)
