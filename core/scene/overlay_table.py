"""Overlay instances as arrays, timed in frames."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.timing import seconds_to_frames
from .overlays import ROLES, OverlayInstance, OverlayShape

UNBOUNDED_FRAME = 1e7
"""Replaces an infinite start or end. It is beyond any scene, and finite in float32."""
_FRAME_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class OverlayTable:
    """One row for each instance, sorted by start. It is visible strictly between start and end."""

    shapes: Sequence[OverlayShape]
    shape_indices: np.ndarray
    start_frames: np.ndarray
    end_frames: np.ndarray
    boxes: np.ndarray
    """(row_count, 4): x, y, width and height."""
    x_velocities: np.ndarray
    """Frame units per frame."""

    @classmethod
    def from_instances(
        cls, instances: Iterable[OverlayInstance], fps: float, start_frame: int
    ) -> Self:
        """Tabulate `instances`, whose times count from `start_frame`."""
        instances = sorted(instances, key=lambda instance: instance.start)
        shapes: dict[OverlayShape, int] = {}
        indices = np.array(
            [shapes.setdefault(instance.shape, len(shapes)) for instance in instances]
        )
        rows = np.array(
            [
                (item.start, item.end, item.x_velocity, item.x, item.y, item.width, item.height)
                for item in instances
            ]
        )
        frames = start_frame + seconds_to_frames(rows[:, :2].T, fps) - _FRAME_TOLERANCE
        starts, ends = frames.clip(-UNBOUNDED_FRAME, UNBOUNDED_FRAME)
        return cls(list(shapes), indices, starts, ends, rows[:, 3:], rows[:, 2] / fps)


def group_by_role(instances: Iterable[OverlayInstance]) -> dict[str, list[OverlayInstance]]:
    """Return the non-empty `instances` of each role, from back to front."""
    groups = defaultdict(list)
    for instance in instances:
        if instance.shape.loops:
            groups[instance.role].append(instance)
    return {role: groups[role] for role in ROLES if role in groups}
