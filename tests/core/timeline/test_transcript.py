import random
import unicodedata

import numpy as np
import pytest

from articulens.core.base.errors import InputError
from articulens.core.base.track import Label, Track
from articulens.core.phonetics.text import pronounce
from articulens.core.timeline.time_map import TimeMap
from articulens.core.timeline.transcript import (
    MAX_CAPTION_LENGTH,
    align_caption,
    infer_caption_language,
)


def create_track(symbols, language="en", words=()):
    """Return a track with 0.1 s for each of `symbols`, where _ is a pause."""
    phones = [Label(s, i / 10, (i + 1) / 10) for i, s in enumerate(symbols.split()) if s != "_"]
    return Track(Track.at_rest(1).channels, tuple(phones), tuple(words), language)


def list_segments_in_tenths(word):
    return [(s.text, round(s.start * 10, 1), round(s.end * 10, 1)) for s in word.segments]


def get_transcription(word):
    return "".join(segment.text for segment in word.segments)


def test_expected_phones_take_the_times_of_the_tracks_phones():
    (word,) = align_caption(create_track("_ s ɪ p"), "ship", None)
    assert list_segments_in_tenths(word) == [("ʃ", 1, 2), ("ɪ", 2, 3), ("p", 3, 4)]


@pytest.mark.parametrize(("language", "vowel"), [("en", "æ"), ("zh", "a")])
def test_a_word_that_is_english_and_pinyin_is_read_in_the_tracks_language(language, vowel):
    (word,) = align_caption(create_track("p a n", language), "ban", "ipa")
    assert word.segments[1].text == vowel


def test_tone_digits_are_shown_as_marks():
    words = align_caption(create_track("l y s ɤ", "zh"), "lv4se4", None)
    assert [word.text for word in words] == ["lǜ", "sè"]


def test_a_missing_phone_shares_the_interval_of_its_neighbour():
    (word,) = align_caption(create_track("s ɑ p"), "stop", None)
    assert list_segments_in_tenths(word) == [("s", 0, 0.5), ("t", 0.5, 1), ("ɑ", 1, 2), ("p", 2, 3)]


def test_noise_beyond_a_pause_is_not_highlighted():
    (word,) = align_caption(create_track("h _ _ _ _ ʃ ɪ p"), "ship", None)
    assert list_segments_in_tenths(word)[0] == ("ʃ", 5, 6)


@pytest.mark.parametrize("vowel", ["i", "ɛ"])
def test_the_spoken_one_of_two_pronunciations_is_selected(vowel):
    (word,) = align_caption(create_track(f"ɹ {vowel} d"), "read", None)
    assert word.segments[1].text == vowel


@pytest.mark.parametrize(
    ("caption", "pieces"),
    [
        ("装", "zh u ā ng"),
        ("班", "b ā n"),
        ("女", "n ǚ"),
        ("六", "l iù"),
        ("一", "yī"),
        ("元", "yu á n"),
        ("五", "wǔ"),
        ("二", "èr"),
        ("jin1", "j ī n"),
        ("yao4", "y à o"),
    ],
)
def test_pinyin_is_highlighted_letter_by_letter_with_its_tone_mark(caption, pieces):
    phones = pronounce(caption).words[0].pronunciations[0]
    (word,) = align_caption(create_track(" ".join(phones), "zh"), caption, None)
    assert [segment.text for segment in word.segments] == pieces.split()
    assert (word.segments[0].start, word.segments[-1].end) == (0, len(phones) / 10)


def test_each_chinese_character_is_paired_with_its_syllable():
    words = align_caption(create_track("i n x ɑ ŋ", "zh"), "“银行”。", None)
    assert [word.text for word in words] == ["“银", "行”。"]
    assert ["".join(segment.text for segment in word.segments) for word in words] == ["yín", "háng"]


@pytest.mark.parametrize("caption", ['=SUM(A1) "ship"', "{0} 100% %s \\n", "한글 🙂 ship", "'"])
def test_any_caption_stays_as_it_was_typed(caption):
    words = align_caption(create_track("ʃ ɪ p"), caption, None)
    assert "".join(" " * word.spaced + word.text for word in words).strip() == caption


def test_without_a_caption_the_tracks_words_and_phones_are_returned():
    track = create_track("h i _ ɪ z", words=[Label("he", 0, 0.2), Label("is", 0.3, 0.5)])
    assert [(word.text, len(word.segments)) for word in align_caption(track, None, "ipa")] == [
        ("he", 2),
        ("is", 2),
    ]


