import bpy
import pytest

import articulens


@pytest.fixture
def create_character(scene):
    """Return a function that creates a one-triangle character with the given shape shape_keys."""

    def create(*shape_keys, name="Face"):
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [], [(0, 1, 2)])
        face = bpy.data.objects.new(name, mesh)
        scene.collection.objects.link(face)
        for index, shape_key in enumerate(["Basis", *shape_keys]):
            block = face.shape_key_add(name=shape_key)
            block.data[0].co.z, block.value = index, 0
        bpy.context.view_layer.objects.active = face
        return face

    return create


@pytest.fixture(scope="session")
def track_path(tmp_path_factory):
    """Return the path of a saved track, so that no test depends on an estimator."""
    path = tmp_path_factory.mktemp("speech") / "track_path.json"
    articulens.write_track(articulens.analyze(text="/pɑpɑ mu fi/", language="en"), path)
    return path
