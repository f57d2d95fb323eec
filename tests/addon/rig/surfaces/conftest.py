import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from articulens.addon.blender.render_settings import set_up_rendering
from articulens.addon.rig import UNITS_PER_MM, arrange_views, build_rig
from articulens.addon.rig.styles import apply_style
from articulens.addon.rig.surfaces.builder import SURFACE_TAG
from articulens.core.base.channels import CHANNELS
from articulens.core.phonetics.demonstration import demonstrate_phone
from articulens.core.scene.styles import load_style
from articulens.core.timeline.key_poses import find_key_pose_frame


class SurfaceProbe:
    """A rig in the 3D view, measured as Blender evaluates it: (z, y, x) in millimetres."""

    def __init__(self):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        self.scene = bpy.context.scene
        set_up_rendering(self.scene)
        self.rig = build_rig(self.scene)
        apply_style(self.rig, load_style("textbook"))
        arrange_views(self.rig, "3d", 1)
        self.scene.camera = self.rig.camera
        self.surfaces = {obj[SURFACE_TAG]: obj for obj in self.scene.objects if SURFACE_TAG in obj}

    def set_pose(self, channels):
        for name, channel in CHANNELS.items():
            self.rig.controller[name] = float(channels.get(name, channel.rest))
        self.rig.controller.update_tag()
        self.scene.frame_set(1)

    def set_phone_pose(self, phone, language="en"):
        track = demonstrate_phone(phone, language, 1)
        frame = find_key_pose_frame(track, track.phones[0])
        self.set_pose({name: values[frame] for name, values in track.channels.items()})

    def read_points(self, name):
        mesh = self.surfaces[name].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        coordinates = np.empty(3 * len(mesh.vertices), np.float32)
        mesh.vertices.foreach_get("co", coordinates)
        return coordinates.reshape(-1, 3) / UNITS_PER_MM

    def build_bvh_tree(self, name):
        faces = [face.vertices[:] for face in self.surfaces[name].data.polygons]
        return BVHTree.FromPolygons(self.read_points(name).tolist(), faces)


@pytest.fixture(scope="module")
def shared_head():
    return SurfaceProbe()


@pytest.fixture
def head():
    return SurfaceProbe()
