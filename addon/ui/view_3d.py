"""The 3D View sub-panel. Its settings are ordinary properties, so they can be keyframed."""

from dataclasses import replace
from typing import Any

from bpy.types import Context

from ...core.base.choices import View
from ...core.base.options import ANGLES, HEADS, PictureOptions
from ...core.base.tasks import Task
from .panel import SubPanel
from .runner import TaskOperator
from .settings import add_option_properties, get_clip_options


def _get_active_rig(context: Context) -> Any:
    from ..rig import get_active_rig

    return get_active_rig(context)


@add_option_properties(PictureOptions, only=("head", "angle"))
class ARTICULENS_OT_show_solid(TaskOperator):
    """Show the mouth in three dimensions. Orbit as in any scene, or move the camera"""

    bl_idname = "articulens.show_solid"
    bl_label = "Show in 3D"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Import speech first")
        return _get_active_rig(context) is not None and super().poll(context)

    def create_task(self, context: Context) -> Task[None]:
        from ..document.importing import restyle_lesson
        from ..document.viewport import show_in_viewport

        scene, rig = context.scene, _get_active_rig(context)
        view = None if rig.view == View.THREE_D else View.THREE_D
        restyle_lesson(scene, rig, replace(get_clip_options(scene, self), view=view))
        show_in_viewport(scene, rig)
        yield from ()


class ARTICULENS_PT_solid(SubPanel):
    """The camera angles, the cutaways and the opacities of the 3D view."""

    bl_label = "3D View"
    bl_parent_id = "ARTICULENS_PT_appearance"
    bl_order = 3

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        rig = _get_active_rig(context)
        if not (rig and rig.view == View.THREE_D and (root := rig.helpers.get("3d"))):
            layout.operator("articulens.show_solid", icon="MONKEY")
            return
        for name, choices in (("angle", ANGLES), ("head", HEADS)):
            buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
            for choice, label in choices.items():
                setattr(buttons.operator("articulens.show_solid", text=label), name, choice)
        sliders = layout.column(align=True)
        sliders.prop(root, '["far_face"]', text="Far Face", slider=True)
        sliders.prop(root, '["near_face"]', text="Near Face", slider=True)
        sliders.prop(root, '["near_roof"]', text="Near Palate", slider=True)
        sliders.prop(root, '["near_jaw"]', text="Near Jaw", slider=True)


CLASSES = (ARTICULENS_OT_show_solid, ARTICULENS_PT_solid)
