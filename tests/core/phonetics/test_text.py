from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.errors import ArticulensWarning, InputError
from articulens.core.phonetics.inventory import load_languages
from articulens.core.phonetics.reading.numerals import (
    verbalize_chinese_number,
    verbalize_english_number,
)
from articulens.core.phonetics.text import MAX_TEXT_LENGTH, guess_language, pronounce


def transcribe(text, language=None):
    return " ".join("".join(word.pronunciations[0]) for word in pronounce(text, language).words)


def format_pinyin(text):
    return " ".join(word.pinyin for word in pronounce(text).words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ship, SHEEP!", "ʃɪp ʃip"),
        ("SH IH1 P", "ʃ ɪ p"),
        ("B D G", "bi di dʒi"),
        ("“It’s above”", "ɪts əbʌv"),
        ("ｗｅｌｌ-made café", "wɛl meɪd kəfeɪ"),
        ("his/her [laughs]", "hɪz hɝ læfs"),
        ("R&D", "ɑɹ ənd di"),
        ("the 21st", "ðə twɛntifɝst"),
        ("Dr. Li vs. the U.S.", "dɑktɝ li vɝsəs ðə juɛs"),
        ("A cat, plan A", "ə kæt plæn eɪ"),
        ("sooo gooood", "soʊ ɡʊd"),
        ("5 km at 20℃", "faɪv kəlɑmʌtɝz æt twɛnti dɪɡɹizsɛlsiəs"),
        ("th in Cæsar", "θ ɪn sizɝ"),
        ("stilted stilton zywicki", "stɪltɪd stɪltən zɪwɪki"),
    ],
)
def test_english_comes_from_the_dictionary(text, expected):
    assert transcribe(text) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("lisped", "lɪspt"),
        ("palate's", "pæləts"),
        ("mouthshape", "maʊθʃeɪp"),
        ("GPU", "dʒipiju"),
        ("glimes", "ɡlaɪmz"),
        ("shropping", "ʃɹɑpɪŋ"),
    ],
)
def test_an_unknown_word_is_derived_by_rule(word, expected):
    assert transcribe(word, "en") == expected


def test_a_word_keeps_all_its_pronunciations_and_its_stress():
    read, about = pronounce("read about").words
    assert set(read.pronunciations) == {("ɹ", "ɛ", "d"), ("ɹ", "i", "d")}
    assert about.stressed == (2,)


def test_punctuation_marks_a_pause():
    assert not any(word.pause for word in pronounce("Mr. Smith, e.g. him").words[::2])
    assert [word.pause for word in pronounce("Well, a well-made ship").words] == [1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("numeral", "expected"),
    [
        ("0", "zero"),
        ("1984", "nineteen eighty four"),
        ("1905", "nineteen oh five"),
        ("2005", "two thousand five"),
        ("1,984", "one thousand nine hundred eighty four"),
        ("1990s", "nineteen nineties"),
        ("-3.14", "minus three point one four"),
        (".5%", "point five percent"),
        ("12th", "twelfth"),
        ("40th", "fortieth"),
        ("$1", "one dollar"),
        ("$3.50", "three dollars fifty"),
        ("3:05", "three oh five"),
        ("3/4", "three quarters"),
        ("1/2", "one half"),
        ("10-20", "ten to twenty"),
        ("5551234", "five five five one two three four"),
        ("3000000", "three million"),
        ("007", "zero zero seven"),
    ],
)
def test_english_numerals_are_written_out(numeral, expected):
    assert verbalize_english_number(numeral)[0] == expected


@pytest.mark.parametrize(
    ("numeral", "following", "expected"),
    [
        ("12", "", "十二"),
        ("110", "", "一百一十"),
        ("10005", "", "一万零五"),
        ("2024", "年", "二零二四"),
        ("2024", "人", "两千零二十四"),
        ("2", "个", "两"),
        ("2", "月", "二"),
        ("3.14", "", "三点一四"),
        ("3/4", "", "四分之三"),
        ("2-3", "个", "两到三"),
        ("13800138000", "", "幺三八零零幺三八零零零"),
        ("50%", "", "百分之五十"),
        ("2:05", "", "两点零五分"),
    ],
)
def test_chinese_numerals_are_written_out(numeral, following, expected):
    assert verbalize_chinese_number(numeral, following) == expected


def test_pinyin_shows_the_sounds_that_it_hides():
    text = "ju1 xuan3 liu2 gui4 lun2 tian1 bo1 dong1 zi4 zhi1 an1 ang2 de5 yi1 wu3 yu2 er4"
    assert transcribe(text) == "tɕy ɕɥɛn ljoʊ kweɪ lwən tʰjɛn pwo tʊŋ tsɹ̩ ʈʂɻ̩ an ɑŋ tə i u y ɚ"


