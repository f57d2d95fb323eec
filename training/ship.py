"""Rebuilding of the shipped models: `python -m articulens.training.ship DATA [METHOD...]`."""

from pathlib import Path

import click

from ..core.estimation.model_files import save_model
from ..core.estimation.registry import SHIPPED_MODEL_DIRECTORY
from .trainers import TRAINERS


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("methods", nargs=-1, type=click.Choice([method.value for method in TRAINERS]))
def rebuild_shipped_models(data: Path, methods: tuple[str, ...]) -> None:
    """Fit METHODS, by default all, to the corpora in DATA/speech."""
    for method, trainer in TRAINERS.items():
        if not methods or method in methods:
            path = SHIPPED_MODEL_DIRECTORY / f"{method}.npz"
            save_model(path, method.value, trainer.fit_shipped(data))


if __name__ == "__main__":
    rebuild_shipped_models()
