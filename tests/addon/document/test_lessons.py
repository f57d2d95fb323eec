"""Lessons in a scene. The tracks are synthesized by rule, so that no test depends on a model."""

import re
import xml.etree.ElementTree as ElementTree

import bpy
import numpy as np
import pytest

import articulens
from articulens.addon import registration
from articulens.addon.blender.fcurves import get_channel_fcurves, get_fcurves, read_channels
from articulens.addon.document.animation import get_animation_range
from articulens.addon.document.playhead import get_current_phone_index
from articulens.addon.document.storage import (
    get_stored_options,
    get_stored_phones,
    load_stored_clips,
)
from articulens.addon.rig import UNITS_PER_MM, find_rigs
from articulens.addon.rig.captions import CAPTION_TAG
from articulens.addon.rig.overlay_meshes import fill_static_mesh
from articulens.core.scene.overlays import OverlayInstance
from articulens.core.scene.paths import contains_points
from articulens.core.scene.text import layout_text

ops = bpy.ops.articulens


def read_keyframes(rig):
    return read_channels(rig.controller, get_animation_range(rig).frames)


def are_channels_equal(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[n], second[n]) for n in first)


def get_overlay_vertices(scene, layer, frame):
    """Return the vertices of an overlay layer, where the frame's shorter side is 1 long."""
    scene.frame_set(frame)
    (overlay_object,) = (obj for obj in scene.objects if obj.get(CAPTION_TAG) == layer)
    mesh = overlay_object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([vertex.co[:2] for vertex in mesh.vertices]).reshape(-1, 2)


def create_static_mesh(instances):
    fill_static_mesh(mesh := bpy.data.meshes.new("Expected"), instances)
    return mesh


def get_part_object_names():
    return {obj.name for obj in bpy.data.objects if CAPTION_TAG not in obj}


def get_phone_center_frames(scene, rig):
    """Return the frame at the centre of each phone, in each pass."""
    animation_range, phones = (
        get_animation_range(rig),
        load_stored_clips(scene, rig)[0].track.phones,
    )
    return [
        animation_range.start + round((p.start + p.end) / 2 * animation_range.fps) for p in phones
    ]


def test_sip_captioned_ship_still_shows_s(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sip"))
    (rig,) = find_rigs(scene)
    uncaptioned = read_keyframes(rig)
    ops.import_speech(filepath=synthesize_source("sip"), caption="ship")
    assert are_channels_equal(read_keyframes(rig), uncaptioned)
    assert [phone.text for phone in get_stored_phones(rig)] == ["s", "ɪ", "p"]
    assert len(get_overlay_vertices(scene, "accent, timed", get_phone_center_frames(scene, rig)[0]))


def test_the_highlight_follows_the_phones_in_a_file_opened_without_the_add_on(
    scene, synthesize_source, tmp_path
):
    ops.import_speech(filepath=synthesize_source("sip"), caption="sip", repeat=True, speed=0.25)
    frames = get_phone_center_frames(scene, find_rigs(scene)[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "lesson.blend"))
    registration.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "lesson.blend"), use_scripts=False)
        highlights = [
            get_overlay_vertices(bpy.context.scene, "accent, timed", frame)
            for frame in (1, *frames)
        ]
    finally:
        registration.register()
    assert not len(highlights[0])
    x_positions = np.reshape([corners[:, 0].mean() for corners in highlights[1:]], (3, 3))
    assert (np.diff(x_positions[0]) > 0.01).all()
    assert np.allclose(x_positions, x_positions[0])


@pytest.mark.parametrize("caption", ['=1+1 "a" {0} 100% %d', "</svg><b>'\\n #frame"])
def test_any_caption_stays_text(scene, synthesize_source, tmp_path, caption):
    ops.import_speech(
        filepath=synthesize_source("sip"), caption=caption, sounds="none", size="160x90"
    )
    expected_mesh = create_static_mesh(layout_text(caption, "text", 0, 0, 1))
    assert len(get_overlay_vertices(scene, "text", 1)) == len(expected_mesh.vertices)
    assert get_stored_options(find_rigs(scene)[0]).caption == caption
    ops.render_video(filepath=str(svg := tmp_path / "still.svg"))
    tags = {re.sub("{.*}", "", element.tag) for element in ElementTree.parse(svg).iter()}
    assert tags <= {"svg", "clipPath", "g", "rect", "path"}


