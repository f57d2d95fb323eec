import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.errors import InputError, OutputError
from articulens.core.base.options import ClipOptions
from articulens.core.base.track import Track
from articulens.core.batch.planning import list_sources, plan_jobs

pytestmark = pytest.mark.filterwarnings("ignore:.*the column `")

SUFFIXES = {"mp4": ".mp4", "gif": ".gif"}


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_plan(*sources, output="out", format=None, align=False, **options):
    return plan_jobs(sources, output, SUFFIXES, format, ClipOptions(**options), align)


def list_outputs(*sources, **keywords):
    return [job.output.as_posix() for job in create_plan(*sources, **keywords).jobs]


def create_files(*names):
    for name in map(Path, names):
        name.parent.mkdir(parents=True, exist_ok=True)
        name.touch()


def plan_sheet(text, **keywords):
    Path("words.csv").write_text(text, encoding="utf-8", newline="")
    return create_plan("words.csv", **keywords)


def test_an_output_is_a_directory_without_a_suffix_or_with_several_inputs():
    assert create_plan("a.wav", output="b.GIF").jobs[0].format == "gif"
    assert list_outputs("a.b.wav") == ["out/a.b.mp4"]
    assert list_outputs("a.wav", "b.wav", output="week.1", format="gif") == [
        "week.1/a.gif",
        "week.1/b.gif",
    ]


def test_an_unknown_suffix_is_refused():
    with pytest.raises(InputError, match=r"\.avi.*\.mp4, \.gif"):
        create_plan("a.wav", output="a.avi")


def test_inputs_with_one_stem_get_outputs_that_differ_on_any_file_system():
    assert list_outputs("x/a.wav", "y/A.wav", "a-2.wav") == [
        "out/a.mp4",
        "out/A-3.mp4",
        "out/a-2.mp4",
    ]


def test_a_directory_gives_its_recordings_and_keeps_its_structure():
    create_files("in/a.WAV", "in/a.TextGrid", "in/notes.txt", "in/._a.WAV", "in/b/a.m4a")
    assert list_outputs("in") == ["out/a.mp4", "out/b/a.mp4"]


def test_ema_recordings_replace_their_audio_unless_a_method_is_asked_for():
    create_files("in/a.pos", "in/a.wav", "in/b.wav", "in/ema/c.ema", "in/wav/c.wav", "in/d.wav")
    Path("in/b.txt").write_text("The boy has a box.")
    Path("in/d.tsv").write_text("time\tTT_x\tTT_y\n0\t1\t2\n")
    np.savez("in/model.npz", method="gmm")

    def list_source_names(**options):
        return [job.source.name for job in create_plan("in", **options).jobs]

    assert (
        list_source_names()
        == list_source_names(method="gmm", estimate=True)
        == ["a.pos", "b.wav", "d.tsv", "c.ema"]
    )
    assert list_source_names(method="gmm") == ["a.wav", "b.wav", "d.wav", "c.wav"]


def test_stray_data_among_recordings_is_not_taken_for_articulography():
    create_files("in/a.wav", "in/results.mat")
    assert list_outputs("in") == ["out/a.mp4"]


def test_an_output_never_overwrites_an_input():
    create_files("in/a.mp4", "in/b.wav")
    with pytest.raises(OutputError, match="also an input"):
        create_plan("in/a.mp4", output="in/../in/a.mp4")
    batch = create_plan("in", output="in")
    assert [job.source.name for job in batch.jobs] == ["b.wav"]
    assert "a.mp4 is also an input" in batch.failures[0]


