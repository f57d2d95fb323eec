import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import bpy


def list_registered_items():
    handlers = bpy.app.handlers
    handler_lists = [getattr(handlers, name) for name in dir(handlers)]
    owners = (bpy.types.Scene, bpy.types.Object, bpy.types.WindowManager)
    return [
        *(
            function
            for handler_list in handler_lists
            if isinstance(handler_list, list)
            for function in handler_list
            if "articulens" in function.__module__
        ),
        *(name for name in dir(bpy.types) if name.startswith("ARTICULENS")),
        *(p for owner in owners for p in owner.bl_rna.properties if "articulens" in p.identifier),
        *(
            function
            for function in bpy.types.TOPBAR_MT_file_import._dyn_ui_initialize()
            if "articulens" in function.__module__
        ),
    ]


def test_disabling_removes_everything_that_was_registered(addon):
    assert list_registered_items()
    addon.unregister()
    try:
        assert list_registered_items() == []
    finally:
        addon.register()


def test_enabling_imports_no_heavy_library():
    code = (
        "import sys, bpy, articulens; sys.modules.update(numpy=None, av=None, skia=None);"
        "articulens.register(); print('enabled');"
        "articulens.unregister()"
    )
    assert "enabled" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_recordings_can_be_dropped_on_the_3d_view():
    from articulens.addon.ui.import_speech import ARTICULENS_FH_speech as handler

    assert {".wav", ".m4a", ".mp3"} <= set(handler.bl_file_extensions.split(";"))
    assert handler.poll_drop(SimpleNamespace(area=SimpleNamespace(type="VIEW_3D")))
    # Blender cuts a longer filter short.
    glob = bpy.ops.articulens.import_speech.get_rna_type().properties["filter_glob"].default
    assert "*.wav" in glob and len(glob) < 256


def test_every_panel_is_closed_at_first_and_names_only_what_exists(addon, scene, import_speech):
    classes = [
        cls for module in addon.import_ui_modules() for cls in getattr(module, "CLASSES", ())
    ]
    main, *others = panels = [cls for cls in classes if issubclass(cls, bpy.types.Panel)]
    assert main.bl_label == "Articulens"
    assert all("DEFAULT_CLOSED" in panel.bl_options for panel in others)
    groups = {panel.__name__ for panel in others if not hasattr(panel, "bl_parent_id")}
    assert groups == {panel.bl_parent_id for panel in others if panel.__name__ not in groups}
    assert len(groups) <= 6
    layout = MagicMock()
    for prepare in (list, import_speech):
        prepare()
        for panel in panels:
            if not hasattr(panel, "poll") or panel.poll(bpy.context):
                panel.draw(SimpleNamespace(layout=layout), bpy.context)
    calls = [(name.split(".")[-1], arguments) for name, arguments, _ in layout.mock_calls]
    assert len(calls) > 100
    for name, arguments in calls:
        if name == "prop":
            assert arguments[0].path_resolve(arguments[1], False) is not None
        elif name == "operator":
            group, operator = arguments[0].split(".")
            assert operator in dir(getattr(bpy.ops, group))
