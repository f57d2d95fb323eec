"""The Keys sub-panel: decimating and baking keyframes, and following the frame rate."""

import logging
from typing import Any

import bpy
from bpy.types import Context, Scene

from ...core.base.errors import InputError
from ...core.base.tasks import Progress, Task
from ..blender.stored_keys import KEYED_FPS_KEY
from ..blender.transactions import is_in_transaction, postpone_deletion
from .panel import SubPanel
from .runner import EXPECTED_ERRORS, TaskOperator, describe_error
from .settings import get_settings

_DEFAULT_THIN_PERCENT = 2.0

_logger = logging.getLogger(__name__)


class ARTICULENS_OT_thin_keys(TaskOperator):
    """Leave fewer keys to edit, with every closure kept"""

    bl_idname = "articulens.thin_keys"
    bl_label = "Thin Now"
    bl_options = {"UNDO"}

    def create_task(self, context: Context) -> Task[None]:
        from ..document.animation import resample_keyframes

        scene, rig = context.scene, _require_active_rig(context)
        yield Progress("Keyframing", 0)
        resample_keyframes(scene, rig, get_settings(scene).thin or _DEFAULT_THIN_PERCENT)


class ARTICULENS_OT_bake(TaskOperator):
    """Put the keys on the curves themselves, with no drivers"""

    bl_idname = "articulens.bake"
    bl_label = "Bake to Curves"
    bl_options = {"UNDO"}

    def create_task(self, context: Context) -> Task[None]:
        from ..blender.frame_rates import get_frame_range
        from ..document.animation import bake_animation, get_animation_range

        scene, rig = context.scene, _require_active_rig(context)
        animation_range = get_animation_range(rig)
        frames = animation_range.frames if animation_range else get_frame_range(scene)
        yield Progress("Keyframing", 0)
        bake_animation(scene, rig, frames)


def _require_active_rig(context: Context) -> Any:
    from ..rig import get_active_rig

    if rig := get_active_rig(context):
        return rig
    raise InputError("This scene has no mouth yet. Import speech first.")


class ARTICULENS_PT_keys(SubPanel):
    """The options for keyframes."""

    bl_label = "Keyframes"
    bl_parent_id = "ARTICULENS_PT_animators"
    bl_order = 1

    def draw(self, context: Context) -> None:
        settings, layout = get_settings(context.scene), self.layout
        layout.prop(settings, "start_frame")
        layout.prop(settings, "paper_mean")
        row = layout.row(align=True)
        row.prop(settings, "thin")
        row.operator(ARTICULENS_OT_thin_keys.bl_idname)
        layout.operator(ARTICULENS_OT_bake.bl_idname)


@bpy.app.handlers.persistent
def _on_depsgraph_update(scene: Scene, *_: object) -> None:
    """Resample the keyframes for a new frame rate, or restore the old rate if that fails.

    This runs after every edit, so it imports nothing until the rate of a scene with speech changes.
    """
    keyed_fps = scene.get(KEYED_FPS_KEY)
    if (
        not keyed_fps
        or is_in_transaction()
        or abs(keyed_fps - scene.render.fps / scene.render.fps_base) <= 1e-4
    ):
        return
    from ..blender.frame_rates import set_frame_rate

    try:
        from ..document.importing import synchronize_frame_rate

        with postpone_deletion():
            synchronize_frame_rate(scene)
    except Exception as error:
        set_frame_rate(scene, keyed_fps)
        if not isinstance(error, EXPECTED_ERRORS):
            raise
        _show_error(describe_error(error))


def _show_error(message: str) -> None:
    """Show an error outside an operator, where there are no reports."""
    _logger.error("%s", message)
    if not bpy.app.background and bpy.context.window:
        bpy.context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=message, translate=False), icon="ERROR"
        )


CLASSES = (ARTICULENS_OT_thin_keys, ARTICULENS_OT_bake, ARTICULENS_PT_keys)


def register() -> None:
    """Add the handler that follows the frame rate."""
    bpy.app.handlers.depsgraph_update_post.append(_on_depsgraph_update)


def unregister() -> None:
    """Remove the handler that follows the frame rate."""
    bpy.app.handlers.depsgraph_update_post.remove(_on_depsgraph_update)
