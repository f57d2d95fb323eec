"""The registry of training functions for each estimation method."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.base.choices import MethodName
from ..core.base.errors import InputError
from ..core.estimation.model_files import ModelArrays
from .ann.fit import fit_ann, fit_shipped_ann
from .config import TrainingConfig
from .corpora.ema import EmaUtterance
from .corpora.normalization import create_training_examples
from .gmm.fit import fit_gmm_to_ema
from .gmm.shipped import fit_shipped_gmm
from .hmm.fit import fit_shipped_hmm
from .net.adaptation import adapt_output_layer

EmaFitter = Callable[[Sequence[EmaUtterance], TrainingConfig], ModelArrays]


@dataclass(frozen=True)
class MethodTrainer:
    """The training functions of one method. None marks an unsupported kind of training."""

    fit_shipped: Callable[[Path], ModelArrays]
    """Fit the shipped model to the speech corpora in a data directory."""
    fit_to_ema: EmaFitter | None = None
    fit_shipped_for_sex: Callable[[Path, str], ModelArrays] | None = None


def _fit_shipped_net(data_directory: Path) -> ModelArrays:
    from .net.shipped import fit_shipped_net  # This imports torch, an optional dependency.

    return fit_shipped_net(data_directory)


TRAINERS = {
    # The network comes first, because it stores the alignments that the others are trained on.
    MethodName.NET: MethodTrainer(
        _fit_shipped_net,
        lambda utterances, _: adapt_output_layer(create_training_examples(utterances)),
    ),
    MethodName.GMM: MethodTrainer(fit_shipped_gmm, fit_gmm_to_ema),
    MethodName.HMM: MethodTrainer(fit_shipped_hmm),
    MethodName.ANN: MethodTrainer(
        fit_shipped_ann,
        lambda utterances, _: fit_ann(create_training_examples(utterances)),
        fit_shipped_ann,
    ),
}


def get_ema_fitter(method: MethodName) -> EmaFitter:
    """Return the function that fits `method` to EMA, or raise `InputError` if it has none."""
    if (fitter := TRAINERS[method].fit_to_ema) is None:
        raise InputError(
            "The method {method} derives movement from phones by rule, so it cannot be trained on "
            "coils. Choose one of {choices}.",
            method=method,
            choices=", ".join(name for name, trainer in TRAINERS.items() if trainer.fit_to_ema),
        )
    return fitter


def fit_model_to_ema(utterances: Sequence[EmaUtterance], config: TrainingConfig) -> ModelArrays:
    """Fit a model, and store the utterances' checksums so that evaluation can exclude them."""
    checksums = np.array([compute_utterance_checksum(utterance) for utterance in utterances])
    return {**get_ema_fitter(config.method)(utterances, config), "trained_on": checksums}


def compute_utterance_checksum(utterance: EmaUtterance) -> int:
    """Return a CRC of the file's stem and frame count, which identifies it without naming it."""
    return zlib.crc32(f"{utterance.path.stem} {len(utterance.track)}".encode(errors="replace"))
