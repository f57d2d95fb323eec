"""The sidebar: Import, Play and Render at the top, and the other sub-panels in closed groups."""

from typing import Any

from bpy.types import Context, Operator, Panel, Scene, UILayout

from ..blender.stored_keys import RIG_FORMAT_KEY
from .runner import get_current_progress
from .settings import get_settings

TEXTGRID_OPTION_NAMES = ("tier", "speaker", "phone_set")


class _SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Articulens"
    layout: Any  # The stubs allow None, which never occurs in `draw`.


class ARTICULENS_PT_main(_SidebarPanel):
    """The main buttons."""

    bl_label = "Articulens"

    def draw(self, context: Context) -> None:
        layout = self.layout
        draw_analysis_options(layout, context)
        buttons = layout.column()
        buttons.scale_y = 1.4
        # The bar replaces a button, so that the sub-panels do not move under the pointer.
        if progress := get_current_progress():
            buttons.progress(text=progress.stage, factor=progress.fraction)
        else:
            buttons.operator("articulens.import_speech", icon="SOUND")
        if context.screen.is_animation_playing:
            buttons.operator("articulens.play", text="Pause", icon="PAUSE")
        else:
            buttons.operator("articulens.play", icon="PLAY")
        buttons.operator("articulens.render_video", icon="RENDER_ANIMATION")


def draw_fields(layout: UILayout, owner: object, *names: str) -> UILayout:
    """Draw the properties `names` of `owner` with labels on the left, and return the column."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        column.prop(owner, name)
    return column


def draw_analysis_options(layout: UILayout, context: Context) -> None:
    """Draw the options that decide how the next recording is analyzed."""
    settings = get_settings(context.scene)
    column = draw_fields(layout, settings, "method", "language")
    # These are set in sub-panels, which may be closed.
    for name in ("model", "use_words"):
        if getattr(settings, name):
            column.prop(settings, name)


def has_rig(scene: Scene) -> bool:
    """Return True if `scene` has a rig. Unlike `find_rigs`, this does not import numpy."""
    return any(RIG_FORMAT_KEY in obj for obj in scene.objects)


def poll_speech(operator: type[Operator], context: Context) -> bool:
    """Return True if the scene has a rig or a strip, and otherwise set the poll message."""
    scene, editor = context.scene, context.scene.sequence_editor
    if (editor and editor.strips) or has_rig(scene):
        return True
    operator.poll_message_set("Import speech first")
    return False


class SubPanel(_SidebarPanel):
    """A closed panel. A subclass sets `bl_label`, `bl_parent_id` and `bl_order`."""

    bl_options = {"DEFAULT_CLOSED"}


class _PanelGroup(SubPanel):
    def draw(self, context: Context) -> None:
        """Draw nothing, since a group holds only sub-panels."""


class ARTICULENS_PT_sources(_PanelGroup):
    """The group of sources other than files."""

    bl_label = "Text and Microphone"


class ARTICULENS_PT_appearance(_PanelGroup):
    """The group of styles and views."""

    bl_label = "Appearance"


class ARTICULENS_PT_lesson(_PanelGroup):
    """The group of lesson options."""

    bl_label = "Lesson"


class ARTICULENS_PT_outputs(_PanelGroup):
    """The group of handouts and batches."""

    bl_label = "Handouts and Batches"


class ARTICULENS_PT_animators(_PanelGroup):
    """The group of keyframe and character tools."""

    bl_label = "For Animators"


class ARTICULENS_PT_research(_PanelGroup):
    """The group of research tools."""

    bl_label = "For Researchers"


CLASSES = (
    ARTICULENS_PT_main,
    ARTICULENS_PT_sources,
    ARTICULENS_PT_appearance,
    ARTICULENS_PT_lesson,
    ARTICULENS_PT_outputs,
    ARTICULENS_PT_animators,
    ARTICULENS_PT_research,
)
