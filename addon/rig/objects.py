"""Creates the objects, collections and splines of a rig."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object

from .model import HELPER_TAG, UNITS_PER_MM


def create_child(name: str, data: Any, parent: Object, collection: Collection | None = None) -> Any:
    """Create an object with `data` under `parent`, by default in the parent's collection."""
    child = bpy.data.objects.new(name, data)
    (collection or parent.users_collection[0]).objects.link(child)
    child.parent = parent
    return child


def create_helper(
    tag: str, name: str, data: Any, parent: Object, collection: Collection | None = None
) -> Any:
    """Create a child that `Rig.helpers` finds under `tag`."""
    helper = create_child(name, data, parent, collection)
    helper[HELPER_TAG], helper.empty_display_size = tag, UNITS_PER_MM
    return helper


def create_collection(name: str, parent: Collection) -> Collection:
    """Create a collection inside `parent`."""
    collection = bpy.data.collections.new(name)
    parent.children.link(collection)
    return collection


def add_spline(curve: Any, control_points: np.ndarray, closed: bool) -> Any:
    """Add a cubic B-spline to `curve`. `control_points` is (point_count, 2), in millimetres."""
    spline = curve.splines.new("NURBS")
    spline.points.add(len(control_points) - 1)
    z_and_weight = np.tile([0, 1], (len(control_points), 1))
    coordinates = np.hstack([control_points * UNITS_PER_MM, z_and_weight])
    spline.points.foreach_set("co", coordinates.astype(np.float32).ravel())
    spline.order_u, spline.use_cyclic_u, spline.use_smooth = 4, closed, False
    return spline