@pytest.mark.parametrize("character", "绿ǜ%")
def test_a_glyph_with_several_contours_is_filled_exactly(scene, character):
    (shape,) = (glyph.shape for glyph in layout_text(character, "text", 0, 0, 1))
    xs, ys = np.meshgrid(*2 * [np.linspace(-0.3, 1.2, 300)])
    area = np.mean(contains_points(shape, np.stack([xs.ravel(), ys.ravel()], axis=1))) * 1.5**2
    filled_area = sum(
        face.area for face in create_static_mesh([OverlayInstance(shape, "text", 0, 0)]).polygons
    )
    assert filled_area == pytest.approx(area, rel=0.04)


def test_a_correction_changes_its_own_keys_and_keeps_those_edited_by_hand(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sad cat"))
    (rig,) = find_rigs(scene)
    frames = get_phone_center_frames(scene, rig)
    get_channel_fcurves(rig.controller)["Lw"].keyframe_points.insert(frames[4], 1.2)
    before = read_keyframes(rig)
    ops.correct_sound(index=0, sound="[m]")
    changed = (
        np.flatnonzero(np.any([read_keyframes(rig)[n] != before[n] for n in before], axis=0)) + 1
    )
    assert frames[0] in changed
    assert changed.max() <= frames[1]
    assert read_keyframes(rig)["La"][frames[0] - 1] <= 0
    assert read_keyframes(rig)["Lw"][frames[4] - 1] == pytest.approx(1.2)
    assert min(scene.timeline_markers, key=lambda marker: marker.frame).name.strip() == "[m]"

    ops.update_lesson(speed=0.5)
    assert get_stored_phones(rig)[0].text == "m"
    assert read_keyframes(rig)["Lw"][2 * (frames[4] - 1)] == pytest.approx(1.2, abs=0.1)


def test_a_dragged_marker_moves_the_boundary_in_the_recordings_own_time(
    scene, synthesize_source, tmp_path
):
    ops.import_speech(filepath=synthesize_source("sad"), speed=0.5)
    user_marker = scene.timeline_markers.new("Mine", frame=3)
    marker = next(marker for marker in scene.timeline_markers if "æ" in marker.name)
    marker.frame += 3
    seconds = (marker.frame - 1) / 24 / 2
    ops.follow_markers()
    ops.save_sounds(filepath=str(textgrid_path := tmp_path / "sad.TextGrid"))
    assert articulens.read_track(textgrid_path).phones[1].start == pytest.approx(seconds, abs=1e-3)
    assert user_marker in scene.timeline_markers.values()


def test_seeking_reaches_every_phone_even_between_frames(scene):
    ops.import_speech(text="strengths split", pace=2, fps=12)
    (rig,) = find_rigs(scene)
    for index in range(len(get_stored_phones(rig))):
        ops.go_to_sound(index=index)
        assert get_current_phone_index(scene, rig) == index


def test_a_second_recording_is_added_overlaid_and_removed_completely(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("ship"), caption="ship", waveform=True, pitch=True)
    (first,) = find_rigs(scene)
    single_channels, objects, materials = (
        read_keyframes(first),
        get_part_object_names(),
        bpy.data.materials.keys(),
    )
    ops.update_lesson(compare=synthesize_source("ship", speaker="learner"))
    (second,) = (rig for rig in find_rigs(scene) if rig != first)
    assert second.controller.location.x > first.controller.location.x + 1
    assert (
        len(read_keyframes(second)["La"])
        == len(read_keyframes(first)["La"])
        > 2 * len(single_channels["La"])
    )
    ops.update_lesson(overlay=True)
    assert (second.controller.location - first.controller.location).xz.length < 1e-6
    ops.update_lesson(compare="")
    assert get_part_object_names() == objects
    assert set(bpy.data.materials.keys()) == set(materials)
    assert all(
        np.allclose(read_keyframes(first)[name], single_channels[name], atol=1e-3)
        for name in single_channels
    )
    assert get_stored_options(first).caption == "ship"


def test_a_failed_update_leaves_the_lesson_as_it_was(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sip"), caption="sip")
    (rig,) = find_rigs(scene)
    before = get_stored_options(rig)
    for keywords, cause in (
        ({"compare": "/no.wav"}, "no.wav"),
        ({"trim_start": 9}, "leaves nothing"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            ops.update_lesson(**keywords)
    assert get_stored_options(rig) == before


def test_handouts_hold_each_phone_and_leave_the_scene_as_it_was(scene, synthesize_source, tmp_path):
    ops.import_speech(
        filepath=synthesize_source("sip"), caption="sip", size="160x160", part_names="en"
    )
    (rig,) = find_rigs(scene)
    before, caption = read_keyframes(rig), get_overlay_vertices(scene, "text", 1)
    ops.render_video(filepath=str(tmp_path / "poses"), format="svg-poses")
    poses = sorted((tmp_path / "poses").iterdir())
    assert [pose.name for pose in poses] == ["01-s.svg", "02-ɪ.svg", "03-p.svg"]
    assert len({pose.read_bytes() for pose in poses}) == 3
    ops.render_video(filepath=str(tmp_path / "sheet.png"), format="sheet")
    width, height = bpy.data.images.load(str(tmp_path / "sheet.png")).size
    cell = ElementTree.parse(poses[0]).getroot().attrib
    assert (width, height) in [
        (n * int(cell["width"]), -(-3 // n) * int(cell["height"])) for n in (2, 3)
    ]
    assert are_channels_equal(read_keyframes(rig), before)
    assert np.array_equal(get_overlay_vertices(scene, "text", 1), caption)


def test_the_dot_of_a_name_stays_on_its_moving_part(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sad"), part_names="en", view="front")
    frames = 1, get_phone_center_frames(scene, find_rigs(scene)[0])[1]
    for layer in ("dots", "pointers"):
        closed, opened = (get_overlay_vertices(scene, layer, frame) for frame in frames)
        distances = np.linalg.norm(opened - closed, axis=1)
        assert distances.max() > 5 * UNITS_PER_MM
    assert distances[[0, 15, 16, 31]].max() == 0


def test_rendering_updates_a_saved_lesson_and_keeps_its_edited_keys(
    scene, synthesize_source, tmp_path
):
    ops.import_speech(filepath=synthesize_source("sad cat"), caption="sad cat", pitch=True)
    get_channel_fcurves(find_rigs(scene)[0].controller)["Lw"].keyframe_points.insert(25, 1.2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "old.blend"), copy=True)
    articulens.render(
        tmp_path / "old.blend", tmp_path / "new.blend", caption="mad cat", correct="1=M"
    )
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "new.blend"))
    (rig,) = find_rigs(bpy.context.scene)
    assert (get_stored_options(rig).caption, get_stored_options(rig).pitch) == ("mad cat", True)
    assert get_stored_phones(rig)[0].text == "m"
    assert read_keyframes(rig)["Lw"][24] == pytest.approx(1.2)


def test_captions_follow_a_new_frame_rate_and_free_nothing_inside_its_handler(
    scene, synthesize_source
):
    ops.import_speech(filepath=synthesize_source("sip"), caption="sip", waveform=True)
    (rig,) = find_rigs(scene)
    highlights = get_overlay_vertices(
        scene, "accent, timed", get_phone_center_frames(scene, rig)[2]
    )
    meshes = {mesh.session_uid for mesh in bpy.data.meshes}
    scene.render.fps = 60
    bpy.context.view_layer.update()
    assert get_animation_range(rig).fps == 60
    assert {mesh.session_uid for mesh in bpy.data.meshes} == meshes
    assert np.allclose(
        get_overlay_vertices(scene, "accent, timed", get_phone_center_frames(scene, rig)[2]),
        highlights,
        atol=0.03,
    )


def test_a_silent_recording_has_an_empty_pitch_contour(scene):
    ops.import_speech(text="/s/", pitch=True, waveform=True)
    assert len(get_overlay_vertices(scene, "muted", 1)) == 8


def test_lesson_changes_keep_one_action_for_each_recording(scene, synthesize_source):
    ops.import_speech(filepath=synthesize_source("sip"))
    controller = find_rigs(scene)[0].controller
    controller.keyframe_insert("location", frame=1)
    for keywords in ({"speed": 0.5}, {"repeat": True}, {"trim_start": 0.1}):
        ops.update_lesson(**keywords)
    assert "location" in {fcurve.data_path for fcurve in get_fcurves(controller)}
    for words in ("ma", "sad", "ma"):
        ops.import_speech(filepath=synthesize_source(words))
    assert bpy.data.actions.keys() == ["ma", "sad", "sip"]
    assert bpy.data.sounds.keys() == ["ma"]
    for _ in range(3):
        ops.update_lesson(compare=synthesize_source("ma", "learner"))
    assert len(bpy.data.actions) == 4


def test_a_correction_with_a_new_speed_overrides_only_the_edits_in_its_phone(
    scene, synthesize_source
):
    ops.import_speech(filepath=synthesize_source("sad cat"))
    (rig,) = find_rigs(scene)
    frames = get_phone_center_frames(scene, rig)
    for frame in (frames[0], frames[4]):
        get_channel_fcurves(rig.controller)["La"].keyframe_points.insert(frame, 1.2)
    ops.update_lesson(correct="1=M", speed=0.5)
    assert read_keyframes(rig)["La"][2 * (frames[0] - 1)] <= 0
    assert read_keyframes(rig)["La"][2 * (frames[4] - 1)] == pytest.approx(1.2, abs=0.1)


def test_a_marker_moves_its_own_phone_in_a_reopened_trimmed_lesson(
    scene, synthesize_source, tmp_path
):
    ops.import_speech(filepath=synthesize_source("sad cat moves"), trim_start=0.6, speed=0.5)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    (rig,) = find_rigs(bpy.context.scene)
    old_starts = [phone.start for phone in get_stored_phones(rig)]
    bpy.context.scene.timeline_markers[2].frame += 2
    ops.follow_markers()
    new_starts = [phone.start for phone in get_stored_phones(rig)]
    assert np.flatnonzero(np.subtract(new_starts, old_starts)).tolist() == [2]


def test_an_explicit_default_applies_to_a_saved_lesson(scene, synthesize_source, tmp_path):
    slow, normal = tmp_path / "slow.blend", tmp_path / "normal.blend"
    articulens.render(synthesize_source("sip"), slow, speed=0.5, waveform=True, pitch=True)
    with pytest.raises(articulens.ArticulensError, match="`hear` applies to a comparison"):
        articulens.render(slow, normal, hear="both")
    articulens.render(slow, normal, speed=1, waveform=False)
    bpy.ops.wm.open_mainfile(filepath=str(normal))
    options = get_stored_options(find_rigs(bpy.context.scene)[0])
    assert (options.speed, options.waveform, options.pitch) == (1, False, True)


def test_render_video_keeps_files_whose_names_were_not_typed(scene, synthesize_source, tmp_path):
    directory = tmp_path / "poses"
    for word in ("sips", "sip"):
        ops.import_speech(filepath=synthesize_source(word), caption=word, size="160x160")
        ops.render_video(filepath=str(directory), format="svg-poses")
    assert sorted(path.name for path in directory.iterdir()) == ["01-s.svg", "02-ɪ.svg", "03-p.svg"]
    for typed_path, format_name, user_file in [
        (directory, "svg-poses", directory / "01-s.svg"),
        (tmp_path / "lesson", "png", tmp_path / "lesson.png"),
    ]:
        user_file.write_text("edited")
        with pytest.raises(RuntimeError, match="so it was kept"):
            ops.render_video(filepath=str(typed_path), format=format_name)
        assert user_file.read_text() == "edited"


def test_an_option_without_effect_on_a_saved_lesson_is_refused(scene, tmp_path):
    articulens.render(None, path := tmp_path / "3d.blend", text="ma1", view="3d")
    for keywords in ({"part_names": "en"}, {"label": "Ann"}):
        with pytest.raises(articulens.ArticulensError, match=f"`{next(iter(keywords))}` .*applies"):
            articulens.render(path, tmp_path / "a.png", **keywords)
