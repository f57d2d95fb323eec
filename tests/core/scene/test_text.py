import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

from articulens.core.base.errors import ArticulensWarning
from articulens.core.scene.fonts import selection
from articulens.core.scene.fonts.catalog import FONT_CHARACTERS, FONT_DIRECTORY
from articulens.core.scene.text import layout_text, measure_text
from articulens.core.scene.text_segmentation import get_bidi_levels, split_at_line_breaks

SAMPLES = {
    "IPA": "".join(map(chr, range(0x250, 0x2EF))) + "βθχçðŋħøœæǀǁǂǃⱱᵻ‿‖↗↘",
    "IPA diacritics": "".join(f"ə{chr(code)}" for code in range(0x300, 0x363)),
    "pinyin": "āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜê̄m̄ǹ",
    "Chinese": "汉语，“绿色”。漢語鬱！ㄓㄨˋ",
    "Japanese": "駅で働く。コーヒー々",
    "Korean": "한국어 똠 ㄱ",
    "Cyrillic": "за́мок Їжак Ѓ",
    "Greek": "Ελληνικά ᾠδή",
    "Arabic": "مُحَمَّد، پاکستان ٤؟",
    "Hebrew": "שָׁלוֹם",
    "Hindi": "क्षत्रिय ज़।",
    "emoji": "🐑🙂👍🏽❤️🤔✓",
    "Thai": "น้ำ ที่นี่",
}


def layout_line(text):
    return list(layout_text(text, "text", 0, 0, 1))


def list_shapes(text):
    return [instance.shape for instance in layout_line(text)]


def get_points(instance):
    return np.concatenate(instance.shape.loops) + np.array([instance.x, instance.y])


@pytest.fixture
def system_font_requests(monkeypatch):
    """Simulate a system without fonts, and return the characters that are requested from it."""
    requests = []
    monkeypatch.setattr(selection, "_find_system_font", requests.append)
    selection.find_font.cache_clear()
    yield requests
    selection.find_font.cache_clear()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("script", SAMPLES)
def test_each_script_is_drawn_from_the_bundled_fonts(script, system_font_requests):
    assert layout_line(SAMPLES[script])
    assert system_font_requests == []


def test_a_character_in_no_font_is_named_in_a_warning_each_time(system_font_requests):
    for _ in range(2):
        with pytest.warns(ArticulensWarning, match=r"ஞ \(U\+0B9E TAMIL LETTER NYA\)"):
            assert len(layout_line("aஞ")) == 2


def test_a_system_font_supplies_a_character_that_no_bundled_font_has(monkeypatch):
    import skia

    typeface = skia.Typeface.MakeFromFile(str(FONT_DIRECTORY / "NotoSansHebrew.ttf"))

    class FontManager:
        def matchFamilyStyleCharacter(self, *_):
            return typeface

        matchFamilyStyle = matchFamilyStyleCharacter

    expected_width = measure_text("ש")
    monkeypatch.setattr(selection, "_get_font_manager", FontManager)
    monkeypatch.delitem(FONT_CHARACTERS, "NotoSansHebrew.ttf")
    selection.find_font.cache_clear()
    first, second = layout_line("שש")
    selection.find_font.cache_clear()
    assert first.shape.loops and second.x == pytest.approx(expected_width, abs=0.02)


def test_latin_text_loads_one_font_and_neither_blender_nor_bidi():
    script = (
        "import sys; from articulens.core.scene import text;"
        "list(text.layout_text('ship', 'text', 0, 0, 1));"
        "print(text.load_bundled_font.cache_info().currsize, {'bpy', 'bidi'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "1",
        "set()",
    ]


def test_capitals_are_72_percent_of_an_em_and_equal_glyphs_share_a_shape():
    first, second = pickle.loads(pickle.dumps(layout_line("H H")))
    assert get_points(first)[:, 1].max() == pytest.approx(0.72, abs=0.001)
    assert first.shape is second.shape
    assert second.x == pytest.approx(measure_text("H "))


@pytest.mark.parametrize(
    ("text", "visual_order"),
    [("אב", "בא"), ("ab אב גד, c", "abדגבא,c"), ("אב (cd) 12!", "!12(cd)בא"), ("א(ב)", "(ב)א")],
)
def test_bidirectional_text_is_in_visual_order_with_mirrored_brackets(text, visual_order):
    assert list_shapes(text) == [list_shapes(character)[0] for character in visual_order]


def test_bidi_levels_are_by_character_for_any_utf8_length():
    assert get_bidi_levels("a𠮷 א1\ud800") == [0, 0, 0, 1, 2, 0]


def test_arabic_letters_join():
    last, middle, first = layout_line("ععع")
    assert len({first.shape, middle.shape, last.shape, *list_shapes("ع")}) == 4
    assert get_points(middle)[:, 0].max() >= get_points(first)[:, 0].min()


def test_devanagari_forms_conjuncts_and_reorders_its_vowel():
    assert len(list_shapes("क्ष")) == 1
    assert list_shapes("कि")[1] is list_shapes("क")[0]


@pytest.mark.parametrize("text", ["ที่", "ɛ̃́"])
def test_stacked_marks_do_not_overlap(text):
    base, first_mark, second_mark = map(get_points, layout_line(text))
    assert base[:, 1].max() < first_mark[:, 1].min()
    assert first_mark[:, 1].max() < second_mark[:, 1].min() + 0.02
    assert base[:, 0].min() < second_mark[:, 0].mean() < base[:, 0].max()


def test_tone_letters_join_into_one_contour():
    assert len(list_shapes("˨˩˦")) == 1


def test_rams_horn_stays_within_the_x_height():
    heights = get_points(layout_line("ɤ")[0])[:, 1]
    assert heights.min() > -0.03 and heights.max() < 0.58


def test_kana_select_the_japanese_form_of_a_character():
    assert list_shapes("直す")[0] is not list_shapes("直")[0]


@pytest.mark.filterwarnings("error")
def test_control_and_format_characters_are_invisible():
    assert list_shapes("a\0\u200b\u2066\ufe0f\udc80\tb\n") == list_shapes("ab")


@pytest.mark.parametrize(
    "parts",
    ["เรา|ไป|น้ำ|ที่|นี่", "「コー|ヒー」|ちょっ|と|iPad12|を。", "क्ष|त्रि|य"],
    ids=["th", "ja", "hi"],
)
def test_line_breaks_keep_clusters_and_punctuation_together(parts):
    assert split_at_line_breaks(parts.replace("|", "")) == parts.split("|")


@pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")
def test_random_text_has_finite_positions(system_font_requests):
    rng = random.Random(0)
    alphabet = "".join(SAMPLES.values()) + "\u200d\u202e\u2067\u2069\u2029\n\0\ud800🙂" * 20
    for _ in range(100):
        text = "".join(rng.choices(alphabet, k=rng.randint(0, 8)))
        assert np.isfinite([(instance.x, instance.y) for instance in layout_line(text)]).all()
        assert measure_text(text) >= 0


def test_every_bundled_font_has_a_licence_entry():
    licence = (FONT_DIRECTORY / "LICENSE.txt").read_text(encoding="utf-8")
    assert {path.name for path in FONT_DIRECTORY.glob("*.?tf")} == set(FONT_CHARACTERS)
    assert all(name in licence for name in FONT_CHARACTERS)
