import doctest
import subprocess
import sys

import bpy
import numpy as np
import pytest

import articulens
from articulens import ArticulensError, Link, animate
from articulens.addon.blender.fcurves import get_fcurves
from articulens.addon.character import nla as nla_module
from articulens.addon.character.stored_links import add_stored_links, read_stored_links
from articulens.api import character as character_api
from articulens.core.base.errors import ArticulensWarning

VISEMES = [f"viseme_{name}" for name in ("PP", "FF", "aa", "ih", "ou")]


def evaluate_frames(read_value, frames=None):
    """Return the result of `read_value` at each of `frames`."""
    scene, values = bpy.context.scene, []
    for frame in frames or range(1, 50):
        scene.frame_set(frame)
        values.append(read_value())
    return np.array(values)


def create_key_reader(face, name):
    return lambda: face.data.shape_keys.key_blocks[name].value


def add_jaw_armature(face, mode):
    armature = bpy.data.objects.new("Skeleton", bpy.data.armatures.new("Skeleton"))
    bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = face.parent = armature
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.new('the "jaw"').tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.pose.bones[0].rotation_mode = mode
    return armature


@pytest.mark.parametrize("fps", [12, 24, 60])
def test_each_closure_reaches_full_weight_at_any_frame_rate(
    scene, create_character, track_path, fps
):
    scene.render.fps = fps
    face = create_character(*VISEMES)
    animate(face, track_path)
    closed = evaluate_frames(create_key_reader(face, "viseme_PP"), range(1, 2 * fps)) == 1
    assert np.count_nonzero(np.diff(closed.astype(int), prepend=0) == 1) == 3


def test_decimated_keyframes_stay_within_the_tolerance(scene, create_character, track_path):
    scene.render.fps = 60
    face = create_character("Open")
    counts, curves = [], []
    for tolerance in (0, 5):
        animate(face, track_path, [Link("La", "Open", source_range=(0, 0.8))], tolerance=tolerance)
        counts.append(len(get_fcurves(face.data.shape_keys)[0].keyframe_points))
        curves.append(evaluate_frames(create_key_reader(face, "Open"), range(1, 100)))
    assert counts[1] < counts[0] / 2
    assert 0 < abs(curves[1] - curves[0]).max() <= 0.0501


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
def test_a_bone_rotates_by_its_range_in_degrees_in_any_rotation_mode(
    create_character, track_path, mode
):
    armature = add_jaw_armature(create_character(), mode)
    bone = armature.pose.bones[0]
    animate(armature, track_path, [Link("viseme:aa", bone.name, "bone", (0, -20))])
    angles = np.degrees(evaluate_frames(lambda: bone.matrix_basis.to_euler().x))
    assert (angles.min(), angles.max()) == pytest.approx((-20, 0), abs=0.01)


def test_shape_keys_bones_and_properties_share_one_action(create_character, track_path):
    face = create_character("Open")
    armature = add_jaw_armature(face, "XYZ")
    armature["drawing"] = 0
    links = [
        Link("La", "Open"),
        Link("Jw", 'the "jaw"', "bone", (0, 0.1), transform="location_z"),
        Link("shape", '["drawing"]', "property", (0, 8)),
        Link("Lw", "scale[1]", "property", (0.5, 1.5), object=face.name),
    ]
    action = animate(armature, track_path, links)
    assert list(bpy.data.actions) == [action]
    assert len(action.slots) == 3
    assert {0, 1, 4, 6, 7} <= set(evaluate_frames(lambda: armature["drawing"]))
    assert np.ptp(evaluate_frames(lambda: face.scale.y)) > 0.3


@pytest.mark.parametrize("nla", [False, True])
def test_several_clips_and_speakers_share_a_scene(scene, create_character, track_path, nla):
    first, second = (
        create_character(*VISEMES),
        create_character("A", "I", "U", "E", "O", name="Other"),
    )
    for face, start in ((first, 1), (second, 101), (first, 301)):
        animate(face, track_path, start_frame=start, nla=nla)
    opening = evaluate_frames(create_key_reader(first, "viseme_aa"))
    assert opening.max() == 1
    assert evaluate_frames(create_key_reader(first, "viseme_aa"), range(301, 350)) == pytest.approx(
        opening
    )
    assert evaluate_frames(create_key_reader(first, "viseme_aa"), range(101, 150)).max() == 0
    assert evaluate_frames(create_key_reader(second, "A"), range(101, 150)).max() == 1
    assert len(first.data.shape_keys.animation_data.nla_tracks) == 1 + nla
    assert scene.frame_end > 310


