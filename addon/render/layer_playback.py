"""Evaluates a scene's rigs for a block of frames with the layers of `core.scene`."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.base.channels import CHANNELS
from ...core.scene.display_list import Polygon
from ...core.scene.layers import FrameBlock
from ..blender.fcurves import get_channel_fcurves
from ..blender.frame_rates import get_frame_rate
from ..rig import Rig, find_rigs
from .layer_reader import LayerReader, ObjectLayer
from .outline_extraction import DepthPolygon, OutlineExtractor, has_visible_geometry
from .rig_checks import has_standard_weights, has_static_settings

_MAX_ERROR_PIXELS = 1.0
_MAX_ERROR_FRACTION = 1e-3
"""Of the frame's longer side. The larger of the two tolerances applies."""

_logger = logging.getLogger(__name__)


class LayerPlayback:
    """The layers of a scene's animated objects. Each is checked against Blender in every block."""

    def __init__(self, scene: Scene, extractor: OutlineExtractor) -> None:
        self._scene, self._extractor = scene, extractor
        self.layers: dict[int, ObjectLayer] = {}
        """By the session UID of the object that each replaces."""
        self._scene_state: object = None
        self._has_static_settings = False
        self._group_cache: dict[Any, bool] = {}

    def evaluate(self, frames: np.ndarray, edit_count: int) -> list[dict[int, list[DepthPolygon]]]:
        """Return each frame's polygons by object. The extractor must show the first of `frames`."""
        extractor = self._extractor
        state = edit_count, extractor.projection, list(extractor.objects)
        if state != self._scene_state:
            self._scene_state = state
            self._read_layers()
        fps = float(get_frame_rate(self._scene))
        rigs = {object_layer.rig for object_layer in self.layers.values()}
        blocks = {rig: FrameBlock(frames, fps, _evaluate_channels(rig, frames)) for rig in rigs}
        results: list[dict[int, list[DepthPolygon]]] = [{} for _ in frames]
        for uid, object_layer in list(self.layers.items()):
            polygons = object_layer.layer.evaluate(blocks[object_layer.rig])
            if not self._matches(polygons[0], [polygon for _, polygon in extractor.polygons[uid]]):
                _logger.debug("%s differs from its layer", extractor.objects[uid].name)
                del self.layers[uid]
                continue
            for result, frame_polygons in zip(results, polygons, strict=True):
                result[uid] = [(object_layer.depth, polygon) for polygon in frame_polygons]
        return results

    def covers_animation(self, dirty_uids: set[int] | None) -> bool:
        """Return True if the layers account for `dirty_uids`, which a frame change updated."""
        objects = self._extractor.objects
        return (
            dirty_uids is not None
            and self._has_static_settings
            and not any(
                has_visible_geometry(objects[uid])
                for uid in (dirty_uids & objects.keys()) - self.layers.keys()
            )
        )

    def _read_layers(self) -> None:
        scene: Any = self._scene
        objects, self.layers = self._extractor.objects, {}
        self._has_static_settings = not any(m.camera for m in scene.timeline_markers) and all(
            map(has_static_settings, [scene.camera, *objects.values()])
        )
        if scene.render.frame_map_old != scene.render.frame_map_new:
            return
        for rig in filter(has_standard_weights, find_rigs(scene)):
            reader = LayerReader(rig, self._extractor, self._group_cache)
            for obj in rig.controller.children_recursive:
                is_animated = getattr(obj.data, "shape_keys", None) or (
                    obj.type == "MESH" and obj.modifiers
                )
                if is_animated and obj.session_uid in objects and has_visible_geometry(obj):
                    if layer := reader.read_layer(obj):
                        self.layers[obj.session_uid] = layer
                    else:
                        _logger.debug("%s is evaluated by Blender in every frame", obj.name)

    def _matches(self, actual: Sequence[Polygon], expected: Sequence[Polygon]) -> bool:
        """Return True if the polygons of each colour have the same bounds in both lists."""
        assert self._extractor.projection
        tolerance = max(
            _MAX_ERROR_PIXELS, _MAX_ERROR_FRACTION * max(self._extractor.projection.size)
        )
        actual_bounds, expected_bounds = map(_bound_by_color, (actual, expected))
        for color in actual_bounds.keys() | expected_bounds.keys():
            bounds = [
                color_bounds[color]
                for color_bounds in (actual_bounds, expected_bounds)
                if color in color_bounds
            ]
            # What only one list has must be too small to see.
            error = bounds[0] - bounds[1] if len(bounds) == 2 else np.diff(bounds[0], axis=0)
            if abs(error).max() > tolerance:
                return False
        return True


def _evaluate_channels(rig: Rig, frames: np.ndarray) -> dict[str, np.ndarray]:
    channels = {name: rig.controller.get(name, channel.rest) for name, channel in CHANNELS.items()}
    for name, fcurve in get_channel_fcurves(rig.controller).items():
        is_muted = fcurve.mute or (fcurve.group and fcurve.group.mute)
        if not (is_muted or fcurve.is_empty):
            channels[name] = np.array([fcurve.evaluate(frame) for frame in frames.tolist()])
    return channels


def _bound_by_color(polygons: Sequence[Polygon]) -> dict[object, np.ndarray]:
    """Return the minimum and maximum point, (2, 2), of the polygons of each colour."""
    bounds = {}
    for color in {polygon.color for polygon in polygons}:
        points = np.concatenate([polygon.points for polygon in polygons if polygon.color == color])
        bounds[color] = np.array([points.min(axis=0), points.max(axis=0)])
    return bounds
