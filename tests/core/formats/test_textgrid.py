import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.errors import ArticulensWarning, InputError, OutputError
from articulens.core.base.track import Label, Track
from articulens.core.formats.track_files import read_track, write_track
from articulens.core.phonetics.demonstration import demonstrate
from articulens.core.phonetics.inventory import load_languages


def format_short_textgrid(**tiers):
    """Return a TextGrid in short form. Each tier's labels divide two seconds equally."""
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        2,
        "<exists>",
        len(tiers),
    ]
    for name, labels in tiers.items():
        texts = labels.split("|")
        lines += ['"IntervalTier"', f'"{name}"', 0, 2, len(texts)]
        for index, text in enumerate(texts):
            lines += [2 * index / len(texts), 2 * (index + 1) / len(texts), f'"{text}"']
    return "\n".join(map(str, lines)) + "\n"


@pytest.fixture
def read_labels(tmp_path):
    def read_labels(text, encoding="utf-8", language=None, **options):
        path = tmp_path / "labels.TextGrid"
        path.write_bytes(text.encode(encoding))
        return read_track(path, language, **options)

    return read_labels


def format_phones(track):
    return " ".join(phone.text for phone in track.phones)


@pytest.mark.parametrize("text", ["A ship, the butter", "你好，花儿", "mā"])
def test_a_track_survives_a_round_trip(tmp_path, text):
    track = demonstrate(text)
    write_track(track, tmp_path / "a.TextGrid")
    restored = read_track(tmp_path / "a.TextGrid")
    assert (restored.phones, restored.words, restored.language) == (
        track.phones,
        track.words,
        track.language,
    )
    np.testing.assert_allclose(restored["La"], track["La"], atol=1e-5)


def test_quotes_in_a_word_stay_text(tmp_path):
    track = replace(demonstrate("ship"), words=(Label('="a" {b}', 0.4, 0.8),))
    write_track(track, tmp_path / "a.TextGrid")
    assert read_track(tmp_path / "a.TextGrid").words == track.words


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n"])
def test_any_encoding_and_line_end_give_the_same_phones(read_labels, encoding, line_end):
    text = "\ufeff" * (encoding == "utf-16-be") + format_short_textgrid(phones="|ʃ|ɪ|p").rstrip()
    track = read_labels(text.replace("\n", line_end), encoding)
    assert track.phones == (Label("ʃ", 0.5, 1), Label("ɪ", 1, 1.5), Label("p", 1.5, 2))
    assert len(track) == 200


@pytest.mark.parametrize(
    ("labels", "language", "expected"),
    [
        ("sil|DH|AH0|Y|AH1|NG|sp|spn", "en", "ð ə j ʌ ŋ"),
        ("sh|iy|p", "en", "ʃ i p"),
        ("cʰ|iː|ɫ|aj|ɾ|ɚ|d̪|ow|ʉː|ɲ|n̩", "en", "k i l aɪ d ɝ d oʊ u n n"),
        ("ʈʂ|u˥|ŋ|kʷ|o˧˥|s|z̩˥˩|x|aw˨˩˦", "zh", "ʈʂ u ŋ k w o s ɹ̩ x ɑ ʊ"),
        ("t|ia1|n|zh|ii1|x|va3|n|h|ua2|ng|n|a3|r", "zh", "tʰ j ɛ n ʈʂ ɻ̩ ɕ ɥ ɛ n x w ɑ ŋ n a ɻ"),
        ("q|u4|b|o1|d|e5|y|an2|sh|uang1", "zh", "tɕʰ y p w o t ə j ɛ n ʂ w ɑ ŋ"),
        ("<p:>|D|@|S|I|p|i:|aI|tS|{", "en", "ð ə ʃ ɪ p i aɪ tʃ æ"),
        (r"\sh|i\:f|p|\sw|\ng", "en", "ʃ i p ə ŋ"),
        ("h#|dcl|jh|ax-h|pcl|epi|q|em|kcl|k|pau", "en", "dʒ ə p m k"),
        (r"r\|3`|t_h|l=|?|E", "en", "ɹ ɝ t l t ɛ"),
        ("R|eI|<usb>|N", "en", "ɹ eɪ ŋ"),
        (r"ts`_h|a|s\|y", "zh", "ʈʂʰ a ɕ y"),
        ("B_B|AE1_I|D_E", "en", "b æ d"),
        ("ts|a", "zh", "ts a"),
        ("S I p|T I N", "en", "ʃ ɪ p θ ɪ ŋ"),
        ("(...)|ʃ|ɪ|p|(...)", "en", "ʃ ɪ p"),
        ("cʷ|iː|n|tʷ|ɪ|n|ɹʷ|ɛ|d", "en", "k w i n t w ɪ n ɹ ɛ d"),
        ("zh|q|x", "zh", "ʈʂ tɕʰ ɕ"),
        ("b|a|d", "en", "b ɑ d"),
        ("b|ao1", "zh", "p ɑ ʊ"),
        ("nǐ|hǎo", "zh", "n i x ɑ ʊ"),
    ],
)
@pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")
def test_each_phone_set_is_detected(read_labels, labels, language, expected):
    track = read_labels(format_short_textgrid(phones=labels))
    assert (track.language, format_phones(track)) == (language, expected)


