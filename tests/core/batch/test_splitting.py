import csv

import numpy as np
import pytest

import articulens
from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.base.errors import ArticulensWarning, InputError, MismatchError, OutputError
from articulens.core.base.tasks import run_task
from articulens.core.batch.splitting import parse_word_list, split_memo
from articulens.core.formats.table import read_table


def write_memo(path, examples, pause_seconds):
    """Write real syllables in background noise, with `pause_seconds` around and between them."""
    words = [read_audio(p, 16000).samples for p in sorted(examples.glob("mandarin/*.ogg"))]
    pauses = [np.zeros(round(seconds * 16000), np.float32) for seconds in pause_seconds]
    parts = [part for pair in zip(words, pauses[1:], strict=False) for part in pair]
    samples = np.concatenate([pauses[0], *parts])
    samples += np.random.default_rng(0).normal(0, 0.001, len(samples))
    with path.open("wb") as file:
        Audio(samples, 16000).write_wav(file)
    return path


def read_column(sheet, name):
    return read_table(sheet, ["file", "words"]).get_column(name)


def add_correct_column(sheet):
    header, *rows = sheet.read_text("utf-8").splitlines()
    sheet.write_text("\n".join([f"{header},correct", *(f"{row},1=zh" for row in rows)]), "utf-8")
    return sheet.read_bytes()


@pytest.fixture
def memo(examples, tmp_path):
    return write_memo(tmp_path / "memo.wav", examples, [0.3125, 0.625, 0.625, 0.3125])


def test_a_memo_becomes_a_file_for_each_word_and_a_sheet(memo, tmp_path):
    sheet = run_task(split_memo(memo, tmp_path / "words", "知，../a/b, 机"))
    assert read_column(sheet, "words") == ["知", "../a/b", "机"]
    assert read_column(sheet, "file") == ["memo-01-知.wav", "memo-02-a-b.wav", "memo-03-机.wav"]
    words = [read_audio(sheet.parent / name).samples for name in read_column(sheet, "file")]
    energy = sum(word @ word for word in words)
    assert energy == pytest.approx(np.sum(read_audio(memo).samples ** 2), rel=0.01)
    assert all(abs(word[:800]).max() < 0.02 > abs(word[-800:]).max() for word in words)


def test_a_word_that_looks_like_a_formula_stays_text_in_the_sheet(memo, tmp_path):
    words = ["=1+1", '"{x}" 5%', "-ng"]
    sheet = run_task(split_memo(memo, tmp_path, ", ".join(words)))
    cells = [row[1] for row in csv.reader(sheet.read_text("utf-8-sig").splitlines())]
    assert not any(cell[0] in "=+-@" for cell in cells)
    assert read_column(sheet, "words") == words


def test_a_list_of_another_length_names_both_counts_and_writes_nothing(memo, tmp_path):
    with pytest.raises(MismatchError, match=r"3 words .* has 2"):
        run_task(split_memo(memo, tmp_path / "words", "one two"))
    assert not (tmp_path / "words").exists()


@pytest.mark.parametrize("words", ["one", "one two", "one two three"])
def test_a_short_list_never_joins_words_across_the_shortest_pauses(examples, tmp_path, words):
    memo = write_memo(tmp_path / "memo.wav", examples, [0.3, 2, 0.4, 1, 0.3])
    with pytest.raises(MismatchError, match=rf"4 words .* has {len(words.split())}"):
        articulens.split(memo, words=words)


def test_splitting_again_never_blanks_the_words_that_a_teacher_typed(memo):
    sheet = articulens.split(memo)
    assert articulens.split(memo) == sheet
    sheet.write_text(edited_text := sheet.read_text("utf-8").replace('""', "ā"), "utf-8")
    with pytest.raises(OutputError, match="words that you typed"):
        articulens.split(memo)
    assert sheet.read_text("utf-8") == edited_text


def test_splitting_again_keeps_an_added_column_and_restores_a_deleted_word(memo):
    sheet = articulens.split(memo, words="a b c")
    edited_bytes = add_correct_column(sheet)
    (wav_path := sheet.with_name("memo-02-b.wav")).unlink()
    assert articulens.split(memo, words="a b c").read_bytes() == edited_bytes
    assert wav_path.exists()


def test_other_words_replace_an_unedited_sheet_but_not_an_edited_one(memo):
    articulens.split(memo, words="a b c")
    sheet = articulens.split(memo, words="a b d")
    assert read_column(sheet, "words") == ["a", "b", "d"]
    edited_bytes = add_correct_column(sheet)
    with pytest.raises(OutputError, match=r"memo-words\.csv"):
        articulens.split(memo, words="a b e")
    assert sheet.read_bytes() == edited_bytes
    assert not sheet.with_name("memo-03-e.wav").exists()


@pytest.mark.parametrize("was_split", [False, True])
def test_an_edited_or_unrelated_wav_is_kept_and_reported(memo, tmp_path, was_split):
    if was_split:
        articulens.split(memo, tmp_path, "a b c")
    (wav_path := tmp_path / "memo-02-b.wav").write_bytes(b"recorded again")
    with pytest.warns(ArticulensWarning, match=r"memo-02-b\.wav was kept"):
        articulens.split(memo, tmp_path, "a b c")
    assert wav_path.read_bytes() == b"recorded again"
    assert (tmp_path / "memo-03-c.wav").exists()


def test_a_new_memo_replaces_the_unedited_words_of_the_old_one(memo, examples):
    wav_path = articulens.split(memo).with_name("memo-01.wav")
    old_bytes = wav_path.read_bytes()
    sheet = articulens.split(write_memo(memo, examples, [0.1, 1, 0.5]))
    assert wav_path.read_bytes() != old_bytes
    assert read_column(sheet, "file") == ["memo-01.wav", "memo-02.wav"]


def test_the_words_can_be_in_a_file_beside_the_memo(memo):
    memo.with_name("list.txt").write_bytes("\ufeffice cream\r\n\r\n爱\r\nao\r\n".encode())
    sheet = articulens.split(memo, words="list.txt")
    assert read_column(sheet, "words") == ["ice cream", "爱", "ao"]


@pytest.mark.filterwarnings("ignore:.*is silent")
def test_a_silent_memo_is_refused(tmp_path):
    with (path := tmp_path / "quiet.wav").open("wb") as file:
        Audio(np.zeros(8000, np.float32), 16000).write_wav(file)
    with pytest.raises(InputError, match="no speech"):
        run_task(split_memo(path, tmp_path))


@pytest.mark.parametrize("text", ["ice cream, ship", "ice cream\r\nship\r\n", "ice cream；ship"])
def test_a_phrase_in_a_list_stays_whole(text):
    assert parse_word_list(text) == ["ice cream", "ship"]
