"""Renders the frames of a Blender scene as display lists.

Blender evaluates the first frame of each block. For the other frames, objects that can be read
back as layers are evaluated as arrays, and Blender is needed only if anything else is animated.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from operator import itemgetter

import numpy as np
from bpy.types import Scene

from ...core.base.choices import Engine, View
from ...core.base.color import Color
from ...core.base.errors import InputError, warn_user
from ...core.base.messages import Message
from ...core.base.signals import defer_stop_signals
from ...core.base.sizes import validate_size
from ...core.scene.display_list import DisplayList
from ...core.scene.styles.style import TRANSPARENT
from ..rig import find_rigs
from .dirty_objects import DirtyObjectTracker, has_other_frame_handlers, track_dirty_objects
from .engine import render_with_engine
from .layer_playback import LayerPlayback
from .outline_extraction import DepthPolygon, OutlineExtractor
from .rasterizer_support import UnsupportedSceneError

_BLOCK_FRAME_COUNT = 40
_PLAYBACK_BLOCK_FRAME_COUNT = 160
"""For a scene in which only layers are animated, whose frames are much faster."""

_logger = logging.getLogger(__name__)


class FrameRenderer:
    """Renders any frame of `scene`. Create it with `open_frame_renderer`."""

    def __init__(
        self, scene: Scene, engine: str | None, transparent: bool, tracker: DirtyObjectTracker
    ) -> None:
        self._scene, self._engine, self._is_transparent = scene, engine, transparent
        self._tracker, render = tracker, scene.render
        self.size = validate_size(
            render.resolution_x * render.resolution_percentage // 100,
            render.resolution_y * render.resolution_percentage // 100,
        )
        self._extractor = OutlineExtractor(scene, self.size)
        self.playback = LayerPlayback(scene, self._extractor)
        self._dirty_uids: set[int] | None = None
        self._has_used_engine = False

    @defer_stop_signals()  # Blender's handlers would swallow a KeyboardInterrupt.
    def render_frame(self, frame: float) -> DisplayList:
        """Evaluate `frame` in Blender, and return its polygons or else an engine's pixels."""
        self._set_frame(frame)
        if self._engine in (None, Engine.RASTERIZER):
            try:
                self._extractor.update(self._dirty_uids)
                return self._compose(self._read_background(), self._extractor.polygons)
            except UnsupportedSceneError as error:
                self._report_fallback(error)
        return render_with_engine(self._scene, self.size, self._engine, self._is_transparent)

    def render_frames(self, frames: range) -> Iterator[DisplayList]:
        """Yield the display list of each of `frames`."""
        use_playback, block_length = True, 1  # The first frame also applies pending edits.
        while frames:
            display_lists = [self.render_frame(frames[0])]
            use_playback &= display_lists[0].pixels is None and not has_other_frame_handlers()
            if use_playback and len(block := frames[:block_length]) > 1:
                display_lists = self._render_block(block, display_lists[0].background)
                use_playback = len(display_lists) == len(block)
            is_covered = block_length > 1 and self.playback.covers_animation(self._dirty_uids)
            block_length = _PLAYBACK_BLOCK_FRAME_COUNT if is_covered else _BLOCK_FRAME_COUNT
            frames = frames[len(display_lists) :]
            yield from display_lists

    @defer_stop_signals()
    def _render_block(self, frames: range, background: Color) -> list[DisplayList]:
        """Render `frames`, of which the first is current. Stop early if the camera moves."""
        extractor, playback, projection = self._extractor, self.playback, self._extractor.projection
        polygons = playback.evaluate(np.array(frames), self._tracker.edit_count)
        states = [(background, dict(extractor.polygons))]
        if playback.covers_animation(self._dirty_uids):
            states *= len(frames)
        else:
            with suppress(UnsupportedSceneError):
                for frame in frames[1:]:
                    self._set_frame(frame)
                    extractor.update(self._dirty_uids, playback.layers)
                    if extractor.projection != projection:
                        break
                    states.append((self._read_background(), dict(extractor.polygons)))
            extractor.projection = None  # The polygons of the excluded objects are out of date.
        return [
            self._compose(background, extracted | evaluated)
            for (background, extracted), evaluated in zip(states, polygons, strict=False)
        ]

    def _set_frame(self, frame: float) -> None:
        self._scene.frame_set(int(frame // 1), subframe=frame % 1)
        self._dirty_uids = self._tracker.pop_dirty_uids()
        if self._scene.camera is None:
            raise InputError(
                "The scene {name!r} has no camera. Import speech, or add one.",
                name=self._scene.name,
            )

    def _read_background(self) -> Color:
        scene = self._extractor.view_layer.depsgraph.scene_eval
        return (
            TRANSPARENT
            if self._is_transparent
            else self._extractor.color_reader.read_background(scene)
        )

    def _compose(
        self, background: Color, polygons: Mapping[int, Sequence[DepthPolygon]]
    ) -> DisplayList:
        ordered = sorted(chain(*polygons.values()), key=itemgetter(0), reverse=True)
        return DisplayList(*self.size, background, tuple(polygon for _, polygon in ordered))

    def _report_fallback(self, error: UnsupportedSceneError) -> None:
        is_3d = any(rig.view == View.THREE_D for rig in find_rigs(self._scene))
        cause = Message("the 3D view") if is_3d else error.message
        if self._engine:
            raise InputError(
                "The fast painter cannot draw {cause}. Choose another renderer.", cause=cause
            ) from error
        if is_3d:
            _logger.debug("Rendering the 3D view with %s", self._scene.render.engine)
        elif not self._has_used_engine:
            warn_user(
                "The fast painter cannot draw {cause}, so Blender's engine rendered it.",
                cause=cause,
            )
        self._has_used_engine = True


@contextmanager
def open_frame_renderer(
    scene: Scene, engine: str | None = None, transparent: bool = False
) -> Iterator[FrameRenderer]:
    """Yield a renderer, and restore the scene's current frame and camera afterwards."""
    frame, subframe, camera = scene.frame_current, scene.frame_subframe, scene.camera
    try:
        with track_dirty_objects() as tracker:
            yield FrameRenderer(scene, engine, transparent, tracker)
    finally:
        with suppress(ReferenceError):  # The user may have deleted the scene meanwhile.
            scene.frame_set(frame, subframe=subframe)
            if scene.camera != camera:  # A marker switched it.
                scene.camera = camera
