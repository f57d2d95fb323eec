import errno
import os
import stat
import subprocess
import sys

import pytest

from articulens.core.base.errors import OutputError
from articulens.core.base.files import (
    check_output_not_input,
    check_output_not_recording,
    create_temporary_directory,
    write_atomically,
)


@pytest.mark.parametrize(
    ("error", "expected_type"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Disk full"), OutputError)],
)
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path, error, expected_type):
    (output := tmp_path / "track.csv").write_text("earlier")
    with pytest.raises(expected_type), write_atomically(output) as temporary_path:
        temporary_path.write_text("half")
        raise error
    assert output.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [output]


def test_the_longest_name_can_be_written(tmp_path):
    with write_atomically(output := tmp_path / ("音" * 83 + ".csv")) as temporary_path:
        temporary_path.write_text("whole")
    assert output.read_text() == "whole"


def test_an_input_is_known_under_another_name(tmp_path):
    (source := tmp_path / "speech.wav").write_text("")
    (tmp_path / "link.wav").hardlink_to(source)
    with pytest.raises(OutputError, match="also an input"):
        check_output_not_input(tmp_path / "link.wav", [source])


def test_a_file_instead_of_a_directory_is_named(tmp_path):
    (tmp_path / "out.csv").touch()
    with (
        pytest.raises(OutputError, match=r"out\.csv is a file"),
        write_atomically(tmp_path / "out.csv/a"),
    ):
        pass


def test_a_temporary_directory_that_cannot_be_made_gets_a_message(tmp_path):
    with pytest.raises(OutputError, match="temporary directory"):
        create_temporary_directory(tmp_path / "missing")


def write_text(path, text):
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text)


def test_overlapping_writes_leave_one_whole_file(tmp_path):
    with write_atomically(output := tmp_path / "a.csv") as first_path:
        first_path.write_text("first")
        write_text(output, "second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes, and no process probe")
class TestPosix:
    @pytest.mark.parametrize("mode", [0o600, 0o640, 0o444])
    def test_a_replaced_file_keeps_its_mode_and_its_link(self, tmp_path, mode):
        (target := tmp_path / "target.csv").touch()
        target.chmod(mode)
        (link := tmp_path / "link.csv").symlink_to(target.name)
        with write_atomically(link) as temporary_path:
            temporary_path.write_text("new")
            assert not temporary_path.stat().st_mode & 0o077
        assert link.is_symlink() and target.read_text() == "new"
        assert stat.S_IMODE(target.stat().st_mode) == mode

    def test_a_named_pipe_is_not_replaced(self, tmp_path):
        os.mkfifo(output := tmp_path / "a.csv")
        with pytest.raises(OutputError, match="device"):
            write_text(output, "new")

    def test_the_temporary_file_of_a_killed_run_is_deleted(self, tmp_path):
        code = (
            "import os, sys; from articulens.core.base.files import write_atomically\n"
            "with write_atomically(sys.argv[1]) as path: path.touch(); os._exit(0)"
        )
        subprocess.run([sys.executable, "-c", code, output := tmp_path / "a.csv"], check=True)
        assert len(list(tmp_path.iterdir())) == 1
        write_text(output, "whole")
        assert list(tmp_path.iterdir()) == [output]


def test_a_recording_under_any_name_is_not_replaced_by_text(tmp_path, examples):
    audio = (examples / "amiable.wav").read_bytes()
    (output := tmp_path / "memo.csv").write_bytes(audio)
    with pytest.raises(OutputError, match="names a recording"):
        write_text(output, "time,La")
    assert output.read_bytes() == audio


def test_a_recordings_suffix_is_refused_but_utf16_text_is_not(tmp_path):
    (textgrid := tmp_path / "a.TextGrid").write_text("File type", encoding="utf-16")
    check_output_not_recording(textgrid)
    for name in ("a.WAV", "a.mkv", "a.pos"):
        with pytest.raises(OutputError, match="names a recording"):
            check_output_not_recording(tmp_path / name)
