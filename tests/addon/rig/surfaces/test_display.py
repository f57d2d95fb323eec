import av
import bpy
import numpy as np
import pytest

import articulens
from articulens.addon.render.engine import render_with_engine
from articulens.addon.rig import arrange_views, bake_rig, build_rig, find_rigs
from articulens.addon.rig.styles import apply_style, set_highlighted_parts, set_part_visible
from articulens.addon.rig.surfaces.builder import SURFACE_TAG
from articulens.core.scene.styles import load_style, load_style_presets


def get_visible_names(head):
    head.scene.frame_set(1)
    return {name for name, surface in head.surfaces.items() if not surface.hide_render}


def get_color(head, name):
    head.scene.frame_set(1)
    material = head.surfaces[name].material_slots[0].material
    return np.array(material.evaluated_get(bpy.context.evaluated_depsgraph_get()).diffuse_color)


def test_every_style_shows_the_articulators_in_its_colours(head):
    for name in load_style_presets():
        apply_style(head.rig, style := load_style(name))
        assert {"tongue", "lips", "palate", "upper_teeth", "lower_teeth"} <= get_visible_names(head)
        assert ("skin" in get_visible_names(head)) == style.part_styles["head"].visible
        *fill, opacity = style.part_styles["tongue"].fill
        if opacity:
            assert get_color(head, "tongue")[:3] == pytest.approx(1.1 * np.array(fill), abs=1e-3)
        assert get_color(head, "tongue")[3] == 1


def test_highlighting_and_hiding_a_part_apply_to_its_surface(head):
    base_color = get_color(head, "velum")
    set_highlighted_parts(head.rig, ["velum"])
    assert abs(get_color(head, "velum") - base_color).max() > 0.1
    set_part_visible(head.rig.parts["jaw"], False)
    assert "jaw" not in get_visible_names(head)


def test_the_panel_opens_the_head_and_turns_the_camera(head):
    assert "near skin" not in get_visible_names(head)
    bpy.ops.articulens.show_solid(head="see-through", angle="front")
    assert "near skin" in get_visible_names(head) and 0 < get_color(head, "near skin")[3] < 0.5
    assert np.degrees(head.rig.camera.rotation_euler.z) < -70
    head.rig.camera.location.z = 1
    bpy.ops.articulens.show_solid(head="whole")
    assert get_color(head, "near skin")[3] == head.rig.camera.location.z == 1


def test_going_back_to_a_flat_view_restores_flat_light_and_hides_the_surfaces(head):
    assert head.scene.display.shading.light == "STUDIO"
    arrange_views(head.rig, "side", 1)
    assert head.scene.display.shading.light == "FLAT"
    assert head.surfaces["tongue"].users_collection[0].hide_render
    object_count = len(bpy.data.objects)
    arrange_views(head.rig, "3d", 1)
    assert len(bpy.data.objects) == object_count


def test_a_rig_baked_without_the_3d_view_refuses_that_view(scene):
    bake_rig(rig := build_rig(scene), range(1, 3))
    with pytest.raises(articulens.ArticulensError, match="baked without its 3D view"):
        arrange_views(rig, "3d", 1)


def test_a_saved_scene_moves_without_python(scene, tmp_path):
    articulens.render(None, tmp_path / "ah.blend", text="/ɑ/", language="en", view="3d")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "ah.blend"), use_scripts=False)
    scene = bpy.context.scene
    [teeth] = (obj for obj in scene.objects if obj.get(SURFACE_TAG) == "lower_teeth")
    heights = []
    for frame in (scene.frame_start, (scene.frame_start + scene.frame_end) // 2):
        scene.frame_set(frame)
        heights.append(teeth.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box[0][1])
    assert find_rigs(scene)[0].view == "3d" and heights[1] < heights[0] - 0.05
    owners = [
        datablock for datablock in bpy.data.user_map() if getattr(datablock, "animation_data", None)
    ]
    drivers = [curve.driver for owner in owners for curve in owner.animation_data.drivers]
    assert all(d.is_valid and (d.type != "SCRIPTED" or d.is_simple_expression) for d in drivers)


def test_cycles_shows_what_workbench_does_even_on_a_dark_background(head, require_graphics):
    require_graphics()
    apply_style(head.rig, load_style("chalkboard"))
    head.set_phone_pose("ɑ")
    head.scene.render.resolution_x = head.scene.render.resolution_y = 64
    head.scene.cycles.samples, head.scene.cycles.use_denoising = 4, False
    workbench_pixels, cycles_pixels = (
        render_with_engine(head.scene, (64, 64), engine, False).pixels.astype(int)
        for engine in ("workbench", "cycles")
    )
    tongue = workbench_pixels[..., 0] > workbench_pixels[..., 1] + 25
    assert tongue.mean() > 0.02
    assert np.median(abs(workbench_pixels - cycles_pixels)[tongue][:, :3]) < 15


def test_a_video_shows_the_tongue_moving(scene, tmp_path):
    path = tmp_path / "ah.mp4"
    articulens.render(None, path, text="/ɑ/", language="en", head="cut", size="96x96", fps=3)
    with av.open(path) as video:
        frames = np.array([f.to_ndarray(format="rgb24") for f in video.decode(video=0)], int)
    tongue = frames[..., 0] > frames[..., 1] + 80
    assert tongue.mean(axis=(1, 2)).min() > 0.01
    assert (tongue != tongue[0]).mean(axis=(1, 2)).max() > 0.005
