"""`articulens render` in a subprocess, for the requests that load Blender."""

import subprocess
import sys

import bpy

from articulens.addon.rig import find_rigs

COMMAND = [sys.executable, "-c", "from articulens.cli import main; main()", "render"]


def test_the_3d_view_is_saved_with_its_studio_light(scene, tmp_path):
    flags = ["--text", "see", "--view", "3d", "-o", "a.blend"]
    process = subprocess.run([*COMMAND, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert find_rigs(bpy.context.scene)[0].view == "3d"
    shading = bpy.context.scene.display.shading
    assert (shading.light, shading.studio_light) == ("STUDIO", "paint.sl")
