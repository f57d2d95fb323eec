"""The validated choice of a method to train, with its hyperparameters."""

from dataclasses import dataclass
from typing import Self

from ..core.base.choices import MethodName
from ..core.base.errors import InputError
from ..core.estimation.registry import DEFAULT_METHOD

_MAX_MIXTURE_COUNT = 256


@dataclass(frozen=True)
class TrainingConfig:
    """A method and its hyperparameters. `mixture_count` and `trajectory` apply to gmm only."""

    method: MethodName
    mixture_count: int | None = None
    trajectory: bool = False

    @classmethod
    def from_options(cls, method: str | None, mixtures: int | None, trajectory: bool) -> Self:
        """Validate the user's options. Without `method`, `mixtures` or `trajectory` selects gmm."""
        if method not in (None, *MethodName):
            raise InputError(
                "`method` must be one of {choices}, got {value!r}.",
                choices=", ".join(MethodName),
                value=method,
            )
        if mixtures is not None and mixtures not in range(1, _MAX_MIXTURE_COUNT + 1):
            raise InputError(
                "`mixtures` must be between 1 and {high}, got {value!r}.",
                high=_MAX_MIXTURE_COUNT,
                value=mixtures,
            )
        has_gmm_options = mixtures is not None or trajectory
        if has_gmm_options and method not in (None, MethodName.GMM):
            raise InputError(
                "Only gmm takes `mixtures` and `trajectory`. Omit them with the method {method}.",
                method=method,
            )
        default_method = MethodName.GMM if has_gmm_options else DEFAULT_METHOD
        return cls(MethodName(method or default_method), mixtures, trajectory)
