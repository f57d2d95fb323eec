import pytest

from articulens.core.base.errors import InputError
from articulens.core.web.quiz_rounds import plan_rounds

EXPECTED_PAPER_GROUPS = [["ai", "ia", "ao", "ua"], ["ei", "ie", "ou", "uo"]]


def create_speaker_directory(directory, names):
    directory.mkdir(parents=True)
    for name in names.split():
        (directory / name).touch()
    return directory


def test_without_recordings_the_papers_groups_are_synthesized():
    assert [quiz_round.sources for quiz_round in plan_rounds([], [])] == list(
        map(dict.fromkeys, EXPECTED_PAPER_GROUPS)
    )


def test_each_speaker_has_a_round_for_each_of_the_papers_groups(tmp_path):
    man = create_speaker_directory(
        tmp_path / "M1",
        " ".join(f"{label}.wav" for group in EXPECTED_PAPER_GROUPS for label in group),
    )
    woman = create_speaker_directory(
        tmp_path / "F1", "ai1.m4a YA.m4a ao4.m4a wa.m4a ei.m4a ye.m4a ou.m4a wo3.m4a"
    )
    rounds = plan_rounds([man, woman], [])
    assert [(r.group, r.speaker) for r in rounds] == [(1, "M1"), (1, "F1"), (2, "M1"), (2, "F1")]
    assert rounds[1].sources["ia"] == woman / "YA.m4a"


def test_other_recordings_form_one_group_unless_groups_are_typed(tmp_path):
    directory = create_speaker_directory(
        tmp_path / "me", "ship.wav sheep.wav 知.wav 资.wav notes.txt ._ship.wav"
    )
    assert list(plan_rounds([directory], [])[0].sources) == ["sheep", "ship", "知", "资"]
    rounds = plan_rounds([directory], [" ship, sheep,；知，资"])
    assert [list(quiz_round.sources) for quiz_round in rounds] == [["ship", "sheep"], ["知", "资"]]


def test_two_recordings_of_a_word_are_one_label(tmp_path):
    directory = create_speaker_directory(tmp_path / "me", "ship.wav ship.mp3 sheep.wav")
    assert list(plan_rounds([directory], [])[0].sources) == ["sheep", "ship"]


@pytest.mark.parametrize(
    ("names", "groups", "cause"),
    [
        ("a.wav b.wav", ["a,c"], "no recording named c"),
        ("a.wav b.wav", ["a,A"], "different labels"),
        ("a.wav", [], "2 to 12"),
        ("notes.txt", [], "no recordings"),
    ],
)
def test_a_group_that_cannot_be_quiz_round_is_told_why(tmp_path, names, groups, cause):
    with pytest.raises(InputError, match=cause):
        plan_rounds([create_speaker_directory(tmp_path / "me", names)], groups)


def test_a_label_matches_a_decomposed_file_name(tmp_path):
    directory = create_speaker_directory(tmp_path / "me", "ma\u0304.wav ma\u0301.wav")
    assert plan_rounds([directory], ["mā,má"])[0].sources["má"] == directory / "ma\u0301.wav"
