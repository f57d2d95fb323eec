"""Live poses the rig from the microphone. Record does the same, and keyframes the recording."""

import math
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy import props
from bpy.types import Context, Event, Operator, Timer, WindowManager

from ...core.base.messages import Message
from ...core.base.options import AnalysisOptions
from ...core.base.tasks import collect_warnings, run_task
from ..blender.translation import translate_message
from .lesson_updates import find_leftover_options, finish_import
from .panel import SubPanel
from .runner import EXPECTED_ERRORS, report_error
from .settings import add_option_properties, get_clip_options

if TYPE_CHECKING:
    from ...core.audio.buffer import Audio
    from ...core.estimation.capture_session import CaptureSession

_TICK_SECONDS = 1 / 60
_DEVICE_PROPERTY = "articulens_microphone"


@dataclass
class LiveSession:
    """The state of the running operator. It refers to no ID, so undo or deletion cannot harm it."""

    capture: "CaptureSession"
    timer: Timer | None = None
    is_rig_shown: bool = False
    is_stop_requested: bool = False


_session: LiveSession | None = None


@add_option_properties(AnalysisOptions, only=("method", "model", "language"))
class ARTICULENS_OT_live(Operator):
    """Move the mouth from the microphone"""

    bl_idname = "articulens.live"
    bl_label = "Live"
    bl_options = {"UNDO"}

    keep: props.BoolProperty(options={"HIDDEN", "SKIP_SAVE"})
    device: props.StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    seconds: props.FloatProperty(default=5, min=0, options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        translate_tooltip = bpy.app.translations.pgettext_tip
        if properties.keep:
            return translate_tooltip(
                "Move the mouth from the microphone, and keep the take as keys with its sound"
            )
        return translate_tooltip("Move the mouth from the microphone")

    @classmethod
    def poll(cls, context: Context) -> bool:
        if _session:
            cls.poll_message_set("The microphone is on already")
        return not _session

    def execute(self, context: Context) -> set[Any]:
        """Run for `seconds`, as a script expects."""
        try:
            session = self._start_session(context, self.seconds)
            try:
                while _advance_session(context, session):
                    time.sleep(_TICK_SECONDS)
            finally:
                self._finish_session(context, session)
        except EXPECTED_ERRORS as error:
            return report_error(self, error)
        return {"FINISHED"}

    def invoke(self, context: Context, event: Event) -> set[Any]:
        max_seconds = self.seconds if self.properties.is_property_set("seconds") else math.inf
        try:
            self._session = self._start_session(context, max_seconds)
        except EXPECTED_ERRORS as error:
            return report_error(self, error)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        manager = context.window_manager
        self._session.timer = manager.event_timer_add(_TICK_SECONDS, window=context.window)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        if self._session is not _session:
            return {"CANCELLED"}
        is_escape = event.type == "ESC" and event.value == "PRESS"
        if not is_escape and event.type != "TIMER":
            return {"PASS_THROUGH"}
        is_running = False
        try:
            try:
                is_running = not is_escape and _advance_session(context, self._session)
            finally:
                # Also after an error, which must not leave the microphone on.
                if not is_running:
                    self._finish_session(context, self._session)
        except EXPECTED_ERRORS as error:
            report_error(self, error)
        return {"PASS_THROUGH"} if is_running else {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if self._session is _session:
            _close_session()

    def _start_session(self, context: Context, max_seconds: float) -> LiveSession:
        global _session
        from ..document.live import start_capture

        options = get_clip_options(context.scene, self)
        device = self.device or getattr(context.window_manager, _DEVICE_PROPERTY) or None
        _session = LiveSession(start_capture(options, device, self.keep, max_seconds))
        _redraw_all_areas()
        return _session

    def _finish_session(self, context: Context, session: LiveSession) -> None:
        """Stop the microphone and keyframe what was kept. Then raise the microphone's error."""
        from ..document.live import apply_recording, clear_live_pose
        from ..rig import get_active_rig

        audio, scene, rig = _close_session(), context.scene, get_active_rig(context)
        if rig:
            clear_live_pose(rig)
        if audio:
            leftovers = find_leftover_options(context, self)
            options = replace(get_clip_options(scene, self), **leftovers)
            options = replace(options, text=None, text_file=None)
            warnings = list[Message]()
            run_task(collect_warnings(apply_recording(scene, audio, options, rig), warnings))
            finish_import(scene, self, options, leftovers)
            for message in warnings:
                self.report({"WARNING"}, translate_message(message))
        if session.capture.error:
            raise session.capture.error


def _advance_session(context: Context, session: LiveSession) -> bool:
    """Poll the microphone and pose the rig. Return True while the session is to continue."""
    from ..document.importing import create_rig
    from ..document.live import apply_live_pose
    from ..document.viewport import show_in_viewport
    from ..rig import get_active_rig

    session.capture.poll()
    # A rig is created only once there is audio, so a device that fails leaves none.
    if session.capture.captured_seconds:
        rig = get_active_rig(context) or create_rig(context.scene)
        if not session.is_rig_shown:
            show_in_viewport(context.scene, rig)
        session.is_rig_shown = True
        apply_live_pose(rig, session.capture.pose)
        _redraw_viewports(context)
    return session.capture.is_active and not session.is_stop_requested


def _close_session() -> "Audio | None":
    """Stop the microphone and the timer, and return the recording if any was kept."""
    global _session
    session, _session = _session, None
    if session is None:
        return None
    if session.timer:
        bpy.context.window_manager.event_timer_remove(session.timer)
    _redraw_all_areas()
    return session.capture.close()


class ARTICULENS_OT_stop_live(Operator):
    """Turn the microphone off"""

    bl_idname = "articulens.stop_live"
    bl_label = "Stop"

    def execute(self, context: Context) -> set[Any]:
        if _session:
            _session.is_stop_requested = True
        return {"FINISHED"}


class ARTICULENS_PT_live(SubPanel):
    """The choice of microphone, and the Live, Record and Stop buttons."""

    bl_label = "Live"
    bl_parent_id = "ARTICULENS_PT_sources"
    bl_order = 3

    def draw(self, context: Context) -> None:
        device_row = self.layout.row()
        device_row.enabled = not _session
        device_row.prop(
            context.window_manager, _DEVICE_PROPERTY, text="", placeholder="The usual microphone"
        )
        row = self.layout.row(align=True)
        row.scale_y = 1.4
        if _session:
            row.alert = True
            row.operator(ARTICULENS_OT_stop_live.bl_idname, icon="SNAP_FACE")
        else:
            row.operator(ARTICULENS_OT_live.bl_idname, icon="PLAY_SOUND")
            row.operator(ARTICULENS_OT_live.bl_idname, text="Record", icon="REC").keep = True


def _search_microphones(_manager: Any, _context: Context, _text: str) -> list[tuple[str, str]]:
    from ...core.audio.microphone_worker import list_microphones

    return list(list_microphones().items())


def _redraw_viewports(context: Context) -> None:
    """Tag the 3D views. Blender evaluates a pose that Python has set, but does not redraw it."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if (area.type, region.type) == ("VIEW_3D", "WINDOW"):
                    region.tag_redraw()


def _redraw_all_areas() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


CLASSES = (ARTICULENS_OT_live, ARTICULENS_OT_stop_live, ARTICULENS_PT_live)


def register() -> None:
    """Add the device property. A device belongs to the machine, so no scene stores it."""
    device = props.StringProperty(name="Microphone", search=_search_microphones)
    setattr(WindowManager, _DEVICE_PROPERTY, device)


def unregister() -> None:
    """Stop the microphone, and remove the device property."""
    _close_session()
    delattr(WindowManager, _DEVICE_PROPERTY)