@pytest.mark.parametrize(
    "text",
    [
        "file,words\nship.wav,ship\nb/yu.m4a,鱼\n",
        "\ufeffFile;Word\r\nship.wav;ship\r\n;\r\nb\\yu.m4a;鱼\r\n",
        "Week 3\n\nText\tFile name\tNotes\nship\tship.wav\thard\n鱼\t b/yu.m4a\n",
        "Voice memo,Transcript\nship.wav,ship\nb/yu.m4a,鱼\n",
        '"文件","词语"\n"ship.wav","ship"\n"b/yu.m4a","鱼"',
    ],
)
def test_a_spreadsheets_words_are_captions_and_leave_the_movement_alone(text):
    rows = [(job.source, job.options.caption, job.options.text) for job in plan_sheet(text).jobs]
    assert rows == [(Path("ship.wav"), "ship", None), (Path("b/yu.m4a"), "鱼", None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.wav,ship\nb.wav,sheep", "no header row.*file, words"),
        ("a.wav,name\nb.wav,sheep", "no header row.*file, words"),
        ('file,words\na.wav,"ship\nb.wav,sheep', "line 2: a quote opens"),
        ("teacher,learner,word\na.wav,b.wav,ship", "several columns of recordings"),
    ],
)
def test_a_spreadsheet_that_would_lose_recordings_is_refused(text, cause):
    batch = plan_sheet(text)
    assert not batch.jobs
    assert re.search(cause, batch.failures[0])


def test_words_shape_the_movement_on_request_or_without_a_file():
    assert plan_sheet("file,words\na.wav,ship", align=True).jobs[0].options.text == "ship"
    job = plan_sheet("words\nship").jobs[0]
    assert (job.source, job.options.text, job.output.name) == (None, "ship", "ship.mp4")


def test_a_row_sets_its_own_options_and_a_bad_row_stops_no_other():
    batch = plan_sheet("file;speed;View;trim\na.wav;0,5;Side;yes\nb.wav;slow\nc.wav", view="front")
    row_values = [(job.options.speed, job.options.view, job.options.trim) for job in batch.jobs]
    assert row_values == [(0.5, "side", True), (1, "front", False)]
    assert batch.failures == ("words.csv, line 3: `speed` must be a number, got 'slow'.",)


def test_a_cell_may_be_full_width_or_name_a_choice_as_the_panel_does():
    [job] = plan_sheet("file,speed,language,time\na.wav,０．５,Mandarin,1").jobs
    assert (job.options.speed, job.options.language, job.options.time) == (0.5, "zh", 1)


def test_a_whole_number_may_end_in_point_zero_but_a_thousands_mark_is_not_guessed():
    batch = plan_sheet("file;start frame\na.wav;1200.0\nb.wav;1.000")
    assert [job.options.start_frame for job in batch.jobs] == [1200]
    assert "whole number" in batch.failures[0]


def test_a_name_stays_within_the_output_directory():
    assert [job.output for job in plan_sheet("file,name\na.wav,../x\nb.wav,NUL").jobs] == [
        Path("out/x.mp4"),
        Path("out/NUL_.mp4"),
    ]


def test_python_values_of_the_wrong_type_are_refused():
    with pytest.raises(InputError, match="WIDTHxHEIGHT"):
        ClipOptions(size=(640, 360))
    with pytest.raises(InputError, match="`sources` must be a file path, got 3"):
        list_sources([3])


def test_a_workbook_of_another_format_is_told_to_be_saved_again():
    assert "Save it as .xlsx or as CSV" in create_plan("words.numbers").failures[0]


def test_tracks_in_memory_get_distinct_outputs():
    tracks = list_sources([Track.at_rest(3), Track.at_rest(4)])
    assert list_outputs(*tracks) == ["out/track.mp4", "out/track-2.mp4"]
    assert list_sources(tracks[0]) == tracks[:1]


@pytest.mark.parametrize("output", ["x.mp4", "x.WAV", "x.csv"])
def test_a_format_that_contradicts_the_suffix_is_refused(output):
    with pytest.raises(InputError, match=r"Name the output x\.gif"):
        create_plan("a.wav", output=output, format="gif")


def test_any_spreadsheet_gives_jobs_or_failures():
    @given(st.text('ab.,;"\n\\/\0 1é', max_size=40))
    def check_rows(rows):
        batch = plan_sheet(f"file,words,speed,style,model\n{rows}")
        assert batch.jobs or batch.failures
        assert all(job.output.parent == Path("out") for job in batch.jobs)

    check_rows()
