import json
from xml.etree import ElementTree

import pytest

from articulens import Label, Track, analyze, write_track
from articulens.core.formats import rhubarb

SAMPLE = "121-121726-0011"


@pytest.mark.parametrize(
    ("format", "suffix"),
    [
        ("rhubarb-tsv", "tsv"),
        ("rhubarb-xml", "xml"),
        ("rhubarb-json", "json"),
        ("rhubarb-dat", "dat"),
        ("rhubarb-toonz", "preston-blair.dat"),
    ],
)
def test_rhubarbs_own_cues_give_its_own_files(
    corpora_directory, tmp_path, monkeypatch, format, suffix
):
    expected = json.loads((corpora_directory / "rhubarb" / f"{SAMPLE}.json").read_text())
    cues = [Label(cue["value"], cue["start"], cue["end"]) for cue in expected["mouthCues"]]
    monkeypatch.setattr(rhubarb, "compute_mouth_cues", lambda _: cues)
    track = Track.at_rest(round(100 * expected["metadata"]["duration"]))
    write_track(track, tmp_path / "actual", format, sound_file=f"{SAMPLE}.wav")
    assert (tmp_path / "actual").read_text() == (
        corpora_directory / "rhubarb" / f"{SAMPLE}.{suffix}"
    ).read_text()


def test_all_formats_have_the_same_cues_and_keep_an_odd_file_name(tmp_path):
    track, name = analyze(text="five maps"), 'a <b> & "c" 妈\\.wav'
    for format in ("tsv", "xml", "json"):
        write_track(track, tmp_path / format, f"rhubarb-{format}", sound_file=name)
    as_json = json.loads((tmp_path / "json").read_text(encoding="utf-8"))
    as_xml = ElementTree.parse(tmp_path / "xml")
    *rows, last = (line.split("\t") for line in (tmp_path / "tsv").read_text().splitlines())
    cues = [(cue["start"], cue["value"]) for cue in as_json["mouthCues"]]
    assert cues == [(float(cue.get("start")), cue.text) for cue in as_xml.iter("mouthCue")]
    assert cues == [(float(start), shape) for start, shape in rows]
    assert last == [f"{track.duration:.2f}", "X"]
    assert as_json["metadata"]["soundFile"] == as_xml.findtext("metadata/soundFile") == name


@pytest.mark.parametrize("fps", [8, 12, 24, 29.97])
def test_a_switch_file_has_rising_frames_and_every_closure(tmp_path, fps):
    write_track(analyze(text="Bob and Molly map it"), tmp_path / "mouth.dat", fps=fps)
    header, *rows = (line.split() for line in (tmp_path / "mouth.dat").read_text().splitlines())
    frames, shapes = [int(row[0]) for row in rows], [row[1] for row in rows]
    assert (header, frames[0], shapes[-1]) == (["MohoSwitch1"], 1, "X")
    assert frames == sorted(set(frames))
    assert shapes.count("A") == 5


@pytest.mark.parametrize("format", ["rhubarb-xml", "rhubarb-json"])
def test_the_recordings_directory_is_not_written(tmp_path, format):
    sound_file = tmp_path / "Ann Smith" / "line.wav"
    write_track(Track.at_rest(10), tmp_path / "cues", format, sound_file=str(sound_file))
    text = (tmp_path / "cues").read_text(encoding="utf-8")
    assert "line.wav" in text
    assert "Ann Smith" not in text
