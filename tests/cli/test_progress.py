import pytest

from articulens.cli import progress
from articulens.core.base.tasks import Progress


def create_task():
    yield Progress("Rendering [bold]", 0.5)
    return "done"


@pytest.mark.parametrize(("is_terminal", "delay"), [(True, -1), (True, 600), (False, -1)])
def test_only_long_work_on_a_terminal_gets_a_bar(capsys, monkeypatch, is_terminal, delay):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", delay)
    assert progress.run_with_progress(create_task()) == "done"
    assert ("Rendering [bold]" in capsys.readouterr().err) == (is_terminal and delay < 0)
