"""Refits the morph targets and the contacts to outlines that an artist has reshaped."""

import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.anatomy.parts import PARTS
from ...core.anatomy.retargeting import (
    RETARGETING_PARTS,
    measure_contact_offsets,
    retarget_morph_targets,
)
from ..blender.stored_keys import OUTLINE_CHECKSUM_KEY
from .model import UNITS_PER_MM, Rig
from .shape_keys import add_shape_keys, get_rest_points


def store_outline_checksum(obj: Object) -> None:
    """Record that the shape keys of `obj` match its current rest outline."""
    data: Any = obj.data
    data[OUTLINE_CHECKSUM_KEY] = _compute_checksum(obj)


def is_reshaped(obj: Object) -> bool:
    """Return True if the rest outline of `obj` has changed and `obj` is not in Edit Mode."""
    data: Any = obj.data
    if obj.type != "CURVE" or not data.is_editable or data.is_editmode:
        return False
    return data.get(OUTLINE_CHECKSUM_KEY) != _compute_checksum(obj)


def refit_reshaped_parts(rig: Rig) -> None:
    """Recompute the shape keys of reshaped parts, so the tongue still reaches the palate."""
    objects = {name: obj for name, obj in rig.parts.items() if obj.type == "CURVE"}
    stale_names = {name for name, obj in objects.items() if is_reshaped(obj)}
    if not stale_names:
        return
    if not stale_names.isdisjoint(RETARGETING_PARTS):
        stale_names |= {name for name in objects if PARTS[name].follows_tongue}
    contact_offsets = measure_contact_offsets(
        {name: _read_rest_edges(objects[name]) for name in RETARGETING_PARTS if name in objects}
    )
    for name in stale_names:
        obj = objects[name]
        points = get_rest_points(obj)[:, :2]
        if len(points) and not getattr(obj.data, "is_editmode", False):
            morph_targets = PARTS[name].compute_morph_targets(points)
            if PARTS[name].follows_tongue:
                morph_targets = retarget_morph_targets(morph_targets, contact_offsets)
            add_shape_keys(rig, obj, morph_targets)
        store_outline_checksum(obj)


def _compute_checksum(obj: Object) -> str:
    return f"{zlib.crc32(get_rest_points(obj).round(3).tobytes()):08x}"


def _read_rest_edges(obj: Object) -> np.ndarray:
    """Return the rest outline for any spline type, (edge_count, 2 ends, 2), in millimetres."""
    original: Any = obj.data
    curve = original.copy()
    temporary_object = bpy.data.objects.new(obj.name, curve)
    try:
        curve.fill_mode, curve.bevel_depth, curve.extrude = "NONE", 0, 0
        temporary_object.shape_key_clear()
        mesh: Any = temporary_object.to_mesh()
        edges = [[mesh.vertices[end].co[:2] for end in edge.vertices] for edge in mesh.edges]
        return np.reshape(edges, (-1, 2, 2)) / UNITS_PER_MM
    finally:
        bpy.data.objects.remove(temporary_object)
        bpy.data.curves.remove(curve)
