"""Bake to Curves: keyframes on the shape keys of the curves replace the drivers."""

from typing import Any

import bpy
import numpy as np

from ...core.anatomy.morph_weights import compute_morph_weights
from ...core.base.channels import CHANNELS
from ...core.base.errors import InputError
from ..blender.fcurves import read_channels, write_fcurve
from .model import BAKED_TAG, WEIGHTS_HELPER, Rig
from .shape_keys import SHAPE_KEY_SCALE, add_drivers, get_driven_shape_keys


def is_baked(rig: Rig) -> bool:
    """Return True if the shape keys of `rig` are keyframed instead of driven."""
    return BAKED_TAG in rig.controller


def bake_rig(rig: Rig, frames: range) -> None:
    """Keyframe each shape key on `frames`. The controller keeps its Action, with no effect."""
    if is_baked(rig):
        raise InputError("{rig} is baked already.", rig=rig.controller.name)
    pose = {name: rig.controller.get(name, channel.rest) for name, channel in CHANNELS.items()}
    pose |= read_channels(rig.controller, frames)
    weights = pose | compute_morph_weights(pose)
    for shape_key in get_driven_shape_keys(rig):
        key_data: Any = shape_key.id_data
        data_path, animation = shape_key.path_from_id("value"), key_data.animation_data_create()
        key_data.driver_remove(data_path)
        animation.action = animation.action or bpy.data.actions.new(key_data.user.name)
        values = np.broadcast_to(weights[shape_key.name], len(frames)) / SHAPE_KEY_SCALE
        has_changed = np.diff(values, prepend=np.nan, append=np.nan) != 0
        is_key = has_changed[:-1] | has_changed[1:]
        write_fcurve(
            animation.action, key_data, data_path, np.array(frames)[is_key], values[is_key]
        )
    rig.get_helper(WEIGHTS_HELPER).animation_data_clear()
    rig.controller[BAKED_TAG] = True


def unbake_rig(rig: Rig) -> None:
    """Make a baked rig follow its controller again. The baked Actions stay in the file."""
    if not rig.controller.pop(BAKED_TAG, False):
        return
    for key_data in {shape_key.id_data for shape_key in get_driven_shape_keys(rig)}:
        animation: Any = getattr(key_data, "animation_data", None)
        if animation and animation.action:
            animation.action.use_fake_user = True
            animation.action = None
    add_drivers(rig)
