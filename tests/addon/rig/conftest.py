from dataclasses import dataclass

import bpy
import numpy as np
import pytest

from articulens.addon.blender.fcurves import create_channel_action
from articulens.addon.rig import UNITS_PER_MM, Rig, build_rig
from articulens.core.animation.keyframes import Keyframes


@dataclass
class RigProbe:
    """Keyframes poses on a rig, and reads the outlines that Blender evaluates."""

    rig: Rig

    def keyframe_poses(self, poses):
        """Keyframe value i of each channel in `poses` at frame i."""
        keys = {
            name: Keyframes(np.arange(len(v)), np.asarray(v, float)) for name, v in poses.items()
        }
        create_channel_action(self.rig.controller, "Poses", keys, 0)

    def read_outline(self, name, frame=None):
        """Return the ordered outline of a part's fill, (point_count, 2) in millimetres."""
        if frame is not None:
            bpy.context.scene.frame_set(frame)
        part = self.rig.parts[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
        mesh = (geometry := part.evaluated_geometry()).mesh  # noqa: F841 (it keeps the mesh alive)
        fill = [face.vertices[:] for face in mesh.polygons if not face.material_index]
        edges = {edge for a, b, c in fill for edge in ((a, b), (b, c), (c, a))}
        successors = {start: end for start, end in edges if (end, start) not in edges}
        contour = [min(successors)]
        while (vertex := successors.pop(contour[-1])) != contour[0]:
            contour.append(vertex)
        assert not successors, f"{name} has more than one contour"
        return np.array([mesh.vertices[vertex].co[:2] for vertex in contour]) / UNITS_PER_MM


@pytest.fixture
def probe(scene):
    return RigProbe(build_rig(scene))
