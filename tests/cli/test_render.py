"""`articulens render` without Blender: its workers, signals, imports and exit codes."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from articulens.cli import commands

COMMAND = [sys.executable, "-c", "from articulens.cli import main; main()", "render"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such signals or limits")


@pytest.fixture(autouse=True)
def work_in_temporary_directory(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    shutil.copy(examples / "mandarin/ban.ogg", "ban.ogg")


def list_file_names():
    return sorted(path.name for path in Path().iterdir())


def start_render(command_line, **popen_options):
    arguments = [
        *COMMAND,
        *([] if "--text" in command_line else ["--method=gmm"]),
        *command_line.split(),
    ]
    return subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen_options
    )


def test_a_spreadsheet_becomes_videos_in_worker_processes(read_video):
    Path("words.csv").write_text("file;name\nban.ogg;one\nlost.wav;two\nban.ogg;three")
    process = start_render("words.csv -o videos --size 96x54 --jobs 2")
    failure, summary = process.communicate()[0].splitlines()
    assert (process.returncode, summary) == (1, "2 made, 0 up to date, 1 failed.")
    assert "lost.wav" in failure
    frames, fps, samples = read_video("videos/three.mp4")
    assert fps == 30 and abs(frames[5] - frames[0]).max() > 50 and samples.max() > 0.05


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_render_leaves_only_the_earlier_video(name):
    Path("out.mp4").write_text("earlier")
    # A test run in the background inherits SIG_IGN for some signals.
    reset_signal = partial(signal.signal, getattr(signal, name), signal.SIG_DFL)
    process = start_render("ban.ogg -o out.mp4 --fps 240 --speed 0.25", preexec_fn=reset_signal)
    while process.poll() is None and len(list_file_names()) < 3:
        time.sleep(0.05)
    process.send_signal(getattr(signal, name))
    assert "Traceback" not in process.communicate(timeout=120)[0] and process.returncode
    assert (list_file_names(), Path("out.mp4").read_text()) == (["ban.ogg", "out.mp4"], "earlier")


@posix_only
def test_a_full_disk_prints_one_error_and_leaves_the_earlier_video():
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("out.mp4").write_text("earlier")
    popen_options = {
        "preexec_fn": limit_file_size,
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    }
    process = start_render("--text hello -o out.mp4 --size 160x90", **popen_options)
    assert process.communicate()[0] == "Error: Cannot write out.mp4: File too large.\n"
    assert (list_file_names(), Path("out.mp4").read_text()) == (["ban.ogg", "out.mp4"], "earlier")


def test_2d_outputs_never_import_bpy():
    """The audit hook also sees an attempt that fails where bpy is not installed."""
    script = """
import sys
from articulens.cli import commands
imports = []
sys.addaudithook(lambda event, arguments: event == "import" and imports.append(arguments[0]))
for command_line in sys.argv[1:]:
    commands([*command_line.split(), "--size=96x54"], standalone_mode=False)
assert "skia" in imports and "bpy" not in imports and "bpy" not in sys.modules
"""
    outputs = {
        "a.gif": "render --text ship",
        "a.mp4": "render ban.ogg --method gmm --caption ban",
        "a.png": "render --text ship",
        "a.svg": "render --text ship",
        "comparison.mp4": "render --text ship --compare-text sheep",
        "handout.png": "render --text ship --format sheet",
        "quiz": "quiz --group ship,sheep",
    }
    command_lines = [f"{command_line} -o {name}" for name, command_line in outputs.items()]
    subprocess.run([sys.executable, "-c", script, *command_lines], check=True)
    assert set(list_file_names()) >= outputs.keys() and Path("quiz/index.html").is_file()


@pytest.mark.parametrize(
    ("flags", "feature"),
    [
        ("-o a.blend", "A .blend file"),
        ("-o a.mp4 --view 3d", "The 3D view"),
        ("-o a.mp4 --engine workbench", "The renderer workbench"),
    ],
)
def test_without_bpy_a_blender_feature_says_how_to_get_it(monkeypatch, flags, feature):
    monkeypatch.setitem(sys.modules, "bpy", None)
    result = CliRunner().invoke(commands, ["render", "--text", "ship", *flags.split()])
    assert result.exit_code == 1
    assert result.output.startswith(f"Error: {feature} needs Blender")
    assert "Python 3.13" in result.output and list_file_names() == ["ban.ogg"]


def test_a_time_past_the_end_is_refused():
    result = CliRunner().invoke(commands, ["render", "--text", "ship", "-o", "a.png", "--time=9"])
    assert result.exit_code == 1 and "time" in result.output and "got 9" in result.output
    assert list_file_names() == ["ban.ogg"]


def test_a_shorter_quiz_deletes_only_the_unedited_clips_of_the_earlier_one():
    def make_quiz(labels):
        arguments = ["quiz", "--group", labels, "--size", "96x54", "--pace", "2", "-o", "quiz"]
        assert CliRunner().invoke(commands, arguments).exit_code == 0

    make_quiz("ship,sheep,shop,shape")
    Path("quiz/clips/4.mp4").write_bytes(b"edited")
    make_quiz("ship,sheep")
    assert sorted(path.stem for path in Path("quiz/clips").glob("*.mp4")) == ["1", "2", "4"]
