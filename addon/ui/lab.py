"""The sub-panels for measured articulation, for TextGrids and for the identification test."""

from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, PropertyGroup, Scene

from ...core.base.errors import InputError
from ...core.base.messages import Message
from ...core.base.options import QUIZ_OPTION_NAMES, ClipOptions
from ...core.base.tasks import Task
from ..blender.stored_keys import QUIZ_SETTINGS_KEY
from .panel import TEXTGRID_OPTION_NAMES, SubPanel, draw_fields
from .runner import TaskOperator
from .settings import add_option_properties, get_clip_options, get_settings

_DIRECTORY_KEYWORDS = {"subtype": "DIR_PATH", "options": {"PATH_SUPPORTS_BLEND_RELATIVE"}}


class ARTICULENS_PT_lab(SubPanel):
    """The options for importing EMA recordings."""

    bl_label = "Measured Movement"
    bl_parent_id = "ARTICULENS_PT_research"
    bl_order = 1

    def draw(self, context: Context) -> None:
        settings = get_settings(context.scene)
        self.layout.prop(settings, "corpus", text="", placeholder="Preset or TOML file, if needed")
        self.layout.prop(settings, "model", text="", placeholder="Model, if you trained one")
        row = self.layout.row()
        row.prop(settings, "estimate")
        row.prop(settings, "overlay")
        self.layout.operator("articulens.import_speech", text="Import EMA", icon="IMPORT")


class ARTICULENS_PT_textgrid(SubPanel):
    """The options for a TextGrid whose tier, speaker or phone set is ambiguous."""

    bl_label = "TextGrid"
    bl_parent_id = "ARTICULENS_PT_research"
    bl_order = 2

    def draw(self, context: Context) -> None:
        draw_fields(self.layout, get_settings(context.scene), *TEXTGRID_OPTION_NAMES)
        self.layout.operator("articulens.import_speech", text="Import TextGrid", icon="IMPORT")


class ARTICULENS_PG_quiz(PropertyGroup):
    """The inputs of the identification test."""

    source: props.StringProperty(
        name="Recordings",
        description="A folder of recordings named after their labels; with none, rules are used",
        **_DIRECTORY_KEYWORDS,
    )
    groups: props.StringProperty(
        name="Labels",
        description="The sounds to tell apart, with commas between them and ; between groups",
    )
    output: props.StringProperty(
        name="Page", description="The folder for the web page", **_DIRECTORY_KEYWORDS
    )


@add_option_properties(ClipOptions, only=QUIZ_OPTION_NAMES)
class ARTICULENS_OT_make_quiz(TaskOperator):
    """Make a web page on which a class names sounds from silent clips"""

    bl_idname = "articulens.make_quiz"
    bl_label = "Make Test"

    def create_task(self, context: Context) -> Task[str]:
        from ...api.quiz_clips import write_quiz
        from ...core.web.quiz_rounds import plan_rounds

        quiz = getattr(context.scene, QUIZ_SETTINGS_KEY)
        options = get_clip_options(context.scene, self)
        if not quiz.output:
            raise InputError("The page has no output folder. Choose one.")
        rounds = plan_rounds([bpy.path.abspath(quiz.source)] if quiz.source else [], [quiz.groups])
        output_directory = Path(bpy.path.abspath(quiz.output))
        page = yield from write_quiz(rounds, output_directory, options)
        return Message("Saved {path}", path=page)


class ARTICULENS_PT_quiz(SubPanel):
    """The inputs and the button of the identification test."""

    bl_label = "Identification Test"
    bl_parent_id = "ARTICULENS_PT_research"
    bl_order = 3

    def draw(self, context: Context) -> None:
        draw_fields(
            self.layout, getattr(context.scene, QUIZ_SETTINGS_KEY), "source", "groups", "output"
        )
        self.layout.operator(ARTICULENS_OT_make_quiz.bl_idname, icon="QUESTION")


CLASSES = (
    ARTICULENS_PT_lab,
    ARTICULENS_PT_textgrid,
    ARTICULENS_PG_quiz,
    ARTICULENS_OT_make_quiz,
    ARTICULENS_PT_quiz,
)


def register() -> None:
    """Add the test's inputs to scenes."""
    setattr(Scene, QUIZ_SETTINGS_KEY, props.PointerProperty(type=ARTICULENS_PG_quiz))


def unregister() -> None:
    """Remove the test's inputs from scenes."""
    delattr(Scene, QUIZ_SETTINGS_KEY)