@pytest.mark.parametrize(
    "text",
    [
        "女儿",
        "女兒",
        "nǚ'ér",
        "NǙ’ÉR",
        "nv3er2",
        "nu:3 er2",
        "nuu3 er2",
        "nü3-er2",
        "nu\u0308\u030c ér",
    ],
)
def test_every_spelling_gives_the_same_syllables(text):
    assert (transcribe(text), format_pinyin(text)) == ("ny ɚ", "nǚ ér")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Xī'ān xiān", "xī ān xiān"),
        ("fǎngǎn fāng'àn", "fǎn gǎn fāng àn"),
        ("zhong1guo2ren2", "zhōng guó rén"),
        ("mɑ̄mɑ", "mā ma"),
        ("liu2 gui4 lue4", "liú guì lüè"),
        ("銀行的音樂", "yín háng de yīn yuè"),
        ("著急，著名", "zháo jí zhù míng"),
        ("是-5℃", "shì fù wǔ shè shì dù"),
        ("妈妈跑得快", "mā ma pǎo de kuài"),
        ("第2个，有2个", "dì èr gè yǒu liǎng gè"),
    ],
)
def test_syllables_are_found_and_marked(text, expected):
    assert format_pinyin(text) == expected


def test_erhua_changes_the_rhyme():
    expected = "xwaɻ waɻ tjaɻ ʂəɻ tɕiəɻ"
    assert transcribe("花儿，玩儿，点儿，事儿，鸡儿") == expected
    assert transcribe("huār wanr2 dian3r shìr jīr") == expected


@pytest.mark.parametrize(
    ("text", "tones"),
    [
        ("你好", "23"),
        ("nǐ hǎo", "23"),
        ("你，好", "33"),
        ("展览馆", "223"),
        ("xiǎo lǎohǔ", "323"),
        ("一个，一天，第一，十一个，看一看", "244141214454"),
        ("不对，不好，好不好，不一定", "2443353424"),
        ("bùduì", "44"),
    ],
)
def test_tones_change_in_context(text, tones):
    assert "".join(str(word.tone) for word in pronounce(text).words) == tones