@pytest.mark.parametrize("nla", [False, True])
def test_the_existing_animation_is_preserved(create_character, track_path, nla):
    face = create_character("Blink", *VISEMES)
    blink = face.data.shape_keys.key_blocks["Blink"]
    for frame, blink.value in ((1, 0), (20, 1), (40, 0)):
        blink.keyframe_insert("value", frame=frame)
    before = evaluate_frames(create_key_reader(face, "Blink"))
    animate(face, track_path, nla=nla)
    assert evaluate_frames(create_key_reader(face, "Blink")) == pytest.approx(before)
    assert evaluate_frames(create_key_reader(face, "viseme_aa")).max() == 1


def test_repeating_a_clip_replaces_it_and_archives_its_action(scene, create_character, examples):
    face = create_character(*VISEMES)
    first, second = (animate(face, examples / "amiable.wav", method="gmm") for _ in range(2))
    animation = face.data.shape_keys.animation_data
    assert (animation.action, list(animation.nla_tracks)) == (second, [])
    assert first.use_fake_user
    assert len(scene.sequence_editor.strips) == 1


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([], "no shape keys with ARKit"),
        ([Link("La", "Missing")], "no shape key 'Missing'"),
        ([Link("La", "jaw", "bone")], "no bone 'jaw'"),
        ([Link("La", "name", "property")], "no property 'name'"),
        ([Link("La", "", "property")], "no property ''"),
        ([Link("La", "Smile", object="Gone")], "no object Gone"),
    ],
)
def test_an_invalid_link_is_reported_and_changes_nothing(
    create_character, track_path, links, message
):
    with pytest.raises(ArticulensError, match=message):
        animate(create_character("Smile"), track_path, links)
    assert not bpy.data.actions


def test_the_panel_finds_controls_and_animates_with_edited_links(create_character, track_path):
    face = create_character("jawOpen", "mouthClose", "mouthPucker")
    bpy.ops.articulens.find_controls()
    assert {link.target for link in read_stored_links(face)} == {
        "jawOpen",
        "mouthClose",
        "mouthPucker",
    }
    face.articulens_character.links[0].target_range = (0.25, 0.25)
    bpy.ops.articulens.add_link()
    bpy.ops.articulens.remove_link()
    bpy.ops.articulens.animate_character(filepath=str(track_path), start_frame=0)
    assert evaluate_frames(create_key_reader(face, "jawOpen"), range(20)) == pytest.approx(0.25)
    assert evaluate_frames(create_key_reader(face, "mouthPucker")).max() > 0.5


def test_stored_links_round_trip(create_character):
    face = create_character("Open")
    links = [Link("viseme:aa", "jaw", "bone", (0, 2), (0.25, 1), "scale_y", face.name)]
    add_stored_links(face, links)
    assert read_stored_links(face) == links


def test_the_panel_writes_the_same_rhubarb_file_as_python(scene, track_path, tmp_path):
    scene.render.fps = 30
    bpy.ops.articulens.save_mouth_shapes(
        filepath=str(track_path), format="rhubarb-dat", folder=str(tmp_path)
    )
    articulens.write_track(articulens.read_track(track_path), tmp_path / "same.dat", fps=30)
    assert (tmp_path / "track_path.dat").read_text() == (tmp_path / "same.dat").read_text()


def test_the_docstring_example_runs(scene, examples, monkeypatch):
    monkeypatch.chdir(examples.parent)
    assert doctest.testmod(character_api) == (0, 3)


def test_animate_without_bpy_raises_an_articulens_error():
    script = "import sys; sys.modules['bpy'] = None; "
    script += "from articulens.api.character import animate; animate(None)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ArticulensError: " in result.stderr.splitlines()[-1]


def test_a_preset_together_with_links_is_refused(create_character, track_path):
    with pytest.raises(ArticulensError, match="`preset` is vrm"):
        animate(create_character("A"), track_path, [Link("La", "A")], preset="vrm")


