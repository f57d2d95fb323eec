"""Articulens shows how speech is made. This package is also the Blender extension.

Public names are imported on first use, so that `--help` and enabling the add-on stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.analysis import analyze, save_tracks
    from .api.character import animate
    from .api.lessons import correct, split
    from .api.quiz import quiz
    from .api.rendering import render
    from .api.training import evaluate, train
    from .core.animation.links import Link
    from .core.base.errors import ArticulensError
    from .core.base.track import Label, Track
    from .core.estimation.live import Live
    from .core.formats.track_files import read_track, write_track

_MODULES_BY_NAME = {
    "analyze": ".api.analysis",
    "render": ".api.rendering",
    "quiz": ".api.quiz",
    "train": ".api.training",
    "evaluate": ".api.training",
    "animate": ".api.character",
    "split": ".api.lessons",
    "correct": ".api.lessons",
    "Link": ".core.animation.links",
    "ArticulensError": ".core.base.errors",
    "save_tracks": ".api.analysis",
    "read_track": ".core.formats.track_files",
    "write_track": ".core.formats.track_files",
    "Label": ".core.base.track",
    "Track": ".core.base.track",
    "Live": ".core.estimation.live",
}
__all__ = [
    "ArticulensError",
    "Label",
    "Link",
    "Live",
    "Track",
    "analyze",
    "animate",
    "correct",
    "evaluate",
    "quiz",
    "read_track",
    "render",
    "save_tracks",
    "split",
    "train",
    "write_track",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES_BY_NAME[name], __name__), name)


def register() -> None:
    """Register the Blender add-on."""
    from .addon import registration

    registration.register()


def unregister() -> None:
    """Unregister the Blender add-on."""
    from .addon import registration

    registration.unregister()