def test_initials_and_finals_may_stand_alone():
    assert transcribe("zh j b ü ian", "zh") == "ʈʂ tɕ p y jɛn"


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("/ˈʃɪp/ and [ʃiːp]", "en", "ʃɪp ənd ʃip"),
        ("sit sɪt", "en", "sit sɪt"),
        ("sheep ʃip, the θ sound", "en", "ʃip ʃip ðə θ saʊnd"),
        ("t͡ʃiːz ˈbʌ.ɾɚ kʰæ̃n̪ fiɫ gɒt", "en", "tʃiz bʌdɝ kæn fil ɡɑt"),
        ("ʈ͡ʂʊŋ˥˥kwo˧˥ sɿ⁵¹", "zh", "ʈʂʊŋ kwo sɹ̩"),
        ("/tɕʰy/", "zh", "tɕʰy"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cannot be drawn exactly")
def test_ipa_becomes_the_nearest_phones(text, language, expected):
    assert (pronounce(text).language, transcribe(text)) == (language, expected)


def test_english_may_stand_among_characters():
    assert transcribe("我用iPhone") == "wo jʊŋ aɪfoʊn"


def test_the_language_resolves_text_that_could_be_english_or_pinyin():
    assert guess_language("she") is None
    assert (transcribe("she", "en"), transcribe("she", "zh")) == ("ʃi", "ʂɤ")
    assert (pronounce("banana").language, pronounce("nihao").language) == ("en", "zh")


@pytest.mark.parametrize(
    ("text", "language", "cause"),
    [
        ("she", None, "English or pinyin"),
        (" ... ", None, "no words"),
        ("nihoa3", None, "not pinyin"),
        ("ma7", "zh", "not pinyin"),
        ("привет", None, "привет"),
        ("好兙", None, "兙 is not known"),
        ("/ʘa/", None, "ʘ"),
        ("ship", "xx", "no language"),
        pytest.param("a" * (MAX_TEXT_LENGTH + 1), None, "split it", id="too long"),
    ],
)
def test_unreadable_text_is_named_in_the_error(text, language, cause):
    with pytest.raises(InputError, match=cause):
        pronounce(text, language)


TEXT_FRAGMENTS = [
    *"aeinrgvü19２٣0 .,:'-/[]$%ˈʃʰ˥儿一不好〇ǎ²ßİ",
    "\u0301",
    "th",
    "zh",
    "\n",
    *"A½~°",
]


@pytest.mark.filterwarnings("ignore:.*cannot be drawn exactly")
@given(
    st.lists(
        st.text(max_size=8) | st.lists(st.sampled_from(TEXT_FRAGMENTS)).map("".join), min_size=10
    ),
    st.sampled_from([None, "en", "zh"]),
)
def test_any_text_gives_known_phones_or_an_input_error(texts, language):
    known = {symbol for table in load_languages().values() for symbol in table.phones}
    for text in texts:
        words = ()
        with suppress(InputError):
            words = pronounce(text, language).words
        assert all(
            phones and set(phones) <= known for word in words for phones in word.pronunciations
        )


@pytest.mark.parametrize("text", ["ch", "Ch, sh", "ng ch"])
def test_a_digraph_of_both_languages_needs_the_language(text):
    assert guess_language(text) is None
    assert (transcribe("ch", "en"), transcribe("ch", "zh")) == ("tʃ", "ʈʂʰ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("zzzzz fff NNNN shhh thhh", "z f n ʃ θ"),
        ("aaaa eee ooo", "ɑ i u"),
        ("sssnake yesss hmmm", "sneɪk jɛs hm"),
        ("ck str bl ll", "k stɹ bl l"),
        ("www AAA III html", "dʌbəljudʌbəljudʌbəlju tɹɪpəleɪ θɹi eɪtʃtiɛmɛl"),
        ("7am, 8:15 PM, 9.00pm", "sɛvən eɪɛm eɪtfɪftin piɛm naɪn piɛm"),
        ("I am 6ft, 1 oz", "aɪ æm sɪks fit wʌn aʊns"),
        ("re-enter, do-re-mi", "ɹi ɛntɝ du ɹeɪ mi"),
        ("re-read", "ɹi ɹid"),
        ("zoooop", "zup"),
        ("9am 见", "tɕjoʊ eɪɛm tɕjɛn"),
        ("René", "ɹəneɪ"),
    ],
)
def test_english_spellings_are_read_in_context(text, expected):
    assert transcribe(text) == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("lái (to come here)", "zh", "laɪ tu kʌm hiɹ"),
        ("nǐ (you)", "zh", "ni ju"),
        ("say shì and mai3 for me", "en", "seɪ ʂɻ̩ ənd maɪ fɔɹ mi"),
    ],
)
def test_toned_pinyin_stays_pinyin_beside_english(text, language, expected):
    assert (pronounce(text).language, transcribe(text)) == (language, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("调小", "tiáo xiǎo"),
        ("声调高", "shēng diào gāo"),
        ("第五行", "dì wǔ háng"),
        ("一行人", "yì xíng rén"),
        ("花长得快", "huā zhǎng de kuài"),
        ("王大夫", "wáng dài fu"),
        ("仔细地看", "zǐ xì de kàn"),
        ("这块地很平", "zhè kuài dì hěn píng"),
        ("你得去", "nǐ děi qù"),
        ("四只羊", "sì zhī yáng"),
        ("哇", "wā"),
    ],
)
def test_context_selects_the_reading_of_a_character(text, expected):
    assert format_pinyin(text) == expected


@pytest.mark.parametrize(
    ("text", "first", "other"),
    [("house", "haʊs", "haʊz"), ("row", "ɹoʊ", "ɹaʊ"), ("行人", "ɕiŋ", "xɑŋ")],
)
def test_a_homograph_offers_its_other_readings(text, first, other):
    readings = ["".join(phones) for phones in pronounce(text).words[0].pronunciations]
    assert readings[0] == first
    assert other in readings


def test_a_replaced_sound_is_named_in_a_warning():
    with pytest.warns(ArticulensWarning, match="ɲ → n, ɑ̃ → ɑ"):
        pronounce("/ɲɑ̃/", "en")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I live here", "lɪv"),
        ("a live show", "laɪv"),
        ("live", "lɪv"),
        ("our lives", "laɪvz"),
        ("The wind blows", "wɪnd"),
        ("Wind the clock", "waɪnd"),
        ("Close your eyes", "kloʊz"),
        ("not close to me", "kloʊs"),
        ("Read after me", "ɹid"),
        ("We’ve read it", "ɹɛd"),
        ("we use it", "juz"),
        ("no use", "jus"),
        ("I used to", "just"),
        ("a record", "ɹɛkɝd"),
        ("Please record", "ɹɪkɔɹd"),
    ],
)
def test_adjacent_words_select_the_reading_of_a_homograph(text, expected):
    assert expected in transcribe(text, "en").split()


def test_a_homograph_keeps_its_other_reading_for_alignment():
    assert ("w", "aɪ", "n", "d") in pronounce("the wind").words[1].pronunciations
