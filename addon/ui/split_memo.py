"""Splits a memo of many words into one recording for each, as input for Many Videos."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event

from ...core.base.errors import InputError
from ...core.base.messages import Message
from ...core.base.tasks import Task
from ...core.formats.sources import RECORDING_SUFFIXES
from ..blender.stored_keys import BATCH_SETTINGS_KEY
from .runner import TaskOperator


class ARTICULENS_OT_split_memo(TaskOperator):
    """Cut a recording into words at its pauses, and list them in a spreadsheet"""

    bl_idname = "articulens.split_memo"
    bl_label = "Split a Memo"

    filepath: props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    filter_glob: props.StringProperty(
        default="*" + ";*".join(RECORDING_SUFFIXES), options={"HIDDEN"}
    )
    words: props.StringProperty(
        name="Words",
        description="The words in order, separated by commas; or a .txt file that lists them",
    )
    folder: props.StringProperty(
        name="Folder",
        description="Where the words go; by default a new folder beside the memo",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        self.layout.label(text="The words in order, separated by commas:")
        self.layout.prop(self, "words", text="", placeholder="ship, sheep, sip")

    def create_task(self, context: Context) -> Task[str]:
        from ...core.batch.splitting import split_memo

        if not self.filepath:
            raise InputError("There is nothing to split. Choose a recording.")
        batch_settings = getattr(context.scene, BATCH_SETTINGS_KEY)
        memo_path, directory = Path(bpy.path.abspath(self.filepath)), bpy.path.abspath(self.folder)
        sheet_path = yield from split_memo(memo_path, directory or None, self.words)
        batch_settings.source = str(sheet_path)
        return Message("Saved {path}", path=sheet_path)


CLASSES = (ARTICULENS_OT_split_memo,)
