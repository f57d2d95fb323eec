"""A .blend holds only what plays, and a trim is reversible until the file is reopened."""

import io
import re
import shutil
import tempfile
import wave
from pathlib import Path

import bpy
import numpy as np
import pytest

import articulens
from articulens.addon.blender.fcurves import get_channel_fcurves, read_channels
from articulens.addon.blender.sound_strips import get_strips
from articulens.addon.document.animation import get_animation_range, get_source_path
from articulens.addon.document.storage import (
    get_stored_options,
    get_stored_phones,
    load_stored_clips,
)
from articulens.addon.rig import find_rigs

ops = bpy.ops.articulens

PRIVATE_DIRECTORY = "class-7b-private"


@pytest.fixture(autouse=True)
def private_temporary_directory(tmp_path, monkeypatch):
    (directory := tmp_path / PRIVATE_DIRECTORY).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))


def read_blend(path):
    """Return the decompressed bytes of a .blend."""
    data = Path(path).read_bytes()
    if data.startswith(b"BLENDER"):
        return data
    import zstandard  # Comes with bpy.

    return zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read()


def list_wav_seconds(data):
    durations = []
    for match in re.finditer(rb"RIFF....WAVE", data, re.DOTALL):
        with wave.open(io.BytesIO(data[match.start() :])) as wav:
            durations.append(wav.getnframes() / wav.getframerate())
    return durations


def save_and_reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return get_first_rig()


def get_first_rig():
    return min(find_rigs(bpy.context.scene), key=lambda rig: rig.controller.name)


def read_jaw(rig):
    return read_channels(rig.controller, get_animation_range(rig).frames)["Jw"]


def get_seconds():
    return get_animation_range(get_first_rig()).seconds


@pytest.mark.parametrize("writer", ["save", "render video", "render video of one scene in two"])
def test_a_saved_file_has_no_directories_and_no_earlier_pupil(
    scene, synthesize_source, tmp_path, writer
):
    first = synthesize_source("sip", PRIVATE_DIRECTORY, "Wilhelmina Vandersteen")
    scene.articulens.label = scene.articulens.caption = "Vandersteen"
    ops.import_speech(filepath=first)
    ops.bake()
    scene.articulens.compare = synthesize_source("ma", PRIVATE_DIRECTORY, "model")
    ops.import_speech(filepath=synthesize_source("ma", PRIVATE_DIRECTORY, "Al"), caption="ma")
    scene.articulens.model = f"//../{PRIVATE_DIRECTORY}/model.npz"
    scene.articulens_batch.source = scene.articulens_quiz.output = str(Path(first).parent)
    path = tmp_path / PRIVATE_DIRECTORY / "lesson.blend"
    if writer == "save":
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    else:
        if writer != "render video":
            bpy.data.scenes.new("Other")
        ops.render_video(filepath=str(path))
        assert str(Path.home()).encode() not in read_blend(path)
    assert not re.findall(rb"[ -~]*(?:7b-private|andersteen)[ -~]*", read_blend(path))
    assert scene.articulens_batch.source == str(Path(first).parent)
    assert get_stored_options(get_first_rig()).compare == scene.articulens.compare
    assert bpy.data.actions["Wilhelmina Vandersteen"].use_fake_user


def test_a_rendered_scene_has_no_directories_after_a_second_render(
    scene, synthesize_source, tmp_path
):
    first, second = tmp_path / PRIVATE_DIRECTORY / "a.blend", tmp_path / "b.blend"
    source = synthesize_source("sip", PRIVATE_DIRECTORY)
    articulens.render(source, first, compare=synthesize_source("ma", PRIVATE_DIRECTORY))
    articulens.render(first, second, caption="sip")
    for path in (first, second):
        assert not re.findall(rb"[ -~]*7b-private[ -~]*", read_blend(path))


