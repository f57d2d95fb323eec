import bpy
import pytest

from articulens.addon.blender.materials import FILL_SLOT, copy_shader_color
from articulens.addon.rig.styles import (
    is_highlighted,
    read_style,
    set_overlay_tint,
    set_unmeasured_parts,
)
from articulens.core.base.color import color_to_hex
from articulens.core.scene.styles import load_style, load_style_presets


def summarize_style(style):
    part_styles = {
        name: (
            color_to_hex(part_style.fill),
            color_to_hex(part_style.line),
            round(part_style.width, 3),
            part_style.visible,
        )
        for name, part_style in style.part_styles.items()
    }
    return (
        part_styles,
        {name: color_to_hex(value) for name, value in style.palette.items()},
        style.highlights,
    )


def get_fill_color(part):
    return color_to_hex(part.material_slots[FILL_SLOT].material.diffuse_color[:])


def test_each_preset_replaces_the_previous_style(scene, import_speech):
    rig = import_speech()
    for name in [*load_style_presets(), "textbook"]:
        bpy.ops.articulens.restyle(style=name)
        style, tongue = load_style(name), rig.parts["tongue"]
        assert get_fill_color(tongue) == color_to_hex(style.part_styles["tongue"].fill)
        assert tongue.hide_render != style.part_styles["tongue"].visible
        assert color_to_hex((*scene.world.color, 1)) == color_to_hex(style.palette["background"])


def test_edits_from_the_panel_and_the_tabs_round_trip_through_a_style_file(
    scene, import_speech, tmp_path
):
    rig = import_speech(style="chalkboard")
    parts = rig.parts
    parts["tongue"].material_slots[FILL_SLOT].material.diffuse_color = (0, 0, 1, 0.4)
    parts["tongue"].articulens_width = 1.2
    parts["palate"].data.bevel_depth = 0.009
    parts["spine"].articulens_shown = False
    parts["velum"].articulens_highlight = True
    scene.world.color = (1, 0, 0)
    edited = read_style(rig)
    assert summarize_style(edited)[0]["tongue"][::2] == ("#0000ff66", 1.2)
    assert not edited.part_styles["spine"].visible

    bpy.ops.articulens.save_style(filepath=str(tmp_path / "mine"))
    bpy.ops.articulens.restyle(style="line")
    assert not is_highlighted(parts["velum"])
    bpy.ops.articulens.load_style(filepath=str(tmp_path / "mine.json"))
    assert summarize_style(read_style(rig)) == summarize_style(edited)


def test_removing_highlights_and_tints_restores_the_style_and_keeps_edits(scene, import_speech):
    rig = import_speech(highlight="tongue")
    tongue, preset = rig.parts["tongue"], load_style("textbook")
    assert get_fill_color(tongue) == color_to_hex(preset.palette["accent"])
    tongue.articulens_width = 0.1
    set_unmeasured_parts(rig, ["tongue", "velum"])
    set_overlay_tint(rig, (0, 0, 1, 1))
    assert [rig.parts[name].hide_render for name in ("tongue", "front_upper_teeth")] == [0, 1]
    set_overlay_tint(rig, None)
    set_unmeasured_parts(rig, [])
    tongue.articulens_highlight = False
    assert get_fill_color(tongue) == color_to_hex(preset.part_styles["tongue"].fill)
    assert tongue.articulens_width == pytest.approx(0.1)
    assert summarize_style(read_style(rig))[0]["velum"] == summarize_style(preset)[0]["velum"]


def test_the_shader_and_the_viewport_colour_follow_each_other(scene, import_speech):
    material = import_speech().parts["tongue"].material_slots[FILL_SLOT].material
    material.diffuse_color = (0, 1, 0, 1)
    evaluated = material.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert evaluated.node_tree.nodes["Emission"].inputs[0].default_value[:] == (0, 1, 0, 1)
    material.node_tree.nodes["Emission"].inputs[0].default_value = (0, 0, 1, 1)
    copy_shader_color(material)
    assert material.diffuse_color[:] == (0, 0, 1, 1)


def test_selecting_a_part_in_the_list_makes_it_the_keyframed_part(scene, import_speech):
    tongue = import_speech().parts["tongue"]
    scene.articulens_part = scene.objects.find(tongue.name)
    assert bpy.context.view_layer.objects.active == tongue
    bpy.ops.articulens.key_look()
    assert tongue.material_slots[FILL_SLOT].material.animation_data.action


def test_a_scenes_own_world_changes_only_on_request(scene, import_speech):
    scene.world = user_world = bpy.data.worlds.new("Own")
    scene.collection.objects.link(bpy.data.objects.new("Own", None))
    import_speech(style="chalkboard")
    assert (scene.world, user_world.color[:]) == (user_world, pytest.approx((0.05,) * 3, abs=0.001))
    bpy.ops.articulens.set_up_rendering()
    assert color_to_hex((*scene.world.color, 1)) == color_to_hex(
        load_style("chalkboard").palette["background"]
    )


def test_airflow_and_voicing_turn_off_and_on(scene, import_speech):
    parts = import_speech(hide="Airflow").parts
    assert (scene.articulens_airflow, scene.articulens_voicing) == (False, True)
    scene.articulens_airflow, scene.articulens_voicing = True, False
    assert [parts[name].hide_render for name in ("nose_air", "puff", "voicing")] == [0, 0, 1]


def test_a_bad_style_or_part_changes_nothing(scene, import_speech):
    rig = import_speech()
    before = summarize_style(read_style(rig))
    with pytest.raises(RuntimeError, match="no part 'tail'"):
        bpy.ops.articulens.restyle(style="line", highlight="tail")
    assert summarize_style(read_style(rig)) == before
