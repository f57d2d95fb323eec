from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.animation.links import Link
from articulens.core.animation.presets import SHIPPED_PRESET_PATHS, find_best_preset, load_preset
from articulens.core.base.errors import InputError

OCULUS_NAMES = "sil PP FF TH DD kk CH SS nn RR aa E ih oh ou"
ARKIT_NAMES = (
    "jawOpen mouthClose mouthFunnel mouthPucker mouthStretchLeft mouthStretchRight mouthRollLower "
    "mouthLowerDownLeft mouthUpperUpLeft mouthPressLeft tongueOut"
)


def format_names(pattern, names):
    return [pattern.format(name) for name in names.split()]


@pytest.mark.parametrize(
    ("preset", "shape_keys"),
    [
        ("ARKit", format_names("{}", ARKIT_NAMES)),
        ("ARKit", format_names("blendShape1.{}", ARKIT_NAMES.lower())),
        ("Oculus", format_names("viseme_{}", OCULUS_NAMES)),
        ("Oculus", format_names("vrc.v_{}", OCULUS_NAMES.lower())),
        (
            "Oculus",
            format_names("viseme_{}", OCULUS_NAMES) + format_names("{}", "jawOpen mouthClose"),
        ),
        ("Oculus", format_names("viseme_{}", "PP FF aa ih ou")),
        ("VRM", format_names("{}", "A I U E O")),
        ("VRM", format_names("{}", "aa ih ou ee oh")),
        ("VRM", format_names("Fcl_MTH_{}", "A I U E O")),
        ("VRM", format_names("Face.M_F00_000_00_Fcl_MTH_{}", "A I U E O")),
        ("VRM", format_names("{}", "あ い う え お")),
        ("Rhubarb", format_names("mouth_{}", "A B C D E F G H X")),
    ],
)
def test_presets_find_the_names_that_exporters_write(preset, shape_keys):
    best = find_best_preset([*shape_keys, "Blink", "Brow_A"])
    assert best.name == preset
    targets = {link.target for link in best.match_links([*shape_keys, "Brow_A"])}
    assert len(targets) >= min(len(shape_keys), 14) and "Brow_A" not in targets


def test_no_preset_matches_unrelated_shape_keys():
    assert find_best_preset(["Blink", "Smile", "Key 1", "Eye_E"]) is None


def test_a_link_file_of_format_1_loads(fixtures):
    assert load_preset(fixtures / "stored" / "links-1.toml").match_links(["Open"]) == [
        Link("La", "Open", source_range=(0, 0.8)),
        Link("Jw", "jaw", "bone", (0, 15), transform="rotation_x"),
        Link("shape", '["drawing"]', "property", (0, 8)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\nlinks = []", "has format 2"),
        ('links = [{ source = "Zz", target = "A" }]', "links.toml.*source.*one of Lw.*Zz"),
        ('links = [{ source = "La" }]', "target"),
        ('links = [{ source = "La", target = "A", source_range = [1, 1] }]', "different ends"),
        ('links = [{ source = "La", target = "A", target_range = [0, nan] }]', "pair of numbers"),
        ('links = [{ source = "La", target = "A", rang = [0, 1] }]', "rang`.*target_range"),
        ('links = [{ source = "La", target = "A", kind = "mesh" }]', 'kind`.*bone.*got "mesh"'),
        ('links = [{ source = "La", target = "A", object = 3 }]', "object` must be a string"),
        ("links = [1979-05-27]", "must be a table"),
        ('name = "Empty"', "must be a list of links"),
    ],
)
def test_an_invalid_link_file_raises_an_error_with_the_cause(tmp_path, text, message):
    (tmp_path / "links.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_preset(tmp_path / "links.toml")


@given(st.integers(0, 900), st.integers(0, 12), st.text('[]{}",=0a.\n', max_size=4))
def test_a_corrupted_link_file_loads_or_raises_input_error(
    tmp_path_factory, index, deleted_count, inserted
):
    text, path = (
        SHIPPED_PRESET_PATHS["arkit"].read_text(),
        tmp_path_factory.getbasetemp() / "damaged.toml",
    )
    path.write_text(text[:index] + inserted + text[index + deleted_count :])
    with suppress(InputError):
        assert all(
            isinstance(link, Link) for link in load_preset(path).match_links(ARKIT_NAMES.split())
        )


@pytest.mark.parametrize("name", SHIPPED_PRESET_PATHS)
def test_a_shipped_preset_is_a_valid_link_file(name):
    assert load_preset(SHIPPED_PRESET_PATHS[name]).links == load_preset(name).links


@pytest.mark.parametrize(
    ("primary", "secondary"),
    [
        (format_names("viseme_{}", OCULUS_NAMES)[1:], format_names("Fcl_MTH_{}", "A I U E O")),
        (format_names("{}", "A I U E O"), format_names("{}", "あ い う え お")),
    ],
)
def test_only_one_of_two_viseme_sets_on_a_mesh_is_driven(primary, secondary):
    shape_keys = [*secondary, *primary]
    links = find_best_preset(shape_keys).match_links(shape_keys)
    assert {link.target for link in links} == set(primary)


def test_meshes_with_different_prefixes_are_all_driven():
    meshes = ["blendShape1.jawOpen"], ["blendShape2.jawOpen"]
    links = load_preset("arkit").match_links(*meshes)
    assert [link.target for link in links] == ["blendShape1.jawOpen", "blendShape2.jawOpen"]


def test_both_sides_of_an_arkit_pair_are_driven():
    shape_keys = ["mouthPress_L", "mouthPress_R"]
    assert [link.target for link in load_preset("arkit").match_links(shape_keys)] == shape_keys


def test_a_missing_optional_shape_maps_to_the_most_similar_one():
    preset = load_preset("rhubarb")
    links = preset.substitute_missing_links(preset.match_links("ABCDEF"))
    targets = {link.source: link.target for link in links}
    assert [targets[f"shape:{shape}"] for shape in "ABCDEFGHX"] == list("ABCDEFBCA")
