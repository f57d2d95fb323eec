"""Projects points through a scene's camera."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np
from bpy.types import Object
from mathutils import Matrix

_MIN_FACING_COSINE = 0.99999
"""The cosine of a quarter of a degree."""


@dataclass(frozen=True)
class CameraProjection:
    """A camera's transforms in one frame, for an image of `size` pixels."""

    world_to_camera: Matrix
    camera_to_screen: Matrix
    """Its rows give x and y in pixels times w, then w, then the depth."""
    size: tuple[int, int]
    clip_range: tuple[float, float]
    is_perspective: bool = field(compare=False)

    @classmethod
    def from_camera(cls, camera: Any, depsgraph: Any, size: tuple[int, int]) -> Self:
        """Read the projection of the evaluated object `camera`."""
        render, (width, height) = depsgraph.scene_eval.render, size
        x, y, _, w = camera.calc_matrix_camera(
            depsgraph,
            x=width,
            y=height,
            scale_x=render.pixel_aspect_x,
            scale_y=render.pixel_aspect_y,
        )
        camera_to_screen = Matrix([(w + x) * width / 2, (w - y) * height / 2, w, (0, 0, -1, 0)])
        world_to_camera = camera.matrix_world.normalized().inverted_safe()
        clip_range = camera.data.clip_start, camera.data.clip_end
        return cls(world_to_camera, camera_to_screen, size, clip_range, w[3] == 0)

    def project(self, positions: np.ndarray, to_world: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixels (point_count, 2) and depths of local `positions` (point_count, 3)."""
        matrix = self.camera_to_screen @ self.world_to_camera @ to_world
        linear, translation = _split_matrix(matrix.freeze())
        x, y, w, depths = linear @ positions.T + translation
        points = np.empty((len(positions), 2), np.float32)
        if self.is_perspective:
            w = np.maximum(w, self.clip_range[0])
            x, y = x / w, y / w
        points[:, 0], points[:, 1] = x, y
        return points, depths

    def is_in_frustum(self, obj: Object) -> bool:
        """Return True if any part of the bounding box of `obj` may be visible."""
        matrix = np.array(self.camera_to_screen @ self.world_to_camera @ obj.matrix_world)
        x, y, w, depths = matrix[:, :3] @ np.transpose(obj.bound_box) + matrix[:, 3:]
        (width, height), (near, far) = self.size, self.clip_range
        distances = np.array([x, width * w - x, y, height * w - y, depths - near, far - depths])
        return bool((distances > 0).any(axis=1).all())

    def is_facing_camera(self, to_world: Matrix) -> bool:
        """Return True if one axis of the transform `to_world` points at the camera."""
        cosines = (self.world_to_camera @ to_world).to_3x3().normalized()[2][:]
        return max(map(abs, cosines)) > _MIN_FACING_COSINE


@lru_cache(maxsize=512)
def _split_matrix(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    array = np.array(matrix.copy(), np.float32)  # A frozen matrix may not export a buffer.
    return array[:, :3].copy(), array[:, 3:].copy()
