import math

import bpy
import numpy as np
import pytest
from mathutils import Vector

import articulens
from articulens.addon.blender.datablocks import get_datablock_uids
from articulens.addon.blender.fcurves import get_channel_fcurves, read_channels
from articulens.addon.blender.frame_rates import set_frame_rate
from articulens.addon.blender.sound_strips import add_sound_strip, get_strips
from articulens.addon.blender.versions import get_strip_range
from articulens.addon.document import importing
from articulens.addon.document.animation import get_animation_range
from articulens.addon.rig import find_rigs, is_baked
from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.base.channels import LIP_CLOSURE_THRESHOLD
from articulens.core.base.errors import InputError


def get_audible_strip_names(scene):
    return [strip.name for strip in get_strips(scene) if not strip.mute]


def duplicate_objects(objects):
    for obj in bpy.context.scene.objects:
        obj.hide_viewport = obj.hide_select = False
        obj.select_set(obj in objects)
    bpy.ops.object.duplicate()


@pytest.fixture(scope="module")
def ban_track(examples):
    return articulens.analyze(examples / "mandarin/ban.ogg", method="gmm")


def test_an_import_is_ready_to_play_with_the_mouth_in_view(default_scene, import_speech, ban_track):
    scene, rig = default_scene, import_speech()
    assert rig.collection.name == "Articulens"
    assert all(part.type == "CURVE" and part.active_material for part in rig.parts.values())
    assert (scene.camera, scene.sync_mode, get_audible_strip_names(scene)) == (
        rig.camera,
        "AUDIO_SYNC",
        ["ban"],
    )
    assert (scene.frame_start, scene.frame_end) == (1, math.ceil(ban_track.duration * 24))
    assert (scene.render.resolution_x, scene.render.resolution_y) == (1280, 720)
    view = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D").spaces[0]
    assert view.region_3d.view_perspective == "CAMERA"
    assert view.overlay.show_overlays
    cube = scene.objects["Cube"]
    assert cube.location == Vector() and not cube.hide_render


def test_the_scenes_frame_rate_and_start_frame_are_honoured(
    scene, import_speech, ban_track, examples
):
    seconds = read_audio(examples / "mandarin/ban.ogg").duration
    for fps in (12, 24, 30000 / 1001, 60):
        set_frame_rate(scene, fps)
        rig = import_speech(start_frame=100)
        frames = range(100, 100 + math.ceil(ban_track.duration * fps))
        assert scene.render.fps / scene.render.fps_base == pytest.approx(fps)
        first, stop = get_strip_range(get_strips(scene)[0])
        assert (first, scene.frame_end) == (100, frames[-1]) and (stop - first) / fps >= seconds
        expected = np.interp(np.arange(len(frames)) / fps, ban_track.times, ban_track["Jw"])
        assert np.median(abs(read_channels(rig.controller, frames)["Jw"] - expected)) < 1e-3
    assert get_animation_range(import_speech(start_frame=0)).start == scene.frame_start == 0


def test_an_import_is_one_undo_step(default_scene, examples):
    bpy.ops.ed.undo_push()
    path = str(examples / "mandarin/a.ogg")
    bpy.ops.articulens.import_speech("EXEC_DEFAULT", True, filepath=path, method="gmm")
    bpy.ops.ed.undo()
    scene = bpy.context.scene
    assert (len(scene.objects), get_strips(scene), scene.frame_end) == (3, [], 250)
    bpy.ops.ed.redo()
    assert len(find_rigs(bpy.context.scene)) == len(get_strips(bpy.context.scene)) == 1


def test_the_users_own_camera_strips_and_settings_are_unchanged(default_scene, import_speech):
    scene, render = default_scene, default_scene.render
    scene.camera.location.x += 3
    scene.view_settings.view_transform, scene.frame_end = "Filmic", 400
    add_sound_strip(scene, "Music", Audio(np.zeros(800), 8000), 5)

    def read_user_settings():
        return (
            *(scene.camera, scene.world, scene.view_settings.view_transform, scene.frame_end),
            *(render.engine, render.resolution_x, render.filepath, render.fps),
            *(bpy.context.active_object, bpy.context.selected_objects),
        )

    before = read_user_settings()
    import_speech()
    import_speech("a")
    assert read_user_settings() == before
    assert (
        get_audible_strip_names(scene) == ["Music", "a"]
        and get_strip_range(get_strips(scene)[0])[0] == 5
    )


def test_a_second_import_keeps_the_styles_and_the_earlier_action(scene, import_speech):
    rig = import_speech()
    tongue, old_action = rig.parts["tongue"], rig.controller.animation_data.action
    tongue.active_material.diffuse_color, tongue.data.bevel_depth = (0, 1, 0, 1), 0.0625
    objects = len(scene.objects)
    assert import_speech("a") == rig
    assert (tongue.active_material.diffuse_color[:], tongue.data.bevel_depth) == (
        (0, 1, 0, 1),
        0.0625,
    )
    assert old_action.use_fake_user and rig.controller.animation_data.action != old_action
    assert (len(scene.objects), get_audible_strip_names(scene), len(bpy.data.sounds)) == (
        objects,
        ["a"],
        1,
    )