def test_a_caption_over_the_length_limit_is_refused():
    with pytest.raises(InputError, match="characters"):
        align_caption(create_track("ʃ"), "a" * (MAX_CAPTION_LENGTH + 1), None)


@pytest.mark.parametrize(
    ("caption", "predicted", "expected"),
    [
        ("wind", "w ɛ n", "wɪnd"),
        ("wind", "w ɑ ɪ n d", "waɪnd"),
        ("live", "l i v", "lɪv"),
        ("live", "l aɪ f", "laɪv"),
        ("tear", "t i ɹ", "tɪɹ"),
        ("tear", "t æ ɹ", "tɛɹ"),
        ("lead", "l i t", "lid"),
        ("bow", "b ɔ", "boʊ"),
        ("wound", "w ʊ n d", "wund"),
        ("close", "k l oʊ ʒ", "kloʊz"),
        ("record", "ɹ ɛ k ɹ d", "ɹɛkɝd"),
        ("use", "j u z", "juz"),
        ("no use", "n oʊ j u z", "jus"),
        ("we use", "w i j u s", "juz"),
        ("no, use", "n oʊ j u z", "juz"),
        ("行", "x ɑ n", "háng"),
        ("行", "ɕ i n", "xíng"),
        ("还", "x w a n", "huán"),
    ],
)
def test_a_homograph_takes_the_reading_nearest_to_imperfect_phones(caption, predicted, expected):
    track = create_track(predicted, "en" if caption.isascii() else "zh")
    assert get_transcription(align_caption(track, caption, None)[-1]) == expected


@pytest.mark.parametrize(
    ("language", "captions"),
    [
        ("zh", ["猫", "貓。", "māo", "mao1", "3个", "猫 māo"]),
        ("en", ["cat", "Don't go, Mary!"]),
        (
            None,
            [None, "", "fan", "ni hao", "12", "/kæt/", "猫 cat", "猫です", "кот", "guten Abend"],
        ),
    ],
)
def test_only_unambiguous_writing_determines_the_language(language, captions):
    assert [infer_caption_language(caption) for caption in captions] == [language] * len(captions)


@pytest.mark.parametrize("caption", ["学生 です", "大韓 민국", "кот 12 лет", "مرحبا ٣", "สวัสดี"])
def test_an_unreadable_language_gets_no_english_or_mandarin_transcription(caption):
    words = align_caption(create_track("k ɑ t"), caption, None)
    assert [(word.text, word.segments) for word in words] == [(t, ()) for t in caption.split()]


def test_unreadable_words_take_their_part_of_the_speech():
    words = align_caption(create_track("m i ɹ ʃ ɪ p _ _ d ɑ m"), "мир ship дом", None)
    assert [word.interval for word in words] == [(0, 0.3), (0.3, 0.6), (0.8, 1.1)]


def test_chinese_with_digits_and_latin_letters_is_split_into_syllables():
    words = align_caption(create_track("a", "zh"), "他说“买12个iPad吧”", None)
    assert [word.text for word in words] == ["他", "说", "“买", "12", "个", "iPad", "吧”"]
    assert get_transcription(words[3]) == "shíèr"


def test_random_captions_keep_their_text_and_have_ordered_intervals():
    rng = random.Random(0)
    fragments = [*"你好儿行一“”。%3'/[]-ʃ̃ θ  ", "ship", "read", "nǐ", "мир", "ที่", "の", "שלום"]
    track = create_track("ʃ ɪ p _ _ _ n i")
    for _ in range(150):
        caption = "".join(rng.choices(fragments, k=rng.randint(1, 7)))
        words = align_caption(track, caption, rng.choice([None, "ipa", "pinyin"]))
        text = "".join(" " * word.spaced + word.text for word in words)
        assert text.split() == unicodedata.normalize("NFC", caption).split()
        times = [time for word in words for time in word.interval or ()]
        assert times == sorted(times)


def test_the_tracks_own_transcription_omits_trimmed_speech():
    track = create_track("h i _ ɪ z", words=[Label("he", 0, 0.2), Label("is", 0.3, 0.5)])
    (word,) = align_caption(track, None, "ipa", time_map=TimeMap(np.arange(20.0, 50)))
    assert (word.text, get_transcription(word)) == ("is", "ɪz")


@pytest.mark.parametrize("caption", ["/hi bin ʃi/", "[hi bin ʃi]", "he /bin ʃi/."])
def test_a_caption_of_several_ipa_words_is_not_read_as_spelling(caption):
    words = align_caption(create_track("h i b i n ʃ i"), caption, "ipa")
    assert [get_transcription(word) for word in words] == ["hi", "bin", "ʃi"]
    assert [word.text for word in words] == caption.split()
