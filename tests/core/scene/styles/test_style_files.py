import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.anatomy.parts import PARTS
from articulens.core.base.color import color_to_hex, hex_to_color
from articulens.core.base.errors import InputError
from articulens.core.scene import styles
from articulens.core.scene.styles import PartStyle, load_style, load_style_presets, save_style

PRESET_FILES = sorted(Path(styles.__file__).with_name("presets").glob("*.json"))


def load_document(tmp_path, **document):
    path = tmp_path / "style.json"
    path.write_text(json.dumps({"articulens_style": 1, **document}))
    return load_style(path)


@pytest.mark.parametrize("file", PRESET_FILES, ids=lambda file: file.stem)
def test_a_preset_is_a_valid_style_file_with_no_transparent_visible_part(file):
    preset = load_style_presets()[file.stem]
    load_style(file)
    visible_styles = {
        name: part_style for name, part_style in preset.part_styles.items() if part_style.visible
    }
    transparent_parts = [
        name
        for name, part_style in visible_styles.items()
        if not (part_style.fill[3] or part_style.line[3] * part_style.width)
    ]
    assert visible_styles
    assert transparent_parts == []


def test_line_shows_the_papers_nine_curves_and_their_key_points():
    roles = [
        PARTS[name].role
        for name, part_style in load_style("Line").part_styles.items()
        if part_style.visible
    ]
    assert roles.count("curve") == 9
    assert set(roles) == {"curve", "key_point", "frame"}


def test_high_contrast_distinguishes_tongue_lips_and_airway_by_luminance():
    part_styles = load_style("High contrast").part_styles
    fills = [part_styles[name].fill[:3] for name in ("tongue", "upper_lip", "cavity")]
    luminance = np.dot(fills, [0.2126, 0.7152, 0.0722]) + 0.05
    assert min(max(pair) / min(pair) for pair in combinations(luminance, 2)) > 2


def test_a_style_file_of_format_1_loads(fixtures):
    style = load_style(fixtures / "stored" / "style-1.json")
    assert (style.name, style.preset, style.highlights) == ("Blue tongue", "chalkboard", {"velum"})
    assert color_to_hex(style.palette["background"]) == "#102030"
    assert style.part_styles["tongue"] == PartStyle(
        hex_to_color("#3366cc80"), hex_to_color("#000000"), 0.6
    )
    assert style.part_styles["upper_teeth"].fill[3] == 0.5
    assert not style.part_styles["jaw"].visible


def test_a_saved_style_contains_only_its_changes_and_round_trips(tmp_path):
    base = load_style("line")
    tongue = PartStyle(hex_to_color("#12345678"), hex_to_color("#ffffff"), 1.25)
    style = replace(
        base, name="舌", part_styles={**base.part_styles, "tongue": tongue}, highlights={"velum"}
    )
    save_style(style, path := tmp_path / "mine.json")
    assert load_style(path) == style
    assert path.stat().st_size < 500


def test_all_hex_colour_notations_are_equivalent(tmp_path):
    fills = {
        load_document(tmp_path, parts={"tongue": {"fill": text}}).part_styles["tongue"].fill
        for text in ("#ff0066", "#F06", "ff0066", " #FF0066FF ")
    }
    assert fills == {hex_to_color("#ff0066")}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"articulens_style": 2}, "has format 2"),
        ({"articulens_style": "1"}, "not an Articulens style"),
        ({"parts": {"tonge": {}}}, "unknown key `parts.tonge`.*tongue"),
        ({"parts": {"tongue": {"colour": "#fff"}}}, "unknown key `parts.tongue.colour`.*fill"),
        (
            {"roles": {"lip": {"width": 40}}},
            "`roles.lip.width` must be a number from 0 to 1.5, got 40",
        ),
        ({"all": {"opacity": float("nan")}}, "`all.opacity`.*got NaN"),
        ({"all": {"visible": "no"}}, "true or false"),
        ({"background": "blue"}, '`background` must be a colour.*got "blue"'),
        ({"based_on": "oil"}, '`based_on`.*textbook.*got "oil"'),
        ({"highlight": ["tail"]}, '`highlight`.*tongue.*got "tail"'),
        ({"parts": ["tongue"]}, "`parts` must be a table"),
    ],
)
def test_an_invalid_style_raises_an_error_with_the_key_and_value(tmp_path, document, message):
    with pytest.raises(InputError, match=f"style.json.*{message}"):
        load_document(tmp_path, **document)


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(InputError, match="textbook, chalkboard, high-contrast, line"):
        load_style("pastel")


KEYS = st.sampled_from(
    "all roles parts highlight based_on name text tongue fill line width opacity visible".split()  # noqa: SIM905
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | KEYS | st.just("#abc"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@given(st.dictionaries(KEYS, VALUES, max_size=2), st.binary(max_size=3), st.integers(0, 60))
def test_any_file_loads_or_raises_input_error(tmp_path_factory, document, corruption, index):
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    original = json.dumps({"articulens_style": 1, **document}).encode()
    for content in original, original[:index] + corruption + original[index + 1 :]:
        path.write_bytes(content)
        with suppress(InputError):
            assert all(
                0 <= part_style.width <= 1.5 for part_style in load_style(path).part_styles.values()
            )


def test_a_preset_loads_without_importing_msgspec():
    script = (
        "import sys; from articulens.core.scene.styles import load_style; "
        "load_style('line'); sys.exit('msgspec' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