@pytest.mark.parametrize("content", [b"", b"Not a sound.", None])
def test_a_bad_file_is_named_in_the_error_and_builds_nothing(
    scene, import_speech, tmp_path, content
):
    path, before = tmp_path / "录音.wav", get_datablock_uids()
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(RuntimeError, match=r"^Error: .*录音\.wav.*\.$"):
        import_speech(path)
    assert get_datablock_uids() == before


def test_a_failure_while_building_leaves_the_scene_as_it_was(
    default_scene, import_speech, monkeypatch
):
    def raise_error(*_):
        raise InputError("No room.")

    monkeypatch.setattr(importing, "apply_lesson", raise_error)
    scene, before = default_scene, get_datablock_uids()
    own = scene.camera, scene.world, scene.render.engine
    with pytest.raises(RuntimeError, match="No room"):
        import_speech()
    assert (scene.camera, scene.world, scene.render.engine) == own
    assert (get_datablock_uids(), get_strips(scene)) == (before, [])


def test_an_invalid_option_leaves_the_earlier_import_unchanged(scene, import_speech):
    rig = import_speech()
    for keywords in ({"style": "none such"}, {"size": "huge"}):
        with pytest.raises(RuntimeError, match=next(iter(keywords.values()))):
            import_speech("a", **keywords)
    assert (rig.controller.animation_data.action.name, get_audible_strip_names(scene)) == (
        "ban",
        ["ban"],
    )


def test_thinning_leaves_fewer_keys_and_every_closure(scene):
    bpy.ops.articulens.import_speech(text="Bobby maybe bumped a puppy")
    rig = find_rigs(scene)[0]

    def count_keyframes_and_find_closures():
        count = sum(len(f.keyframe_points) for f in get_channel_fcurves(rig.controller).values())
        opening = read_channels(rig.controller, get_animation_range(rig).frames)["La"]
        return count, opening <= LIP_CLOSURE_THRESHOLD

    dense_count, closed = count_keyframes_and_find_closures()
    scene.articulens.thin = 10
    bpy.ops.articulens.thin_keys()
    thinned_count, still_closed = count_keyframes_and_find_closures()
    assert thinned_count < dense_count / 2 and still_closed[closed].all()


@pytest.mark.parametrize("baked", [False, True])
def test_keys_follow_a_changed_frame_rate(scene, import_speech, baked):
    rig = import_speech()
    if baked:
        bpy.ops.articulens.bake()

    def read_lip_weights(frame):
        scene.frame_set(frame)
        return np.array([k.value for k in rig.parts["lower_lip"].data.shape_keys.key_blocks])

    end, pose = scene.frame_end, read_lip_weights(1 + 8)
    scene.render.fps = 48
    bpy.context.view_layer.update()
    assert scene.frame_end in (2 * end - 1, 2 * end) and is_baked(rig) == baked
    assert get_strip_range(get_strips(scene)[0])[1] > scene.frame_end
    np.testing.assert_allclose(read_lip_weights(1 + 16), pose, atol=1e-3)
    assert abs(read_lip_weights(1 + 8) - pose).max() > 1e-3


def test_a_renamed_rig_is_still_found(scene, import_speech):
    rig = import_speech()
    for index, datablock in enumerate([*scene.objects, *bpy.data.collections, *get_strips(scene)]):
        datablock.name = f'舌"{index}'
    assert import_speech("a") == rig
    assert (len(find_rigs(scene)), get_audible_strip_names(scene)) == (1, ["a"])


def test_a_duplicated_rig_takes_speech_of_its_own(scene, import_speech):
    first = import_speech()
    duplicate_objects([first.controller, *first.controller.children_recursive])
    [second] = [rig for rig in find_rigs(scene) if rig != first]
    bpy.context.view_layer.objects.active = second.parts["tongue"]
    import_speech("a")
    assert [rig.controller.animation_data.action.name for rig in (first, second)] == ["ban", "a"]
    assert sorted(get_audible_strip_names(scene)) == ["a", "ban"]
    assert scene.frame_end == max(get_animation_range(rig).frames[-1] for rig in (first, second))


def test_a_half_deleted_rig_is_explained_and_the_next_import_creates_a_new_rig(
    scene, import_speech, tmp_path
):
    bpy.data.objects.remove(import_speech().get_helper("drives"))
    with pytest.raises(RuntimeError, match="has lost its drives"):
        bpy.ops.articulens.render_video(filepath=str(tmp_path / "a.mp4"))
    rig = import_speech("a")
    assert (scene.camera, get_audible_strip_names(scene)) == (rig.camera, ["a"])


def test_a_rig_from_a_later_release_is_refused(scene, import_speech):
    import_speech().controller["articulens_format"] = 99
    with pytest.raises(RuntimeError, match="Update Articulens"):
        import_speech("a")


def test_the_sound_is_kept_to_the_sample_when_its_file_moves(
    scene, import_speech, examples, tmp_path
):
    path = tmp_path / "memo.ogg"
    path.write_bytes((examples / "mandarin/a.ogg").read_bytes())
    import_speech(path)
    (tmp_path / "packed.wav").write_bytes(get_strips(scene)[0].sound.packed_file.data)
    packed, original = (read_audio(file).samples for file in (tmp_path / "packed.wav", path))
    np.testing.assert_allclose(packed, original.clip(-1, 1), atol=1e-4)
    path.unlink()
    scene.render.resolution_percentage = 5
    assert bpy.ops.articulens.render_video(filepath=str(tmp_path / "a.mp4")) == {"FINISHED"}
