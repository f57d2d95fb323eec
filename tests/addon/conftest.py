import os
import sys

import pytest

bpy = pytest.importorskip("bpy")


@pytest.fixture(scope="session", autouse=True)
def addon():
    """Register the add-on for every test in this directory."""
    from articulens.addon import registration

    registration.register()
    return registration


@pytest.fixture(autouse=True)
def require_graphics(monkeypatch):
    """Return a function that skips the test on a CI machine without OpenGL (all but Linux)."""
    from articulens.addon.render import frame_renderer

    def skip(*_):
        pytest.skip("Blender's engines need graphics")

    if sys.platform == "linux" or "CI" not in os.environ:
        return lambda: None
    monkeypatch.setattr(frame_renderer, "render_with_engine", skip)
    return skip


@pytest.fixture
def scene():
    """Return the scene of a new empty file."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def default_scene():
    """Return Blender's start-up scene, with its cube, light and camera."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture
def import_speech(examples):
    """Return a function that imports a Mandarin syllable or a path, and returns the rig."""
    from articulens.addon.rig import find_rigs

    def import_speech(source="ban", **options):
        path = examples / f"mandarin/{source}.ogg" if isinstance(source, str) else source
        assert bpy.ops.articulens.import_speech(filepath=str(path), method="gmm", **options) == {
            "FINISHED"
        }
        return find_rigs(bpy.context.scene)[0]

    return import_speech
