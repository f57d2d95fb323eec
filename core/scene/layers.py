"""Layers turn a block of frames into polygons: a part, a callout, or the overlays of one role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..anatomy.collision import ArrayCollisionBackend, resolve_collisions
from ..anatomy.morph_weights import compute_morph_weights
from ..anatomy.tongue import COLLISION_RAY_ORIGIN_MM
from ..base.channels import CHANNELS
from ..base.color import Color
from ..base.timing import frames_to_seconds
from .contours import Affine, MorphContours
from .display_list import Polygon
from .geometry import MAX_MORPH_WEIGHT, PARTICLE_COUNT, PARTICLES_PER_SECOND
from .overlay_table import OverlayTable
from .styles import PartStyle

FramePolygons = Sequence[tuple[Polygon, ...]]
"""The polygons of each frame of a block, from back to front."""

_MIN_SIZE_PIXELS = 0.01
"""A part that has shrunk below this, such as the airflow in a pause, is not drawn."""


@dataclass(frozen=True, eq=False)
class FrameBlock:
    """Frame numbers, (frame_count,), and the channel values of one head in those frames."""

    frames: np.ndarray
    fps: float
    channels: Mapping[str, np.ndarray]

    @cached_property
    def weights(self) -> dict[str, np.ndarray]:
        """Every channel and morph weight, (frame_count,) each."""
        pose = {name: channel.rest for name, channel in CHANNELS.items()} | dict(self.channels)
        values = pose | compute_morph_weights(pose)
        rows = np.broadcast_arrays(self.frames, *values.values())[1:]
        return dict(zip(values, np.clip(rows, -MAX_MORPH_WEIGHT, MAX_MORPH_WEIGHT), strict=True))


class Layer(Protocol):
    """A source of polygons in pixel coordinates."""

    def evaluate(self, block: FrameBlock, /) -> FramePolygons:
        """Return the polygons of each frame of `block`."""
        ...


@dataclass(frozen=True, eq=False)
class PartLayer:
    """A part's fill and line. The line is outside a closed contour, and centred on an open one."""

    contours: MorphContours
    style: PartStyle
    to_pixels: Affine
    colliders: Sequence[MorphContours] = ()
    particle_path: MorphContours | None = None

    def evaluate(self, block: FrameBlock, /) -> FramePolygons:
        """Return the polygons of each frame of `block`."""
        if not (self.contours.weight_names or self.colliders or self.particle_path):
            return [self._static_polygons] * len(block.frames)
        points = self.contours.evaluate(block.weights)
        points = np.broadcast_to(points, (len(block.frames), points.shape[1]))
        if self.colliders:
            points = self._resolve_collisions(points, block)
        return self._create_polygons(points, self._locate_particles(block))

    @cached_property
    def _static_polygons(self) -> tuple[Polygon, ...]:
        return self._create_polygons(self.contours.rest_points[None], None)[0]

    def _resolve_collisions(self, points: np.ndarray, block: FrameBlock) -> np.ndarray:
        starts, ends = [], []
        for collider in self.colliders:
            vertices = collider.evaluate(block.weights)
            starts.append(np.broadcast_to(vertices, (len(points), vertices.shape[1])))
            ends.append(starts[-1].take(collider.next_indices, axis=1))
        origin = complex(*COLLISION_RAY_ORIGIN_MM)
        backend = ArrayCollisionBackend(origin, np.hstack(starts), np.hstack(ends))
        if self.contours.is_closed:
            return resolve_collisions(points, backend)
        # The smoothing is cyclic, so an open contour is closed by retracing it.
        closed = resolve_collisions(np.hstack([points, points[:, ::-1]]), backend)
        return closed[:, : points.shape[1]]

    def _locate_particles(self, block: FrameBlock) -> tuple[np.ndarray, np.ndarray] | None:
        """Return each copy's position, and its scaled direction: (frame_count, PARTICLE_COUNT)."""
        if self.particle_path is None:
            return None
        paths = self.particle_path.evaluate(block.weights)
        paths = np.broadcast_to(paths, (len(block.frames), paths.shape[1]))
        phases = frames_to_seconds(block.frames, block.fps) * PARTICLES_PER_SECOND % 1
        steps = np.arange(PARTICLE_COUNT) + phases[:, None]
        lengths = abs(np.diff(paths, prepend=paths[:, :1])).cumsum(axis=1)
        # Adding 2 × the frame's index lets one interpolation serve all frames.
        frame_offsets = 2 * np.arange(len(paths))[:, None]
        positions, tangents = (
            np.interp(
                steps / PARTICLE_COUNT + frame_offsets,
                (lengths / lengths[:, -1:] + frame_offsets).ravel(),
                values.ravel(),
            )
            for values in (paths, 1j * self.particle_path.compute_miters(paths))
        )
        scales = np.minimum(steps, PARTICLE_COUNT - steps).clip(max=1)
        return positions, scales * tangents / abs(tangents)

    def _create_polygons(
        self, points: np.ndarray, particles: tuple[np.ndarray, np.ndarray] | None
    ) -> FramePolygons:
        fills = self._compute_fills(points)
        if particles:
            positions, directions = (values[..., None] for values in particles)
            fills = [
                (positions + directions * fill_points[:, None], sizes * PARTICLE_COUNT, color)
                for fill_points, sizes, color in fills
            ]
        fills = [
            (_project(fill_points, self.to_pixels), sizes, color)
            for fill_points, sizes, color in fills
        ]
        extents = abs(points - points[:, :1]).max(axis=1) * abs(self.to_pixels.x_axis)
        has_moved = [True, *((points[1:] != points[:-1]).any(axis=1) | bool(particles)).tolist()]
        frames, polygons = [], ()
        for index, is_visible in enumerate((extents > _MIN_SIZE_PIXELS).tolist()):
            if not is_visible:
                polygons = ()
            elif has_moved[index]:
                polygons = tuple(
                    Polygon(fill_points[index], sizes, color) for fill_points, sizes, color in fills
                )
            frames.append(polygons)
        return frames

    def _compute_fills(self, points: np.ndarray) -> list[tuple[np.ndarray, tuple[int, ...], Color]]:
        """Return the points, contour sizes and colour of the line and then of the fill."""
        contours, style, fills = self.contours, self.style, []
        if style.width and style.line[3]:
            offsets = style.width * contours.compute_miters(points)
            outer, sizes = points + offsets, contours.sizes
            if not contours.is_closed:
                inner = (points - offsets)[:, ::-1]
                outer, sizes = np.hstack([outer, inner]), (2 * sum(sizes),)
            elif style.fill[3] < 1:
                inner = points.take(contours.reversed_indices, axis=1)
                outer, sizes = np.hstack([outer, inner]), 2 * sizes
            # Under an opaque fill the line needs no hole, which halves its edges and avoids a seam.
            fills.append((outer, sizes, style.line))
        if contours.is_closed and style.fill[3]:
            fills.append((points, contours.sizes, style.fill))
        return fills


