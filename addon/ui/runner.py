"""Runs tasks: to completion from a script, and on a timer with progress and Esc from a button."""

import time
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.app.translations import pgettext_iface, pgettext_rpt
from bpy.types import Context, Event, Operator, Timer

from ...core.base.errors import ArticulensError
from ...core.base.messages import Message
from ...core.base.tasks import Progress, Task, collect_warnings, run_task
from ..blender.translation import translate_message

EXPECTED_ERRORS = (ArticulensError, ImportError, ReferenceError)
"""The exceptions that are reported as a message, without a traceback."""

_MIN_TIME_SLICE_SECONDS, _MAX_TIME_SLICE_SECONDS = 0.1, 0.6
_WORK_TO_REDRAW_RATIO = 5


@dataclass
class ModalTask:
    """The task that a modal operator advances on each tick of `timer`."""

    task: Task[Any]
    timer: Timer
    progress: Progress
    pause_time: float = field(default_factory=time.monotonic)


_modal_task: ModalTask | None = None


def get_current_progress() -> Progress | None:
    """Return the progress of the running modal task, or None if there is none."""
    return _modal_task.progress if _modal_task else None


class TaskOperator(Operator):
    """An operator that runs `create_task`, and reports its warnings, its error or its result."""

    layout: Any

    def create_task(self, context: Context) -> Task[Any]:
        """Return the task, which may return a string to report.

        `context` is valid only until the first yield.
        """
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        if _modal_task:
            cls.poll_message_set("Articulens is busy: wait, or press Esc")
        return not _modal_task

    def execute(self, context: Context) -> set[Any]:
        global _modal_task
        is_modal = self.options.is_invoke and not self.options.is_repeat and context.window
        _leave_edit_mode()
        self._warnings: list[Message] = []
        task = collect_warnings(self._start_task(context), self._warnings)
        try:
            if not is_modal:
                return self._report_result(run_task(task))
            progress = next(task)
        except StopIteration as stop:
            return self._report_result(stop.value)
        except EXPECTED_ERRORS as error:
            return self._report_failure(error)
        manager = context.window_manager
        timer = manager.event_timer_add(0.01, window=context.window)
        self._modal_task = _modal_task = ModalTask(task, timer, progress)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if self._modal_task is not _modal_task or (event.type == "ESC" and event.value == "PRESS"):
            self.cancel(context)
            self.report({"WARNING"}, pgettext_rpt("Cancelled"))
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            _run_time_slice(self._modal_task)
        except StopIteration as stop:
            return self._report_result(stop.value)
        except EXPECTED_ERRORS as error:
            return self._report_failure(error)
        return {"PASS_THROUGH"}

    def cancel(self, context: Context) -> None:
        # A dialog or a file browser is cancelled before there is a task.
        if getattr(self, "_modal_task", None) is _modal_task:
            cancel_task()

    def _start_task(self, context: Context) -> Task[Any]:
        """Call `create_task` inside the first step, so that its warnings are collected too."""
        return (yield from self.create_task(context))

    def _report_result(self, result: object) -> set[Any]:
        if result and isinstance(result, str):
            self.report({"INFO"}, translate_message(result))
        # The status bar shows only the last report.
        self._report_warnings()
        return {"FINISHED"}

    def _report_failure(self, error: Exception) -> set[Any]:
        self._report_warnings()
        return report_error(self, error)

    def _report_warnings(self) -> None:
        for message in self._warnings:
            self.report({"WARNING"}, translate_message(message))


def report_error(operator: Operator, error: Exception) -> set[Any]:
    """Report `error` in Blender's language, and return the operator's result."""
    operator.report({"ERROR"}, describe_error(error))
    return {"CANCELLED"}


def describe_error(error: Exception) -> str:
    """Return the translated message for one of `EXPECTED_ERRORS`."""
    message = error.message if isinstance(error, ArticulensError) else str(error)
    if isinstance(error, ReferenceError):
        message = Message("The task has stopped, because data that it uses was deleted.")
    elif isinstance(error, ImportError):
        message = Message(
            "A library cannot be loaded ({reason}). Install the zip for this system and this "
            "Blender, and on Linux the packages libegl1, libgl1 and libexpat1.",
            reason=message,
        )
    return translate_message(message)


@bpy.app.handlers.persistent
def cancel_task(*_: object) -> None:
    """Close the modal task, while the data that its clean-up uses still exists."""
    global _modal_task
    modal_task, _modal_task = _modal_task, None
    if modal_task:
        bpy.context.window_manager.event_timer_remove(modal_task.timer)
        _show_progress(None)
        modal_task.task.close()


def _leave_edit_mode() -> None:
    """Leave Edit Mode, where a part ignores its shape keys and undo records only that part."""
    if bpy.context.mode.startswith("EDIT"):
        bpy.ops.object.mode_set(mode="OBJECT")


def _run_time_slice(modal_task: ModalTask) -> None:
    # With slow graphics, a fixed slice would spend more time on redrawing than on the task.
    now = time.monotonic()
    slice_seconds = _WORK_TO_REDRAW_RATIO * (now - modal_task.pause_time)
    deadline = now + min(max(_MIN_TIME_SLICE_SECONDS, slice_seconds), _MAX_TIME_SLICE_SECONDS)
    try:
        _leave_edit_mode()
        while time.monotonic() < deadline:
            modal_task.progress = next(modal_task.task)
    except BaseException:
        cancel_task()
        raise
    _show_progress(modal_task.progress)
    modal_task.pause_time = time.monotonic()


def _show_progress(progress: Progress | None) -> None:
    text = progress and "{}: {:.0%} ({})".format(
        pgettext_iface(progress.stage), progress.fraction, pgettext_iface("Esc to cancel")
    )
    for window in bpy.context.window_manager.windows:
        window.workspace.status_text_set(text)
        for area in window.screen.areas:
            for region in area.regions:
                if region.type == "UI":
                    region.tag_redraw()


_HANDLER_LISTS = (bpy.app.handlers.undo_pre, bpy.app.handlers.redo_pre, bpy.app.handlers.load_pre)


def register() -> None:
    """Cancel the modal task before an undo, a redo or a file load."""
    for handlers in _HANDLER_LISTS:
        handlers.append(cancel_task)


def unregister() -> None:
    """Cancel the modal task and remove the handlers."""
    cancel_task()
    for handlers in _HANDLER_LISTS:
        handlers.remove(cancel_task)
