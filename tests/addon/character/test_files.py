import json
import shutil
import struct
import tempfile

import bpy
import numpy as np
import pytest
from click.testing import CliRunner

from articulens import Link, animate, read_track
from articulens.addon.blender.fcurves import get_fcurves
from articulens.addon.blender.versions import ensure_node_tree
from articulens.addon.character.stored_links import add_stored_links
from articulens.cli import commands


def run_animate(*arguments):
    return CliRunner().invoke(commands, ["animate", *map(str, arguments)], catch_exceptions=False)


def read_morph_weights(path):
    """Parse a .glb without Blender, and yield the times and weights of each animation."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    gltf, binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def read_accessor(index):
        accessor = gltf["accessors"][index]
        start = gltf["bufferViews"][accessor["bufferView"]]["byteOffset"]
        return np.frombuffer(binary, "<f4", accessor["count"], start)

    for animation in gltf["animations"]:
        [channel] = [c for c in animation["channels"] if c["target"]["path"] == "weights"]
        mesh = gltf["meshes"][gltf["nodes"][channel["target"]["node"]]["mesh"]]
        sampler, names = animation["samplers"][channel["sampler"]], mesh["extras"]["targetNames"]
        weights = read_accessor(sampler["output"]).reshape(-1, len(names))
        yield read_accessor(sampler["input"]), dict(zip(names, weights.T, strict=True))


def test_the_exported_gltf_closes_the_lips_when_the_speech_does(examples, track_path, tmp_path):
    assert (
        run_animate(examples / "character.glb", track_path, "-o", tmp_path / "out.glb").exit_code
        == 0
    )
    [(times, weights)] = read_morph_weights(tmp_path / "out.glb")
    for phone in read_track(track_path).phones:
        name = {"p": "PP", "m": "PP", "f": "FF", "ɑ": "aa", "u": "ou", "i": "ih"}[phone.text[0]]
        middle = (phone.start + phone.end) / 2
        assert np.interp(middle, times, weights[f"viseme_{name}"]) > 0.9


def test_every_strip_survives_blenders_own_gltf_export(
    scene, create_character, track_path, tmp_path
):
    face = create_character("Open")
    for start in (0, 100):
        animate(face, track_path, [Link("viseme:aa", "Open")], start_frame=start, nla=True)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "out.glb"))
    assert [weights["Open"].max() for _, weights in read_morph_weights(tmp_path / "out.glb")] == [
        1,
        1,
    ]


def test_the_command_uses_stored_links_with_the_add_on_disabled(
    addon, create_character, track_path, tmp_path
):
    add_stored_links(create_character("Mine", "viseme_aa"), [Link("La", "Mine")])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    addon.unregister()
    try:
        run_animate(tmp_path / "in.blend", track_path, "-o", tmp_path / "out.blend")
    finally:
        addon.register()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    face = bpy.data.objects["Face"]
    [curve] = get_fcurves(face.data.shape_keys)
    assert "Mine" in curve.data_path
    assert len(face.articulens_character.links) == 1


@pytest.mark.parametrize(
    ("input_name", "output_name", "message"),
    [
        ("two.blend", "out.blend", "Ann, Bob, so name one with --character"),
        ("two.blend", "two.blend", "is also an input"),
        ("two.blend", "out.mp4", "end its name with .blend or .glb"),
        ("missing.blend", "out.blend", "Cannot read"),
        ("text.glb", "out.blend", "cannot be opened"),
    ],
)
def test_a_failure_prints_its_cause_and_writes_nothing(
    create_character, track_path, tmp_path, input_name, output_name, message
):
    for name in ("Ann", "Bob"):
        create_character("viseme_aa", name=name)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "two.blend"))
    (tmp_path / "text.glb").write_text("not a character")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    result = run_animate(tmp_path / input_name, track_path, "-o", tmp_path / output_name)
    assert result.exit_code == 1
    assert message in result.output
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def rewrite_gltf(source, destination, **changes):
    """Copy a .glb, with `changes` applied to the top level of its JSON chunk."""
    data = source.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    text = json.dumps(json.loads(data[20 : 20 + length]) | changes).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + data[20 + length :]
    destination.write_bytes(data[:8] + struct.pack("<I", 12 + len(chunks)) + chunks)


def add_texture(obj):
    material = bpy.data.materials.new("Skin")
    tree = ensure_node_tree(material)
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.new("Skin", 4, 4)
    tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
    obj.data.materials.append(material)


def test_an_unsupported_gltf_extension_is_named(scene, examples, track_path, tmp_path):
    extensions, path = ["EXT_future_compression"], tmp_path / "in.glb"
    rewrite_gltf(
        examples / "character.glb", path, extensionsUsed=extensions, extensionsRequired=extensions
    )
    result = run_animate(path, track_path, "-o", tmp_path / "out.glb")
    assert "needs the glTF extension EXT_future_compression" in result.output


@pytest.mark.parametrize("input_name", ["in.blend", "in.gltf"])
@pytest.mark.parametrize("output_name", ["out.blend", "out.glb"])
def test_the_output_contains_no_directory_names(
    create_character, examples, tmp_path, monkeypatch, input_name, output_name
):
    inputs, outputs, temporary = (tmp_path / f"classified-{index}" for index in range(3))
    for directory in inputs, outputs, temporary:
        directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_file_compression", False)
    add_texture(create_character("viseme_aa"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"), compress=False, copy=True)
    shutil.move(tmp_path / "in.blend", inputs)
    bpy.ops.export_scene.gltf(filepath=str(inputs / "in.gltf"), export_format="GLTF_SEPARATE")
    recording = shutil.copy(examples / "amiable.wav", inputs)
    run_animate(inputs / input_name, recording, "--method", "gmm", "-o", outputs / output_name)
    data = (outputs / output_name).read_bytes()
    assert b"amiable" in data
    assert b"classified" not in data


def test_the_output_keeps_the_animators_unassigned_actions(create_character, track_path, tmp_path):
    create_character("viseme_aa")
    bpy.data.actions.new("Walk").use_fake_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    run_animate(tmp_path / "in.blend", track_path, "-o", tmp_path / "out.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert "Walk" in bpy.data.actions
