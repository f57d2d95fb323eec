"""The registry of estimators, and the loading of shipped and user-trained models."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from ..base.choices import MethodName
from ..base.errors import InputError
from ..base.files import PathLike
from ..base.track import Track
from .ann import load_ann_estimator
from .gmm import load_gmm_estimator
from .hmm import load_hmm_estimator
from .model_files import ModelArrays, create_damaged_model_error, read_model
from .net import load_cnn_estimator

DEFAULT_METHOD = MethodName.NET
SHIPPED_MODEL_DIRECTORY = Path(__file__).parent / "models"


class Estimator(Protocol):
    """A mapping from audio to a track."""

    def estimate(self, samples: np.ndarray, language: str | None) -> Track:
        """Return one frame for each 160 of the 16 kHz `samples`, rounding up.

        Callers pass overlapping chunks (30 s of a file, under 1 s of live audio), so a frame may
        depend only on the audio within about 0.5 s of it.
        """
        ...


_ESTIMATOR_LOADERS: dict[MethodName, Callable[[ModelArrays], Estimator]] = {
    MethodName.NET: load_cnn_estimator,
    MethodName.GMM: load_gmm_estimator,
    MethodName.HMM: load_hmm_estimator,
    MethodName.ANN: load_ann_estimator,
}


def build_estimator(method: str, arrays: ModelArrays) -> Estimator:
    """Build the estimator of `method` from a model's `arrays`."""
    return _ESTIMATOR_LOADERS[MethodName(method)](arrays)


def load_estimator(method: str | None = None, model: PathLike | None = None) -> Estimator:
    """Load the model file `model`, or else the shipped model of `method`."""
    if method is not None and method not in _ESTIMATOR_LOADERS:
        raise InputError(
            "`method` must be one of {choices}, got {value}.",
            choices=", ".join(MethodName),
            value=method,
        )
    if model is None:
        return _load_shipped_estimator(method or DEFAULT_METHOD)
    return _load_user_estimator(model, method)


@cache
def _load_shipped_estimator(method: str) -> Estimator:
    return build_estimator(*read_model(SHIPPED_MODEL_DIRECTORY / f"{method}.npz"))


def _load_user_estimator(path: PathLike, requested_method: str | None) -> Estimator:
    method, arrays = read_model(path)
    if requested_method not in (None, method):
        raise InputError(
            "{path} is a model for {method}, not {requested_method}. Omit `method`.",
            path=path,
            method=method,
            requested_method=requested_method,
        )
    # A trial run on a chirp reveals arrays that are missing, inconsistent or not finite.
    try:
        estimator = build_estimator(method, arrays)
        track = estimator.estimate(np.sin(np.arange(3200, dtype=np.float32) ** 1.1), None)
    except (LookupError, TypeError, ValueError) as error:
        raise create_damaged_model_error(path) from error
    if not all(np.isfinite(values).all() for values in track.channels.values()):
        raise create_damaged_model_error(path)
    return estimator
