"""Evaluates a scene description into a display list for each frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np

from ..anatomy.parts import PARTS
from ..animation.keyframes import Keyframes
from ..base.timing import frames_to_seconds
from .contours import Affine, MorphContours
from .description import CalloutLayer, HeadDescription, HeadLayout, PartGeometry, SceneDescription
from .display_list import DisplayList
from .layers import FrameBlock, Layer, OverlayLayer, PartLayer
from .overlay_table import OverlayTable, group_by_role
from .styles import PartStyle

BLOCK_FRAME_COUNT = 32
"""Frames that are evaluated at once."""


def evaluate_scene(scene: SceneDescription, frames: Sequence[int]) -> Iterator[DisplayList]:
    """Yield the display list of each of `frames`."""
    width, height = scene.size
    to_pixels = Affine(min(scene.size), -1j * min(scene.size), complex(width, height) / 2)
    layers = [
        _create_head_layers(scene, head, layout, to_pixels)
        for head, layout in zip(scene.heads, scene.layout.heads, strict=True)
    ]
    for role, instances in group_by_role(scene.layout.overlays).items():
        table = OverlayTable.from_instances(instances, float(scene.fps), scene.start_frame)
        layers[-1].append(OverlayLayer(table, scene.role_colors[role], to_pixels))

    for start in range(0, len(frames), BLOCK_FRAME_COUNT):
        block_frames, polygons = np.array(frames[start : start + BLOCK_FRAME_COUNT]), []
        for head, head_layers in zip(scene.heads, layers, strict=True):
            channels = interpolate_keyframes(head.keyframes, block_frames - scene.start_frame)
            block = FrameBlock(block_frames, float(scene.fps), channels)
            polygons += (layer.evaluate(block) for layer in head_layers)
        for index in range(len(block_frames)):
            frame_polygons = tuple(chain.from_iterable(layer[index] for layer in polygons))
            yield DisplayList(width, height, scene.background, frame_polygons)


def interpolate_keyframes(
    keyframes: Mapping[str, Keyframes], frames: np.ndarray
) -> dict[str, np.ndarray]:
    """Return each channel's value in `frames`, (frame_count,), which must be ascending."""
    channels = {}
    for name, keys in keyframes.items():
        # Slicing keeps the cost of a block independent of the length of the animation.
        nearby = _slice_keyframes(keys, frames[0], frames[-1])
        channels[name] = np.interp(frames, nearby.frames, nearby.values)
    return channels


def slice_scene(scene: SceneDescription, indices: range) -> SceneDescription:
    """Return a silent scene of the frames at `indices`, with only their keyframes and overlays."""
    frames = scene.frames[indices.start : indices.stop]
    first, last = frames[0] - scene.start_frame, frames[-1] - scene.start_frame
    heads = []
    for head in scene.heads:
        keyframes = {name: _slice_keyframes(k, first, last) for name, k in head.keyframes.items()}
        heads.append(replace(head, keyframes=keyframes))
    start, end = (frames_to_seconds(frame, float(scene.fps)) for frame in (first - 1, last + 1))
    overlays = tuple(o for o in scene.layout.overlays if o.start < end and o.end > start)
    layout = replace(scene.layout, overlays=overlays)
    return replace(scene, frames=frames, heads=tuple(heads), layout=layout, audio_clips=())


def _slice_keyframes(keys: Keyframes, first_frame: int, last_frame: int) -> Keyframes:
    first, last = keys.frames.searchsorted([first_frame, last_frame])
    nearby = slice(max(first - 1, 0), last + 1)
    return Keyframes(keys.frames[nearby], keys.values[nearby])


_sample_geometry = lru_cache(maxsize=128)(MorphContours.from_geometry)


def _create_head_layers(
    scene: SceneDescription, head: HeadDescription, layout: HeadLayout, frame_to_pixels: Affine
) -> list[Layer]:
    viewport = layout.viewport
    scale = max(viewport.width, viewport.height) / layout.views.span_mm
    head_to_pixels = frame_to_pixels @ Affine(scale, 1j * scale, complex(*viewport.center))
    to_pixels = {
        view: head_to_pixels
        @ Affine(transform.scale[0], 1j * transform.scale[1], complex(*transform.offset))
        for view, transform in layout.views.transforms.items()
    }
    layers: list[Layer] = [
        PartLayer(
            _sample_geometry(geometry),
            head.part_styles[name],
            to_pixels[PARTS[name].view],
            [_sample_geometry(scene.parts[collider]) for collider in geometry.colliders],
            geometry.particle_path and _sample_geometry(geometry.particle_path),
        )
        for name, geometry in scene.parts.items()
        if head.part_styles[name].visible
    ]
    for callout in layout.callouts:
        contours = MorphContours.from_geometry(_get_callout_geometry(callout))
        style = PartStyle(fill=scene.role_colors[callout.role])
        layers.append(PartLayer(contours, style, to_pixels[callout.view]))
    return layers


def _get_callout_geometry(callout: CalloutLayer) -> PartGeometry:
    contours = (
        loop * (instance.width, instance.height) + (instance.x, instance.y)
        for instance in callout.instances
        for loop in instance.shape.loops
    )
    return PartGeometry(tuple(contours), callout.morph_targets)
