import pytest

from articulens.core.base.track import Track
from articulens.core.timeline.sources import SourceKind, classify_source

FILES = {
    "track.csv": ("time,La,Lw\n0,0,0\n", SourceKind.TRACK),
    "track.JSON": ("{}", SourceKind.TRACK),
    "labels.TextGrid": ('File type = "ooTextFile"\n', SourceKind.TEXTGRID),
    "coils.csv": ("time,UL_x,UL_y,UL_z\n0,1,2,3\n", SourceKind.EMA),
    "coils.pos": ("", SourceKind.EMA),
    "class.csv": ("File;Words\na.wav;ship\n", SourceKind.SHEET),
    "words.txt": ("words\nship\n", SourceKind.SHEET),
    "headerless.tsv": ("a.wav\tship\n", SourceKind.SHEET),
    "class.xlsx": ("PK", SourceKind.SHEET),
    "lesson.blend": ("BLENDER", SourceKind.SCENE),
    "letter.txt": ("Dear class", SourceKind.RECORDING),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_classified_by_suffix_and_content(tmp_path, name):
    content, expected = FILES[name]
    (tmp_path / name).write_text(content)
    assert classify_source(tmp_path / name) is expected


@pytest.mark.parametrize("name", FILES)
def test_audio_is_a_recording_under_any_suffix(tmp_path, examples, name):
    (tmp_path / name).write_bytes((examples / "amiable.wav").read_bytes())
    assert classify_source(tmp_path / name) is SourceKind.RECORDING


def test_sources_that_are_not_files_are_classified(tmp_path):
    assert classify_source(None) is SourceKind.TEXT
    assert classify_source(Track.at_rest(1)) is SourceKind.TRACK
    assert classify_source(tmp_path) is SourceKind.DIRECTORY


def test_a_missing_file_is_classified_by_its_suffix(tmp_path):
    assert classify_source(tmp_path / "missing.csv") is SourceKind.TRACK
    assert classify_source(tmp_path / f"{'long' * 100}.wav") is SourceKind.RECORDING
