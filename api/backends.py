"""Chooses between the direct backend and Blender, by the request alone."""

import logging
import sys
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from ..core.base.choices import Engine, View
from ..core.base.errors import ArticulensError
from ..core.base.messages import Message
from ..core.base.output_formats import OUTPUT_FORMATS, OutputKind
from ..core.base.signals import defer_stop_signals
from ..core.base.tasks import Task

if TYPE_CHECKING:
    from ..addon.render.jobs import SceneCache
    from ..core.batch.jobs import Job

_logger = logging.getLogger(__name__)


class JobRenderer(ExitStack):
    """Renders jobs, and loads Blender at the first job that needs it.

    With `owns_blender`, the process holds no user's file, so jobs may replace the open one. A long
    MP4 uses up to `max_workers` processes, or with None all cores.
    """

    def __init__(self, owns_blender: bool, max_workers: int | None = 1) -> None:
        super().__init__()
        self._owns_blender, self._max_workers = owns_blender, max_workers
        self._scene_cache: SceneCache | None = None

    def render_job(self, job: "Job") -> Task[None]:
        """Write the output of `job`."""
        feature = find_blender_feature(job)
        _logger.info("Rendering %s %s", job.output, "in Blender" if feature else "directly")
        if feature is None:
            from ..core.batch.rendering import render_directly

            return render_directly(job, self._max_workers)
        if self._scene_cache is None:
            require_blender(feature)
            from ..addon.blender.scenes import open_empty_file, open_temporary_scene
            from ..addon.render.jobs import SceneCache

            open_scene = open_empty_file if self._owns_blender else open_temporary_scene
            self._scene_cache = self.enter_context(SceneCache(open_scene, self._max_workers))
        return self._scene_cache.render_job(job)


def render_in_worker(job: "Job") -> Task[None]:
    """Render `job` in a worker process, which keeps its Blender scene between jobs."""
    return _get_worker_renderer().render_job(job)


def find_blender_feature(job: "Job") -> Message | None:
    """Return the part of `job` that needs Blender, or None if it can be rendered directly."""
    from ..core.scene.view_layout import resolve_view
    from ..core.timeline.sources import SourceKind, classify_source

    is_scene = classify_source(job.source, job.options.corpus) is SourceKind.SCENE
    if is_scene or OUTPUT_FORMATS[job.format].kind is OutputKind.SCENE:
        return Message("A .blend file")
    if resolve_view(job.options) is View.THREE_D:
        return Message("The 3D view")
    if job.options.engine not in (None, Engine.RASTERIZER):
        return Message("The renderer {engine}", engine=job.options.engine)
    return None


def require_blender(feature: Message) -> None:
    """Import bpy, or raise an `ArticulensError` that says how to get it for `feature`."""
    try:
        with defer_stop_signals():  # Blender crashes if its start-up is interrupted.
            import_module("bpy")
    except ModuleNotFoundError as error:
        raise ArticulensError(
            "{feature} needs Blender, and this Python {version} has no bpy module. Use the add-on "
            "in Blender, or install Articulens with Python 3.13 or 3.11, which also installs bpy.",
            feature=feature,
            version=f"{sys.version_info.major}.{sys.version_info.minor}",
        ) from error
    except ImportError as error:
        raise ArticulensError(
            "{feature} needs Blender, whose bpy module cannot be loaded ({reason}). On Linux, "
            "install the system packages that the README lists.",
            feature=feature,
            reason=str(error),
        ) from error


def can_start_processes() -> bool:
    """Return False inside Blender, whose Python has neither joblib nor an importable bpy."""
    bpy = sys.modules.get("bpy")
    return not (__name__.startswith("bl_ext.") or (bpy and bpy.app.binary_path))


@cache
def _get_worker_renderer() -> JobRenderer:
    return JobRenderer(owns_blender=True)
