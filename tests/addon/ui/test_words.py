import bpy
import pytest

from articulens.addon.blender.sound_strips import get_strips
from articulens.addon.document.storage import get_stored_options
from articulens.addon.rig import find_rigs
from articulens.addon.ui.settings import get_clip_options
from articulens.core.base.channels import LIP_CLOSURE_THRESHOLD


def test_typed_words_apply_to_a_recording_only_on_request(scene):
    scene.articulens.text = "ship"
    assert get_clip_options(scene).text is None
    scene.articulens.use_words = True
    assert get_clip_options(scene).text == "ship"


def test_use_the_words_without_words_is_explained(scene, import_speech):
    scene.articulens.use_words = True
    with pytest.raises(RuntimeError, match="type them or turn it off"):
        import_speech()


def test_text_alone_is_silent_and_takes_its_pace(scene, import_speech):
    import_speech()
    scene.articulens.text = "amiable"
    bpy.ops.articulens.show_text()
    normal_end_frame, scene.articulens.pace = scene.frame_end, 0.5
    bpy.ops.articulens.show_text()
    assert scene.frame_end > 1.3 * normal_end_frame and not get_strips(scene)


def test_the_chart_stops_at_the_key_pose_and_accumulates_no_actions(scene):
    bpy.ops.articulens.show_sound(symbol="m", language="en")
    controller = find_rigs(scene)[0].controller
    assert controller["La"] <= LIP_CLOSURE_THRESHOLD and controller["voicing"] > 0.5
    bpy.ops.articulens.show_sound(symbol="a", language="zh")
    assert controller["La"] > 0.4
    assert len(bpy.data.actions) == 1


def test_the_chart_previews_a_phone_without_replacing_a_lesson(scene, import_speech):
    controller = import_speech("a").controller
    scene.frame_set(4)
    opening = controller["La"]
    bpy.ops.articulens.show_sound(symbol="m", language="en")
    evaluated = controller.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert evaluated["La"] <= LIP_CLOSURE_THRESHOLD < opening
    scene.frame_set(4)
    assert controller["La"] == opening
    assert bpy.data.actions.keys() == [strip.name for strip in get_strips(scene)] == ["a"]


@pytest.mark.parametrize("next_source", ["text", "recording"])
def test_the_words_of_one_lesson_do_not_carry_over_to_the_next(scene, import_speech, next_source):
    settings = scene.articulens
    settings.text, settings.caption, settings.speed = "wabbit", "rabbit", 0.5
    settings.compare_text = settings.compare_caption = "rabbit"
    bpy.ops.articulens.show_text()
    bpy.ops.articulens.show_text()
    assert len(find_rigs(scene)) == 2
    settings.text, settings.caption = "ship", "rabbit"
    bpy.ops.articulens.show_text() if next_source == "text" else import_speech()
    (rig,) = find_rigs(scene)
    options = get_stored_options(rig)
    assert (options.caption, options.compare_caption, options.speed) == ("rabbit", None, 0.5)
    assert settings.compare_text == settings.compare_caption == ""
