"""Refits the shape keys and the collision to an outline that the artist has edited."""

import bpy
from bpy.app.handlers import persistent
from bpy.types import Curve, Depsgraph, Scene

from ..blender.stored_keys import OUTLINE_CHECKSUM_KEY


@persistent
def _refit_edited_outlines(scene: Scene, depsgraph: Depsgraph) -> None:
    updated_datablocks = (update.id.original for update in depsgraph.updates if update.id)
    curves = (data for data in updated_datablocks if isinstance(data, Curve))
    if any(OUTLINE_CHECKSUM_KEY in curve and not curve.is_editmode for curve in curves):
        from ..rig import find_rigs, refit_reshaped_parts

        for rig in find_rigs(scene):
            refit_reshaped_parts(rig)


def register() -> None:
    """Add the handler that detects edited outlines."""
    bpy.app.handlers.depsgraph_update_post.append(_refit_edited_outlines)


def unregister() -> None:
    """Remove the handler that detects edited outlines."""
    bpy.app.handlers.depsgraph_update_post.remove(_refit_edited_outlines)
