"""Morph weights become driven properties, and morph targets become shape keys that follow them."""

from itertools import chain
from typing import Any

import numpy as np
from bpy.types import Object, ShapeKey

from ...core.anatomy.morph_weights import MORPH_WEIGHT_EXPRESSIONS, MorphTargets
from ...core.base.channels import CHANNELS
from ...core.scene.geometry import MAX_MORPH_WEIGHT
from ..blender.drivers import DriverVariables, add_driver
from .model import BAKED_TAG, UNITS_PER_MM, WEIGHTS_HELPER, Rig

SHAPE_KEY_LIMIT = 10
"""Blender's limit for the absolute value of a shape key."""
SHAPE_KEY_SCALE = MAX_MORPH_WEIGHT // SHAPE_KEY_LIMIT
"""Some morph weights exceed that limit, so a shape key holds this multiple of its morph target."""
_MIN_OFFSET_MM = 1e-3


def add_drivers(rig: Rig) -> None:
    """Drive the morph weights, and each shape key that is named after one, from the controller."""
    weights, variables = rig.get_helper(WEIGHTS_HELPER), get_driver_variables(rig)
    for name, expression in MORPH_WEIGHT_EXPRESSIONS.items():
        weights[name] = 0.0
        add_driver(weights, f'["{name}"]', expression, variables)
    for shape_key in get_driven_shape_keys(rig):
        _drive_shape_key(shape_key, variables)


def get_driver_variables(rig: Rig) -> DriverVariables:
    """Return the object and data path of each channel and morph weight."""
    owners = dict.fromkeys(CHANNELS, rig.controller)
    owners |= dict.fromkeys(MORPH_WEIGHT_EXPRESSIONS, rig.get_helper(WEIGHTS_HELPER))
    return {name: (owner, f'["{name}"]') for name, owner in owners.items()}


def get_key_expression(name: str) -> str:
    """Return the driver expression of the shape key for the morph weight `name`."""
    return f"{name} / {SHAPE_KEY_SCALE}"


def get_driven_shape_keys(rig: Rig) -> list[ShapeKey]:
    """Return the shape keys that are named after a morph weight or a channel."""
    objects = rig.controller.children_recursive
    key_data = dict.fromkeys(getattr(obj.data, "shape_keys", None) for obj in objects)
    names = {*MORPH_WEIGHT_EXPRESSIONS, *CHANNELS}
    return [
        key
        for shape_keys in key_data
        if shape_keys
        for key in shape_keys.key_blocks
        if key.name in names
    ]


def add_shape_keys(rig: Rig, obj: Object, morph_targets: MorphTargets) -> None:
    """Give a curve or mesh a driven shape key for each morph target, (point_count, 2 or 3) mm.

    An existing shape key takes the new offsets, and keeps its driver or keyframes.
    """
    data: Any = obj.data
    morph_targets = {
        name: offsets
        for name, offsets in morph_targets.items()
        if np.abs(offsets).max() > _MIN_OFFSET_MM
        or (data.shape_keys and name in data.shape_keys.key_blocks)
    }
    if not morph_targets:
        return
    if data.shape_keys is None:
        obj.shape_key_add(name="Rest")
    key_data: Any = data.shape_keys
    variables, rest_points = get_driver_variables(rig), get_rest_points(obj)
    for name, offsets in morph_targets.items():
        if (shape_key := key_data.key_blocks.get(name)) is None:
            shape_key = obj.shape_key_add(name=name, from_mix=False)
            shape_key.slider_min, shape_key.slider_max = -SHAPE_KEY_LIMIT, SHAPE_KEY_LIMIT
            shape_key.value = 0
            if BAKED_TAG not in rig.controller:
                _drive_shape_key(shape_key, variables)
        points = rest_points.copy()
        points[:, : offsets.shape[-1]] += SHAPE_KEY_SCALE * offsets
        shape_key.data.foreach_set("co", (points * UNITS_PER_MM).astype(np.float32).ravel())
        if obj.type == "CURVE" and any(spline.type == "BEZIER" for spline in data.splines):
            _translate_handles(key_data.reference_key, shape_key)


def get_rest_points(obj: Object) -> np.ndarray:
    """Return the undeformed points of a curve or mesh, (point_count, 3), in millimetres."""
    data: Any = obj.data
    if data.shape_keys:
        return read_coordinates(data.shape_keys.reference_key.data, 3) / UNITS_PER_MM
    if obj.type == "MESH":
        return read_coordinates(data.vertices, 3) / UNITS_PER_MM
    splines = [
        (read_coordinates(spline.points, 4), read_coordinates(spline.bezier_points, 3))
        for spline in data.splines
    ]
    return np.vstack([np.empty((0, 3)), *chain(*splines)]) / UNITS_PER_MM


def read_coordinates(points: Any, component_count: int) -> np.ndarray:
    """Return the positions, (point_count, 3), of `points` whose `co` has `component_count`."""
    values = np.empty(len(points) * component_count, np.float32)
    points.foreach_get("co", values)
    return values.reshape(-1, component_count)[:, :3].astype(float)


def _translate_handles(reference_key: Any, shape_key: Any) -> None:
    for rest, point in zip(reference_key.data, shape_key.data, strict=True):
        if hasattr(rest, "handle_left"):
            point.handle_left = rest.handle_left + point.co - rest.co
            point.handle_right = rest.handle_right + point.co - rest.co


def _drive_shape_key(shape_key: Any, variables: DriverVariables) -> None:
    expression = get_key_expression(shape_key.name)
    add_driver(shape_key.id_data, shape_key.path_from_id("value"), expression, variables)