def test_an_aligners_tiers_are_found_under_a_speakers_name(read_labels):
    track = read_labels(format_short_textgrid(**{"Ann - words": "|see", "Ann - phones": "||S|IY1"}))
    assert (format_phones(track), track.words) == ("s i", (Label("see", 1, 2),))


@pytest.mark.parametrize(
    ("labels", "expected"), [("|ship", "ʃ ɪ p"), ("||ʃ|i", "ʃ i"), ("|你好", "n i x ɑ ʊ")]
)
def test_a_tier_of_any_name_is_classified_by_its_labels(read_labels, labels, expected):
    track = read_labels(format_short_textgrid(Mary=labels, John=""))
    assert format_phones(track) == expected
    assert (track.phones[0].start, track.phones[-1].end) == pytest.approx((1, 2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a whole TextGrid"),
        ("[1, 2]", "not a whole TextGrid"),
        (format_short_textgrid(phones="s|i|p")[:-12], "not a whole TextGrid"),
        (format_short_textgrid(phones="|"), "No interval has a label"),
        (format_short_textgrid(phones="s|ʘ"), "'ʘ'"),
        (format_short_textgrid(phones="sh|iy|fcl|p"), "'fcl'"),
        (format_short_textgrid(phones="zh|ang1|oops"), "'oops'"),
        (format_short_textgrid(phones=r"s|\O."), "O.' at 1.00 s is no sound"),
        (format_short_textgrid(phones="s|i").replace('1.0\n"s"', '1.5\n"s"'), "overlap"),
        (format_short_textgrid(phones="s").replace("\n2\n<", "\n1e9\n<"), "hours"),
        (format_short_textgrid(**{"A - phones": "s", "B - phones": "i"}), "different speakers"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(read_labels, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_labels(text)
    assert "labels.TextGrid" in str(error.value)


def test_a_chosen_language_resolves_sounds_that_both_have(tmp_path):
    (tmp_path / "a.TextGrid").write_text(format_short_textgrid(phones="|p|i"))
    assert read_track(tmp_path / "a.TextGrid")["airflow"].max() > 0.9
    assert read_track(tmp_path / "a.TextGrid", "zh")["airflow"].max() < 0.5


def test_point_tiers_are_ignored(read_labels):
    points = '"TextTier"\n"tones"\n0\n2\n1\n0.5\n"H*"\n'
    assert (
        format_phones(
            read_labels(format_short_textgrid(phones="s|i").replace(">\n1\n", ">\n2\n") + points)
        )
        == "s i"
    )


@pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")
@given(
    st.lists(st.tuples(st.integers(0, 400), st.text('019.-e"\nʃ@\\Sia ', max_size=4)), max_size=4)
)
def test_a_damaged_file_gives_a_track_or_an_input_error(tmp_path_factory, edits):
    text = format_short_textgrid(words="|ship", phones="|ʃ|ɪ|p")
    for index, new in edits:
        text = text[: index % len(text)] + new + text[index % len(text) + 1 :]
    path = tmp_path_factory.getbasetemp() / "damaged.TextGrid"
    path.write_text(text, encoding="utf-8")
    with suppress(InputError):
        assert np.isfinite(read_track(path).to_array()).all()


def test_a_track_without_phones_leaves_no_file(tmp_path):
    with pytest.raises(OutputError, match="no phones"):
        write_track(Track.at_rest(10), tmp_path / "a.TextGrid")
    assert not list(tmp_path.iterdir())


WEBMAUS_TIERS = {
    "ORT-MAU": "thumb|knows",
    "KAN-MAU": "T V m|n @U z",
    "MAU": "T|V|m|n|@U|s",
    "TRN": "thumb knows",
}
TWO_SPEAKERS = {"Ann - words": "me|", "Ann - phones": "M|IY1||", "Bo - words": "|sue"}


@pytest.mark.parametrize(
    ("tiers", "options", "expected"),
    [
        (WEBMAUS_TIERS, {}, "θ ʌ m n oʊ s"),
        (WEBMAUS_TIERS, {"tier": "KAN-MAU"}, "θ ʌ m n oʊ z"),
        (WEBMAUS_TIERS, {"tier": 1}, "θ ʌ m n oʊ z"),
        (TWO_SPEAKERS, {"speaker": "ann"}, "m i"),
        (TWO_SPEAKERS, {"speaker": "Bo"}, "s u"),
        (TWO_SPEAKERS, {"speaker": "Ann", "tier": "phones"}, "m i"),
        ({"child": "two|", "mother": "|my shoe"}, {"speaker": "child"}, "t u"),
        ({"Persephone - words": "knee"}, {}, "n i"),
        ({"words": "silent|noise"}, {}, "s aɪ l ə n t n ɔɪ z"),
        ({"a": "sheep", "b": "S|i:|p", "notes": "hard|to|hear|it"}, {}, "ʃ i p"),
        ({"phones": "S|N"}, {"phone_set": "sampa"}, "ʃ ŋ"),
        ({"phones": "S|N"}, {"phone_set": "arpabet"}, "s n"),
        ({"phones": "sh|ao"}, {"phone_set": "pinyin"}, "ʂ ɑ ʊ"),
        ({"words": "shaw", "phones": "sh|ao"}, {}, "ʃ ɔ"),
        ({"words": "kin", "phones": "kʰ|ɪ|n"}, {}, "k ɪ n"),
        ({"words": "西", "phones": "x|i"}, {}, "ɕ i"),
    ],
)
def test_the_tier_speaker_and_phone_set_are_selected(read_labels, tiers, options, expected):
    assert format_phones(read_labels(format_short_textgrid(**tiers), **options)) == expected


@pytest.mark.parametrize(
    ("tiers", "options", "cause"),
    [
        (TWO_SPEAKERS, {}, "`--speaker` from 'Ann', 'Bo'"),
        (TWO_SPEAKERS, {"speaker": "Cy"}, "'Cy'.*'Ann', 'Bo'"),
        ({"child": "two|", "mother": "|my shoe"}, {}, "`--speaker` from 'child', 'mother'"),
        ({"phonemes": "s|i", "segments": "z|i"}, {}, "`--tier` from 'phonemes'.*'segments'"),
        ({"words": "see", "mine": "something|else"}, {}, "`--tier` from 'words'.*'mine'"),
        (WEBMAUS_TIERS, {"tier": "phones"}, "named 'phones'.*'MAU'"),
        ({"phones": "S|N"}, {}, r"arpabet \(s n\), sampa \(ʃ ŋ\).*--phone-set"),
        ({"phones": "sh|ao"}, {}, "arpabet.*pinyin.*--phone-set"),
        ({"phones": "sh|i|p"}, {}, "no syllables of pinyin.*--phone-set"),
        ({"phones": "SH|IH1|XX"}, {}, "'XX'"),
        ({"phones": "x|va3"}, {}, "'va3'"),
        ({"phones": "s|ː"}, {}, "'ː'"),
        ({"segments": "knee|phone"}, {}, "'knee'"),
        ({"mine": "S|$|p"}, {}, r"'\$'"),
        ({"phones": "ʃ|i"}, {"phone_set": "timit"}, "'ʃ'.*timit"),
        ({"silences": "silent|sounding"}, {}, "`--tier` from 'silences'"),
        ({"phones": "noise"}, {}, "No interval has a label"),
        ({"words": "see"}, {"phone_set": "ipa"}, "holds words"),
    ],
)
def test_an_ambiguous_or_invalid_choice_names_the_remedy(read_labels, tiers, options, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(format_short_textgrid(**tiers), **options)


@pytest.mark.parametrize(
    ("tiers", "cause"),
    [
        ({"phones": "ç|ʉː|d̪"}, "ç → h, ʉ → u, d̪ → d"),
        ({"phones": "q|ae|tcl"}, "q → ∅"),
        ({"phones": "S|IY1|spn|"}, "'spn' at 1.00 s"),
        ({"phones": "x|i"}, "valid pinyin too"),
        ({"phones": "s|i||", "Bo": "|yes"}, "'Bo'"),
    ],
)
def test_labels_that_are_not_drawn_exactly_are_named_in_a_warning(read_labels, tiers, cause):
    with pytest.warns(ArticulensWarning, match=f"labels.TextGrid.*{cause}"):
        read_labels(format_short_textgrid(**tiers))


def test_a_timit_stop_spans_its_closure_and_its_release(read_labels):
    track = read_labels(format_short_textgrid(phn="h#|bcl|b|iy"))
    assert track.phones == (Label("b", 0.5, 1.5), Label("i", 1.5, 2))


CHRONOLOGICAL_TEXTGRID = """"Praat chronological TextGrid text file"
0 2   ! Time domain.
2   ! Number of tiers.
"TextTier" "tones" 0 2
"IntervalTier" "phones" 0 2

! phones 2:
2 5e-05 1
  "ʃ"
1 0.5 "H*"
2 1 2.0E+00
  "i"
""".encode()
BINARY_TEXTGRID = b"".join(
    [
        b"ooBinaryFile\x08TextGrid" + struct.pack(">dd?i", 0, 2, True, 2),
        b"\x08TextTier\x00\x05tones" + struct.pack(">ddid", 0, 2, 1, 0.5) + b"\x00\x02H*",
        b"\x0cIntervalTier\x00\x06phones" + struct.pack(">ddi", 0, 2, 2),
        struct.pack(">ddhh", 5e-05, 1, -1, 1) + "ʃ".encode("utf-16-be"),
        struct.pack(">ddh", 1, 2, 1) + b"i",
    ]
)


@pytest.mark.parametrize("content", [CHRONOLOGICAL_TEXTGRID, BINARY_TEXTGRID], ids=["text", "bin"])
def test_chronological_and_binary_files_are_read(tmp_path, content):
    (tmp_path / "a.TextGrid").write_bytes(content)
    assert read_track(tmp_path / "a.TextGrid").phones == (Label("ʃ", 5e-05, 1), Label("i", 1, 2))


@pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")
@given(st.integers(0, len(BINARY_TEXTGRID)), st.integers(0, 200), st.binary(max_size=4))
def test_a_damaged_binary_file_gives_a_track_or_an_input_error(
    tmp_path_factory, offset, deleted_count, inserted
):
    path = tmp_path_factory.getbasetemp() / "binary.TextGrid"
    path.write_bytes(
        BINARY_TEXTGRID[:offset] + inserted + BINARY_TEXTGRID[offset + deleted_count :]
    )
    with suppress(InputError):
        assert np.isfinite(read_track(path).to_array()).all()


@pytest.mark.filterwarnings("ignore:.*valid pinyin too")
@pytest.mark.parametrize("language", ["en", "zh"])
@given(st.data())
def test_any_phones_of_a_chart_survive_a_round_trip(tmp_path_factory, language, data):
    chart = sorted(load_languages()[language].phones)
    symbols = data.draw(st.lists(st.sampled_from(chart), min_size=1, max_size=4))
    path = tmp_path_factory.getbasetemp() / "chart.TextGrid"
    path.write_text(format_short_textgrid(phones="|".join(symbols)), encoding="utf-8")
    assert format_phones(read_track(path)) == " ".join(symbols)