class OverlayLayer:
    """The overlay instances of one colour."""

    def __init__(self, table: OverlayTable, color: Color, to_pixels: Affine) -> None:
        self._table, self._color, self._to_pixels = table, color, to_pixels
        self._shapes = [
            (np.concatenate(shape.loops) @ [1, 1j], tuple(map(len, shape.loops)))
            for shape in table.shapes
        ]
        self._visible: dict[int, Polygon] = {}

    def evaluate(self, block: FrameBlock, /) -> FramePolygons:
        """Return the polygons of each frame of `block`."""
        table, frames = self._table, []
        candidates = np.flatnonzero(
            (table.start_frames < block.frames.max()) & (table.end_frames > block.frames.min())
        )
        starts, ends = table.start_frames[candidates], table.end_frames[candidates]
        moving = set(candidates[table.x_velocities[candidates] != 0].tolist())
        for frame in block.frames.tolist():
            self._visible = {
                row: (row not in moving and self._visible.get(row)) or self._place(row, frame)
                for row in candidates[(starts < frame) & (frame < ends)].tolist()
            }
            frames.append(tuple(self._visible.values()))
        return frames

    def _place(self, row: int, frame: float) -> Polygon:
        table = self._table
        points, sizes = self._shapes[table.shape_indices[row]]
        x, y, width, height = table.boxes[row].tolist()
        x += table.x_velocities[row] * (frame - table.start_frames[row])
        points = Affine(width, 1j * height, complex(x, y)).apply(points)
        return Polygon(_project(points[None], self._to_pixels)[0], sizes, self._color)


def _project(points: np.ndarray, to_pixels: Affine) -> np.ndarray:
    """Convert complex `points`, (frame_count, ...), to float32 (frame_count, point_count, 2)."""
    pixels = np.ascontiguousarray(to_pixels.apply(points), np.complex64)
    return pixels.view(np.float32).reshape(len(points), -1, 2)