@pytest.mark.parametrize("nla", [False, True])
def test_a_failure_in_the_panel_leaves_the_scene_unchanged(
    scene, create_character, examples, monkeypatch, nla
):
    face, teeth = create_character(*VISEMES), create_character(*VISEMES, name="Teeth")
    arguments = {"filepath": str(examples / "amiable.wav"), "method": "gmm", "nla": nla}
    bpy.context.view_layer.objects.active = face
    bpy.ops.articulens.animate_character(**arguments)
    teeth.parent = face
    write_fcurve = nla_module.write_fcurve

    def fail_on_teeth(action, owner, *details):
        if owner == teeth.data.shape_keys:
            raise ArticulensError("Injected failure.")
        write_fcurve(action, owner, *details)

    def get_state():
        animation_data = face.data.shape_keys.animation_data
        return (
            [(action.name, action.use_fake_user) for action in bpy.data.actions],
            [strip.name for strip in scene.sequence_editor.strips],
            (animation_data.action, animation_data.action_extrapolation),
            list(animation_data.nla_tracks),
            (teeth.data.shape_keys.animation_data, len(bpy.data.sounds)),
            (scene.frame_end, scene.articulens.use_words),
        )

    monkeypatch.setattr(nla_module, "write_fcurve", fail_on_teeth)
    scene.articulens.use_words = True
    expected = get_state()
    for start_frame in (1, 400):
        with pytest.raises(RuntimeError, match="Injected"):
            bpy.ops.articulens.animate_character(**arguments, start_frame=start_frame)
        assert get_state() == expected


@pytest.mark.parametrize("nla", [False, True])
def test_the_rest_drawing_shows_outside_the_clips(create_character, track_path, tmp_path, nla):
    face = create_character()
    face["drawing"] = 10
    track = articulens.read_track(track_path)
    without_pauses = tmp_path / "cut.json"
    phones = (articulens.Label("ɑ", 0, track.duration),)
    articulens.write_track(articulens.Track(track.channels, phones=phones), without_pauses)
    links = [Link("shape", '["drawing"]', "property", (10, 18))]
    for start in (50, 300, 50):
        animate(face, without_pauses, links, start_frame=start, nla=nla)
    drawings = evaluate_frames(lambda: face["drawing"], [1, 55, 250, 305, 600])
    assert drawings.tolist() == [10, 14, 10, 14, 10]


def test_shape_keys_with_drivers_are_reported(create_character, track_path):
    face = create_character("viseme_aa", "viseme_PP")
    key_blocks = face.data.shape_keys.key_blocks
    key_blocks["viseme_aa"].driver_add("value")
    with pytest.warns(ArticulensWarning, match="Drivers control viseme_aa on Face"):
        animate(face, track_path)
    key_blocks["viseme_PP"].driver_add("value")
    with pytest.raises(ArticulensError, match="Drivers control viseme_PP, viseme_aa"):
        animate(face, track_path)


def test_characters_that_speak_one_recording_share_its_strip(scene, create_character, examples):
    for name in ("Ann", "Bob"):
        animate(create_character(*VISEMES, name=name), examples / "amiable.wav", method="gmm")
    assert len(scene.sequence_editor.strips) == 1


def test_an_existing_strip_of_the_recording_is_reused(scene, create_character, examples):
    face, recording = create_character(*VISEMES), examples / "amiable.wav"
    strips = scene.sequence_editor_create().strips
    strips.new_sound("Line", str(recording), 1, 20)
    animate(face, recording, method="gmm", start_frame=20)
    assert len(strips) == 1
    animate(face, recording, method="gmm", start_frame=200)
    assert len(strips) == 2


def test_a_new_link_has_a_visible_range_until_the_user_enters_one(create_character):
    storage = create_character().articulens_character
    bpy.ops.articulens.add_link()
    row = storage.links[0]
    row.kind = "bone"
    assert tuple(row.target_range) == (0, 15)
    row.kind, row.source = "property", "shape"
    assert tuple(row.target_range) == (0, 8)
    row.target_range, row.kind = (0, 40), "bone"
    assert tuple(row.target_range) == (0, 40)


def test_links_on_a_library_override_are_editable_and_saved(
    scene, create_character, track_path, tmp_path
):
    library_path, scene_path = str(tmp_path / "library.blend"), str(tmp_path / "scene.blend")
    original = create_character(*VISEMES)
    bpy.data.libraries.write(library_path, {original})
    bpy.data.objects.remove(original)
    with bpy.data.libraries.load(library_path, link=True) as (_, target):
        target.objects = ["Face"]
    scene.collection.objects.link(linked := target.objects[0])  # Blender 5.3 needs a direct user.
    face = linked.override_create()
    face.data = face.data.override_create()
    scene.collection.objects.unlink(linked)
    scene.collection.objects.link(face)
    bpy.context.view_layer.objects.active = face
    bpy.ops.articulens.add_link()
    bpy.ops.articulens.find_controls()
    bpy.ops.articulens.remove_link()
    expected = read_stored_links(face)
    animate(face, track_path)
    bpy.ops.wm.save_as_mainfile(filepath=scene_path)
    bpy.ops.wm.open_mainfile(filepath=scene_path)
    face = bpy.context.scene.objects["Face"]
    assert read_stored_links(face) == expected != []
    assert evaluate_frames(create_key_reader(face, "viseme_aa")).max() == 1
