"""Modal tasks. There are no events without a window, so the tests pass them to `modal`."""

from types import SimpleNamespace

import bpy
import pytest

from articulens.addon.blender import translation
from articulens.addon.ui import runner
from articulens.core.base.errors import InputError, warn_user
from articulens.core.base.files import write_atomically
from articulens.core.base.tasks import Progress

TIMER = SimpleNamespace(type="TIMER", value="NOTHING")
ESC = SimpleNamespace(type="ESC", value="PRESS")
_METHODS = {name: member for name, member in vars(runner.TaskOperator).items() if callable(member)}


class InvokedOperator(type("Methods", (), _METHODS)):
    def __init__(self, task, is_invoke=True):
        self.options = SimpleNamespace(is_invoke=is_invoke, is_repeat=False)
        self.levels = []
        self.create_task, self.reports, manager = lambda _: task, [], bpy.context.window_manager
        window_manager_stub = SimpleNamespace(
            event_timer_add=manager.event_timer_add, modal_handler_add=id
        )
        context = SimpleNamespace(window=manager.windows[0], window_manager=window_manager_stub)
        self.state = self.execute(context)

    def report(self, level, message):
        self.levels += level
        self.reports.append(message)


@pytest.fixture
def writing_operator(scene, tmp_path):
    """Return an operator that is writing a file, and runs until its object is renamed."""
    (output := tmp_path / "video.mp4").write_text("earlier")
    watched = bpy.data.objects.new("Watched", None)

    def write_file():
        with write_atomically(output) as temporary_path:
            temporary_path.write_text("new")
            while watched.name == "Watched":
                yield Progress("Rendering", 0.5)
        return "Saved."

    operator = InvokedOperator(write_file())
    assert operator.state == {"RUNNING_MODAL"}
    yield operator
    runner.cancel_task()


def read_files(directory):
    return [file.read_text() for file in directory.iterdir()]


def test_a_modal_task_shows_progress_and_blocks_other_tasks(writing_operator, tmp_path):
    assert writing_operator.modal(None, TIMER) == {"PASS_THROUGH"}
    assert runner.get_current_progress() == Progress("Rendering", 0.5)
    assert not bpy.ops.articulens.import_speech.poll()
    bpy.data.objects["Watched"].name = "Done"
    assert writing_operator.modal(None, TIMER) == {"FINISHED"}
    assert (writing_operator.reports, read_files(tmp_path)) == (["Saved."], ["new"])
    assert bpy.ops.articulens.import_speech.poll()


@pytest.mark.parametrize("interruption", ["esc", "undo", "load", "disable", "delete"])
def test_an_interrupted_task_keeps_the_earlier_output(
    writing_operator, tmp_path, addon, interruption
):
    if interruption == "undo":
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
    elif interruption == "load":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    elif interruption == "disable":
        addon.unregister()
        addon.register()
    elif interruption == "delete":
        bpy.data.objects.remove(bpy.data.objects["Watched"])
    assert writing_operator.modal(None, ESC if interruption == "esc" else TIMER) == {"CANCELLED"}
    assert (read_files(tmp_path), runner.get_current_progress()) == (["earlier"], None)
    assert len(writing_operator.reports) == 1


def test_a_missing_system_library_is_reported_with_its_package(scene):
    def fail_to_import():
        yield from ()
        raise ImportError("libEGL.so.1: cannot open shared object file")

    operator = InvokedOperator(fail_to_import())
    assert operator.state == {"CANCELLED"} and "libegl1" in operator.reports[0]


@pytest.mark.parametrize("is_invoke", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_warnings_are_translated_and_reported_once(scene, monkeypatch, is_invoke, fails):
    def warn_twice():
        for _ in range(2):
            warn_user("{path} is silent.", path="{a}.wav")
            yield Progress("Reading", 0)
        if fails:
            raise InputError("{path} is empty.", path="b.wav")

    translations = {"{path} is silent.": "无声：{path}", "{path} is empty.": "空：{path}"}
    monkeypatch.setattr(translation, "pgettext_rpt", translations.get)
    operator = InvokedOperator(warn_twice(), is_invoke)
    if is_invoke:
        operator.modal(None, TIMER)
    assert operator.reports == ["无声：{a}.wav"] + ["空：b.wav"] * fails
    assert operator.levels == ["WARNING"] + ["ERROR"] * fails
