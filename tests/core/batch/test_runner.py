import json
import logging
import os
import signal
import tempfile
from pathlib import Path

import pytest

from articulens.core.base.errors import ArticulensWarning, InputError, OutputError, warn_user
from articulens.core.base.files import write_atomically
from articulens.core.base.messages import Message
from articulens.core.base.options import BatchOptions, ClipOptions
from articulens.core.base.tasks import Progress, run_task
from articulens.core.batch.planning import plan_jobs
from articulens.core.batch.runner import run_plan


def create_copy_runner():
    """Return a local function, which is pickled by value for the workers."""

    def copy_source(job):
        yield Progress("Copying", 0)
        content = job.source.read_text()
        if content == "bad":
            raise InputError("It is bad.")
        if content == "quiet":
            warn_user("The level is {level} dB.", level=-60)
        if content == "bug":
            raise KeyError(content)
        with write_atomically(job.output) as temporary_path:
            temporary_path.write_text(content)
            if content == "fatal" or (
                content == "once" and not job.source.with_suffix("").exists()
            ):
                job.source.with_suffix("").write_text(tempfile.mkdtemp())
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    return copy_source


@pytest.fixture
def input_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in "abcd":
        Path(f"in/{name}.wav").write_text(name)
    return Path("in")


def create_task(options=None, output="out", suffix=".mp4", **batch):
    plan = plan_jobs(["in"], output, {"any": suffix}, None, options or ClipOptions())
    return run_plan(
        plan, create_copy_runner(), BatchOptions(**{"jobs": 1} | batch), create_copy_runner()
    )


def run_batch(options=None, **keywords):
    return "".join(sorted(path.stem for path in run_task(create_task(options, **keywords)).made))


def test_a_bad_file_is_reported_and_stops_nothing(input_directory):
    (input_directory / "b.wav").write_text("bad")
    report = run_task(create_task())
    assert report.failures == ["b.wav: It is bad."]
    assert report.summary() == "3 made, 0 up to date, 1 failed."


def test_a_second_run_does_only_what_is_missing(input_directory):
    assert (run_batch(), run_batch()) == ("abcd", "")
    Path("out/c.mp4").unlink()
    assert (run_batch(), run_batch(redo=True)) == ("c", "abcd")


def test_a_run_that_was_stopped_resumes(input_directory):
    stopped = create_task()
    while not Path("out/b.mp4").exists():
        next(stopped)
    stopped.close()
    assert run_batch() == "cd"


def test_nothing_stale_is_kept(input_directory):
    run_batch()
    before = (input_directory / "a.wav").stat()
    (input_directory / "a.wav").write_text("z")
    os.utime(input_directory / "a.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_batch() == "a"
    Path("style.json").write_text("red")
    assert run_batch(ClipOptions(style="style.json")) == "abcd"
    Path("style.json").write_text("blue")
    assert run_batch(ClipOptions(style="style.json")) == "abcd"


@pytest.mark.parametrize("suffix", [".TextGrid", ".blend", ".gif", ".png"])
def test_a_batch_keeps_what_the_user_made_or_edited(input_directory, suffix):
    unrecorded, edited = (input_directory / f"{name}{suffix}" for name in "ab")
    unrecorded.write_text("my labels")
    assert run_batch(output="in", suffix=suffix) == "bcd"
    edited.write_text("corrected")
    with pytest.warns(ArticulensWarning, match=f"b{suffix} has changed"):
        report = run_task(create_task(None, "in", suffix))
    assert report.summary() == "0 made, 3 up to date, 1 failed."
    assert run_batch(ClipOptions(method="gmm"), output="in", suffix=suffix) == "cd"
    assert (unrecorded.read_text(), edited.read_text()) == ("my labels", "corrected")
    with pytest.warns(ArticulensWarning, match="kept a copy"):
        assert run_batch(output="in", suffix=suffix, redo=True) == "abcd"
    backups = sorted(input_directory.glob("*.bak"))
    assert [backup.read_text() for backup in backups] == ["my labels", "corrected"]


def test_videos_made_beside_the_recordings_are_not_taken_for_recordings(input_directory):
    assert run_batch(output="in") == "abcd"
    assert run_task(create_task(output="in")).summary() == "0 made, 4 up to date, 0 failed."


def test_a_file_that_kills_its_process_stops_no_other(input_directory):
    (input_directory / "a.wav").write_text("fatal")
    report = run_task(create_task(jobs=2))
    assert sorted(path.stem for path in report.made) == ["b", "c", "d"]
    assert len(report.failures) == 1
    assert "a.wav ended the process" in report.failures[0]
    assert not list(Path("out").glob(".*.mp4"))
    assert not Path((input_directory / "a").read_text()).exists(), "its temporary directory is left"


def test_a_cluster_finishes_the_work_of_a_killed_worker(input_directory):
    distributed = pytest.importorskip("distributed")
    (input_directory / "b.wav").write_text("once")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        assert run_batch(cluster=cluster.scheduler_address) == "abcd"
    Path((input_directory / "b").read_text()).rmdir()  # The killed worker's temporary directory.
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".articulens-done",
        "a.mp4",
        "b.mp4",
        "c.mp4",
        "d.mp4",
    ]
    assert run_batch() == ""