def test_an_edited_action_survives_the_users_save_but_is_not_exported(
    scene, synthesize_source, tmp_path
):
    ops.import_speech(filepath=synthesize_source("sip", name="Wilhelmina Vandersteen"))
    get_channel_fcurves(get_first_rig().controller)["Lw"].keyframe_points.insert(5, 1.25)
    ops.update_lesson(speed=0.5)
    ops.import_speech(filepath=synthesize_source("ma"))
    ops.render_video(filepath=str(tmp_path / "exported.blend"))
    save_and_reopen(tmp_path / "own.blend")
    assert bpy.data.actions.keys() == ["Edited speech", "ma"]
    assert b"andersteen" not in read_blend(tmp_path / "own.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "exported.blend"))
    assert bpy.data.actions.keys() == ["ma"]


def test_a_deleted_rig_leaves_no_speech_after_the_next_import(scene, synthesize_source, tmp_path):
    ops.import_speech(filepath=synthesize_source("sip", name="Vandersteen"), speed=0.5)
    bpy.data.batch_remove(list(scene.objects))
    ops.import_speech(filepath=synthesize_source("ma"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    data = read_blend(tmp_path / "a.blend")
    assert b"andersteen" not in data and len(list_wav_seconds(data)) == 1


def test_a_trimmed_file_holds_only_the_part_that_plays(scene, synthesize_source, tmp_path):
    source, path = synthesize_source("sad cat moves"), tmp_path / "a.blend"
    articulens.render(source, path, trim_start=0.6, trim_end=0.9)
    data = read_blend(path)
    assert list_wav_seconds(data) == pytest.approx([0.3, 0.3], abs=1e-3)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    stored = get_first_rig().collection["articulens_lesson"]
    assert {len(values) for values in stored["channels"].values()} == {30}
    assert "moves" not in stored["words"]
    all_phones = articulens.read_track(source).phones
    expected = [phone.text for phone in all_phones if phone.end > 0.6 and phone.start < 0.9]
    assert [phone.text for phone in get_stored_phones(get_first_rig())] == expected


def test_a_trim_is_reversible_after_undo_save_and_deleting_the_recording(
    scene, synthesize_source, tmp_path
):
    source = Path(synthesize_source("sad cat", "temporary"))
    ops.import_speech(filepath=str(source), trim_start=0.3, trim_end=0.6)
    duration = articulens.read_track(source).duration
    shutil.rmtree(source.parent)
    bpy.ops.ed.undo_push()
    ops.correct_sound(index=0, sound="[m]")
    bpy.ops.ed.undo_push()
    ops.update_lesson(trim_start=0.4)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    ops.update_lesson(trim_start=0, trim_end=0)
    assert get_seconds() == duration and get_stored_phones(get_first_rig())[0].text == "m"
    packed = get_strips(bpy.context.scene)[0].sound.packed_file.data
    assert list_wav_seconds(packed) == pytest.approx([duration])


def test_a_reopened_trim_takes_changes_within_it_and_refuses_the_rest(
    scene, synthesize_source, tmp_path
):
    source = synthesize_source("sad cat moves")
    ops.import_speech(filepath=source, trim_start=0.6, trim_end=0.9, speed=0.5)
    slow_jaw = read_jaw(get_first_rig())
    ops.update_lesson(speed=1)
    rig = save_and_reopen(tmp_path / "a.blend")
    for keywords in ({"trim_start": 0}, {"trim_end": 0}, {"trim_end": 1}, {"correct": "1=M"}):
        with pytest.raises(RuntimeError, match=r"only 0\.60 to 0\.90 s"):
            ops.update_lesson(**keywords)
    ops.update_lesson(trim_start=0.7)
    assert get_seconds() == pytest.approx(0.2)
    ops.update_lesson(trim_start=0.6, speed=0.5, caption="cat", waveform=True)
    np.testing.assert_allclose(read_jaw(rig), slow_jaw, atol=2e-3)

    first = get_stored_phones(rig)[0]
    number = 1 + [phone.start for phone in articulens.read_track(source).phones].index(first.start)
    ops.update_lesson(correct=f"{number}=M")
    assert get_stored_phones(rig)[0].text == "m"


def test_a_reopened_automatic_trim_keeps_its_boundaries(scene, examples, tmp_path):
    ops.import_speech(filepath=str(examples / "amiable.wav"), trim=True, trim_end=2, method="gmm")
    seconds = get_seconds()
    rig = save_and_reopen(tmp_path / "a.blend")
    with pytest.raises(RuntimeError, match="Import the recording again"):
        ops.update_lesson(trim_end=0)
    ops.update_lesson(speed=0.5, estimate=True)
    first, second = load_stored_clips(bpy.context.scene, rig)
    assert get_seconds() == pytest.approx(2 * seconds, abs=0.011)
    assert np.array_equal(first.time_map.positions, second.time_map.positions)


@pytest.mark.parametrize("hear", ["first", "second"])
def test_a_voice_that_does_not_play_is_not_saved(scene, synthesize_source, tmp_path, hear):
    sources = {"first": synthesize_source("ma"), "second": synthesize_source("sad cat moves")}
    ops.import_speech(filepath=sources["first"], compare=sources["second"], hear=hear)
    ops.update_lesson(hear="both")
    ops.update_lesson(hear=hear)
    seconds = articulens.read_track(sources[hear]).duration
    rig = save_and_reopen(tmp_path / "a.blend")
    assert set(np.round(list_wav_seconds(read_blend(tmp_path / "a.blend")), 2)) == {seconds}
    with pytest.raises(RuntimeError, match="did not play when this scene was saved"):
        ops.update_lesson(hear="both")
    ops.update_lesson(speed=0.5, waveform=True)
    assert get_seconds() == pytest.approx(2 * seconds, abs=0.011)
    for clip in load_stored_clips(bpy.context.scene, rig):
        assert abs(clip.source.audio.samples).max() == pytest.approx(0.5, abs=0.01)


def test_the_recording_is_never_overwritten_even_after_reopening(scene, examples, tmp_path):
    recording = Path(shutil.copy(examples / "mandarin/a.ogg", tmp_path / "memo.mp4"))
    ops.import_speech(filepath=str(recording), method="gmm")
    assert get_source_path(get_first_rig()) == recording
    assert get_source_path(save_and_reopen(tmp_path / "beside.blend")) == recording
    assert get_source_path(save_and_reopen(tmp_path / PRIVATE_DIRECTORY / "a.blend")) is None
    with pytest.raises(RuntimeError, match="also an input"):
        ops.render_video(filepath=str(recording))


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_lesson_takes_a_new_caption_and_speed(fixtures, tmp_path, version):
    bpy.ops.wm.open_mainfile(filepath=str(fixtures / f"stored/lesson-{version}.blend"))
    seconds, jaw = get_seconds(), read_jaw(get_first_rig())
    ops.update_lesson(caption="pan")
    rig = save_and_reopen(tmp_path / "a.blend")
    assert np.array_equal(read_jaw(rig), jaw) and get_stored_options(rig).caption == "pan"
    assert not re.findall(rb"/tmp/(?:lesson|tmp)[ -~]*", read_blend(tmp_path / "a.blend"))
    assert max(list_wav_seconds(read_blend(tmp_path / "a.blend"))) < seconds + 0.01
    ops.update_lesson(speed=0.5)
    assert get_seconds() == pytest.approx(2 * seconds) and len(find_rigs(bpy.context.scene)) == 2


def test_render_all_exports_nothing_of_the_open_lesson(scene, synthesize_source, tmp_path):
    scene.articulens.caption = "Vandersteen"
    ops.import_speech(filepath=synthesize_source("sip", name="Vandersteen"), size="96x54")
    scene.articulens_batch.source = str(Path(synthesize_source("ma", "batch")).parent)
    scene.articulens_batch.output, scene.articulens_batch.format = str(tmp_path), "blend"
    ops.render_batch()
    data = read_blend(tmp_path / "ma.blend")
    assert b"andersteen" not in data and str(tmp_path).encode() not in data
    assert len(list_wav_seconds(data)) == 1


def test_an_exported_scene_does_not_record_the_directory_of_an_appended_material(
    scene, synthesize_source, tmp_path
):
    library_path = tmp_path / PRIVATE_DIRECTORY / "materials.blend"
    bpy.data.libraries.write(str(library_path), {material := bpy.data.materials.new("Paint")})
    bpy.data.materials.remove(material)
    bpy.ops.wm.append(
        directory=f"{library_path}/Material/", filename="Paint", do_reuse_local_id=True
    )
    (material := bpy.data.materials["Paint"]).use_fake_user = True
    ops.import_speech(filepath=synthesize_source("ma"))
    ops.render_video(filepath=str(tmp_path / "lesson.blend"))
    assert PRIVATE_DIRECTORY.encode() not in read_blend(tmp_path / "lesson.blend")
    assert PRIVATE_DIRECTORY in material.library_weak_reference.filepath


def test_render_video_refuses_a_format_that_contradicts_the_suffix(
    scene, synthesize_source, examples, tmp_path
):
    path = Path(shutil.copy(examples / "amiable.wav", tmp_path))
    ops.import_speech(filepath=synthesize_source("ma"))
    with pytest.raises(RuntimeError, match="means another format"):
        ops.render_video(filepath=str(path), format="mp4")
    assert path.read_bytes() == (examples / "amiable.wav").read_bytes()


def test_a_saved_lesson_does_not_record_the_directory_of_a_file_browser(
    default_scene, synthesize_source, tmp_path
):
    areas = (area for screen in bpy.data.screens for area in screen.areas)
    spaces = (space for area in areas for space in area.spaces if space.type == "FILE_BROWSER")
    params = next(space.params for space in spaces if space.params)
    params.directory = bytes(tmp_path / PRIVATE_DIRECTORY)
    ops.import_speech(filepath=synthesize_source("ma"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "lesson.blend"))
    assert PRIVATE_DIRECTORY.encode() not in read_blend(tmp_path / "lesson.blend")
    assert PRIVATE_DIRECTORY.encode() in params.directory
