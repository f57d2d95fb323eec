import random
from contextlib import suppress

import pytest

from articulens.core.base.errors import InputError
from articulens.core.formats.subtitles import read_transcript

WEBVTT = """WEBVTT - Lesson 3
Kind: captions

STYLE
::cue { color: red }

opening-line
00:01.000 --> 00:02.000 align:start
<v Ann Lee>Salt <i>&amp;</i> pepper

NOTE Check this
with Ann

00:02.000 --> 00:03.000
<ruby>船<rt>chuán</rt></ruby> 1984
"""


def format_srt(*cues):
    return "".join(
        f"{number}\n00:00:{number:02},000 --> 00:00:{number:02},900\n{cue}\n\n"
        for number, cue in enumerate(cues, 1)
    )


def read_words(directory, content, name="words.srt"):
    (directory / name).write_bytes(content.encode())
    return " ".join(read_transcript(directory / name).split())


@pytest.mark.parametrize("name", ["words.vtt", "words.srt", "words.txt"])
def test_webvtt_gives_only_its_words_under_any_suffix(tmp_path, name):
    assert read_words(tmp_path, WEBVTT, name) == "Salt & pepper 船 1984"


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (['{\\an8}<font color="red">A</font> <b>ship</b>', "42"], "A ship 42"),
        (["- Is it?\n- Yes.", ">> No."], "Is it? Yes. No."),
        (["[door slams]", "♪ Go (laughs) on ♪"], "Go on"),
        (["TEACHER: Say it", "again"], "Say it again"),
        (["Ann Lee: Say it", "Speaker 2: ship"], "Say it ship"),
        (["Ann: Say it", "again", "Ann: now"], "Say it again now"),
        (["Ann: Say it\nBob: ship"], "Say it ship"),
        (["老师：你好", "学生：再见"], "你好 再见"),
        (["Remember: ship", "at 10:30", "I said: go"], "Remember: ship at 10:30 I said: go"),
        (["Salt &amp; pepper&nbsp;don&#39;t"], "Salt & pepper don't"),
        (["one<br>two\\N{i}three{/i}", "*laughs* four"], "one two three four"),
        (["他说：你好", "他说：再见"], "他说：你好 他说：再见"),
        (["ship", "ship", "-5 degrees"], "ship ship -5 degrees"),
    ],
)
def test_srt_gives_only_the_spoken_words(tmp_path, cues, expected):
    assert read_words(tmp_path, "\ufeff" + format_srt(*cues).replace("\n", "\r\n")) == expected


def test_rolling_captions_give_each_line_once(tmp_path):
    content = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \na<00:01.500><c> ship</c>\n\n"
        "00:02.000 --> 00:02.010\na ship\n \n\n"
        "00:02.010 --> 00:03.000\na ship\nsails<00:02.500><c> by</c>\n"
    )
    assert read_words(tmp_path, content, "auto.vtt") == "a ship sails by"


def test_cues_are_read_in_the_order_of_their_times(tmp_path):
    first, second = format_srt("one", "two").strip().split("\n\n")
    assert read_words(tmp_path, f"{second}\n\n\ufeff{first}\n") == "one two"


def test_another_subtitle_format_is_refused_instead_of_read_as_words(tmp_path):
    with pytest.raises(InputError, match=r"words\.sbv.*\.srt"):
        read_words(tmp_path, "0:00:01.000,0:00:02.000\nship\n", "words.sbv")


def test_plain_text_is_unchanged(tmp_path):
    assert read_words(tmp_path, "NOTE: 1 [ʃ] (sh)", "words.txt") == "NOTE: 1 [ʃ] (sh)"


@pytest.mark.parametrize(
    "content",
    [
        "",
        "WEBVTT\n",
        "no times",
        format_srt("[music]"),
        WEBVTT.replace("00:02.000 --> 00:03", "2 s --> 00:03"),
        format_srt("one", "two").replace("02,000 -->", "0x,000 -->"),
    ],
)
def test_subtitles_with_no_words_or_an_invalid_cue_are_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"words\.srt"):
        read_words(tmp_path, content)


def test_mutated_subtitles_give_words_or_an_input_error(tmp_path):
    rng = random.Random(0)
    for _ in range(200):
        characters = list(rng.choice([WEBVTT, format_srt("ANN: one", "<i>two</i>")]))
        for _ in range(3):
            characters[rng.randrange(len(characters))] = rng.choice(["", *"\n<>:9[{&\0"])
        with suppress(InputError):
            assert read_words(tmp_path, "".join(characters))