def test_a_corrected_video_survives_runs_with_any_options(input_directory):
    run_batch()
    Path("out/b.mp4").write_text("corrected")
    report = run_task(create_task(ClipOptions(caption="new")))
    assert [path.stem for path in report.made] == ["a", "c", "d"]
    assert isinstance(report.failures[0], Message) and "b.mp4 has changed" in report.failures[0]
    assert Path("out/b.mp4").read_text() == "corrected"


def test_a_file_saved_while_the_batch_runs_is_kept(input_directory):
    task = create_task()
    while not Path("out/a.mp4").exists():
        next(task)
    Path("out/d.mp4").write_text("mine")
    assert len(run_task(task).failures) == 1
    assert Path("out/d.mp4").read_text() == "mine"


def test_one_source_replaces_a_file_only_if_the_user_named_it(input_directory):
    def run_single(output):
        plan = plan_jobs(["in/a.wav"], output, {"any": ".mp4"}, None, ClipOptions())
        return run_task(run_plan(plan, create_copy_runner(), BatchOptions())).made

    assert run_single("out") == run_single("out") == [Path("out/a.mp4")]
    Path("out/a.mp4").write_text("mine")
    with pytest.raises(OutputError, match="kept"):
        run_single("out")
    assert run_single("out/a.mp4")[0].read_text() == "a"


def test_outputs_stay_up_to_date_after_a_copy_resets_their_times(input_directory):
    run_batch()
    os.utime("out/a.mp4", (0, 0))
    assert run_task(create_task()).summary() == "0 made, 4 up to date, 0 failed."


def test_a_manifest_of_sizes_and_times_is_understood(input_directory):
    Path("out").mkdir()
    with Path("out/.articulens-done").open("w") as manifest:
        for path in (Path("out/a.mp4"), Path("out/b.mp4")):
            path.write_text("earlier")
            print(json.dumps([path.name, "0", f"7 {path.stat().st_mtime_ns}"]), file=manifest)
    Path("out/b.mp4").write_text("corrected")
    assert run_batch() == "acd"


@pytest.mark.parametrize("worker_count", [1, 2])
def test_warnings_and_tracebacks_reach_the_caller(input_directory, caplog, worker_count):
    (input_directory / "a.wav").write_text("quiet")
    (input_directory / "b.wav").write_text("bug")
    with (
        caplog.at_level(logging.INFO, "articulens"),
        pytest.warns(ArticulensWarning, match="a.wav: The level is -60 dB"),
    ):
        report = run_task(create_task(jobs=worker_count))
    assert "b.wav failed unexpectedly" in report.failures[0]
    assert "Traceback" in caplog.text and "copy_source" in caplog.text
