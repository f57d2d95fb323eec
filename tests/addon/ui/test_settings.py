from types import SimpleNamespace

import bpy

from articulens.addon.ui.settings import get_clip_options


def test_only_an_operators_keywords_are_explicit(scene):
    scene.articulens.speed, scene.articulens.tier, scene.articulens.caption = 0.5, "MAU", "ship"
    keywords = {"speed": 1.0, "caption": ""}
    properties = SimpleNamespace(is_property_set=keywords.__contains__)
    options = get_clip_options(scene, SimpleNamespace(properties=properties, **keywords))
    assert (options.speed, options.tier, options.caption) == (1, "MAU", None)
    assert options.explicit_names == {"speed"}


def test_an_inapplicable_keyword_is_reported_and_a_panel_setting_is_not(scene, capfd):
    scene.articulens.speaker = "A"
    bpy.ops.articulens.import_speech(text="ship", tier="MAU")
    output = "".join(capfd.readouterr())
    assert "Warning: `tier` was not used" in output and "speaker" not in output
