"""Checks that an object moves only in the ways that a layer of `core.scene` can reproduce."""

from collections import Counter
from typing import Any

import bpy
from bpy.types import Object

from ...core.anatomy.morph_weights import MORPH_WEIGHT_EXPRESSIONS
from ...core.base.options import MAX_LINE_WIDTH_MM
from ..blender.drivers import DriverVariables
from ..blender.fcurves import get_fcurves
from ..rig.model import UNITS_PER_MM, WEIGHTS_HELPER, Rig
from ..rig.node_groups import SharedNodeGroup
from ..rig.shape_keys import SHAPE_KEY_LIMIT, get_driver_variables, get_key_expression

_CURVE_SETTINGS = {
    "dimensions": "2D",
    "offset": 0,
    "extrude": 0,
    "bevel_mode": "ROUND",
    "bevel_factor_start": 0,
    "bevel_factor_end": 1,
    "bevel_object": None,
    "taper_object": None,
}
_SPLINE_SETTINGS = {"type": "NURBS", "order_u": 4, "use_endpoint_u": False, "use_bezier_u": False}
_SHAPE_KEY_SETTINGS = {
    "mute": False,
    "vertex_group": "",
    "slider_min": -SHAPE_KEY_LIMIT,
    "slider_max": SHAPE_KEY_LIMIT,
}
_ANIMATION_SETTINGS = {"action_influence": 1, "action_blend_type": "REPLACE"}


def has_static_settings(obj: Object) -> bool:
    """Return True if nothing but custom properties and shape keys animates `obj` or a parent."""
    ancestors: list[Any] = [obj]
    while ancestors[-1].parent:
        ancestors.append(ancestors[-1].parent)
    if any(
        ancestor.constraints or ancestor.rigid_body or ancestor.parent_type != "OBJECT"
        for ancestor in ancestors
    ):
        return False
    materials = [slot.material for slot in obj.material_slots]
    return all(
        not animation.nla_tracks
        and all(f.data_path.startswith('["') for f in [*get_fcurves(owner), *animation.drivers])
        for owner in filter(None, [*ancestors, obj.data, *materials])
        if (animation := owner.animation_data)
    )


def has_standard_weights(rig: Rig) -> bool:
    """Return True if the morph weights follow from the controller's Action by the usual drivers."""
    animation = rig.controller.animation_data
    if animation and (
        animation.drivers
        or animation.nla_tracks
        or not _has_settings(animation, _ANIMATION_SETTINGS)
    ):
        return False
    weights, variables = rig.get_helper(WEIGHTS_HELPER), get_driver_variables(rig)
    return all(
        _has_driver(weights, f'["{name}"]', expression, variables)
        for name, expression in MORPH_WEIGHT_EXPRESSIONS.items()
    )


def has_standard_shape_keys(obj: Any, variables: DriverVariables) -> bool:
    """Return True if each shape key of `obj` follows the morph weight that it is named after."""
    if not (key_data := obj.data.shape_keys):
        return True
    reference_key, *shape_keys = key_data.key_blocks
    return (key_data.use_relative and not obj.show_only_shape_key) and all(
        key.name in variables
        and _has_settings(key, _SHAPE_KEY_SETTINGS | {"relative_key": reference_key})
        and _has_driver(
            key_data, key.path_from_id("value"), get_key_expression(key.name), variables
        )
        for key in shape_keys
    )


def is_standard_curve(curve: Any) -> bool:
    """Return True if `curve` has uniform cubic B-splines and a line of constant width."""
    if not curve.splines or curve.is_editmode:
        return False
    is_closed, key_data = curve.splines[0].use_cyclic_u, curve.shape_keys
    spline_settings = _SPLINE_SETTINGS | {
        "use_cyclic_u": is_closed,
        "resolution_u": curve.splines[0].resolution_u,
    }
    key_points = [key.data for key in key_data.key_blocks] if key_data else []
    points = [spline.points for spline in curve.splines]
    return (
        _has_settings(curve, _CURVE_SETTINGS | {"fill_mode": "FRONT" if is_closed else "NONE"})
        and curve.bevel_depth < 1.01 * MAX_LINE_WIDTH_MM * UNITS_PER_MM
        and all(_has_settings(spline, spline_settings) for spline in curve.splines)
        and all(point.co[3] == 1 for spline_points in points for point in spline_points)
        and all(
            point.radius == 1 for spline_points in points + key_points for point in spline_points
        )
    )


def is_standard_group(tree: Any, group: SharedNodeGroup) -> bool:
    """Return True if `tree` has the nodes, values and links that `group` is built with."""
    reference_tree = group.build_tree()
    try:
        return not tree.animation_data and _summarize_tree(tree) == _summarize_tree(reference_tree)
    finally:
        bpy.data.node_groups.remove(reference_tree)


def _summarize_tree(tree: Any) -> Counter[object]:
    def summarize_node(node: Any) -> tuple[object, ...]:
        values: list[Any] = [getattr(socket, "default_value", None) for socket in node.inputs]
        settings = (getattr(node, name, None) for name in ("operation", "mode", "domain", "mute"))
        return (
            node.bl_idname,
            *settings,
            *(repr(v[:] if hasattr(v, "__len__") else v) for v in values),
        )

    summaries = {node: summarize_node(node) for node in tree.nodes}
    return Counter(
        (summaries[link.from_node], summaries[link.to_node], link.to_socket.name, link.is_muted)
        for link in tree.links
    )


def _has_settings(owner: object, settings: dict[str, Any]) -> bool:
    return all(getattr(owner, name) == value for name, value in settings.items())


def _has_driver(owner: Any, data_path: str, expression: str, variables: DriverVariables) -> bool:
    fcurve = owner.animation_data and owner.animation_data.drivers.find(data_path)
    if not fcurve or fcurve.mute or fcurve.modifiers or not _is_identity(fcurve):
        return False
    driver = fcurve.driver
    return (driver.type, driver.expression) == ("SCRIPTED", expression) and all(
        variable.type == "SINGLE_PROP"
        and variables.get(variable.name) == (variable.targets[0].id, variable.targets[0].data_path)
        for variable in driver.variables
    )


def _is_identity(fcurve: Any) -> bool:
    """Return True if the curve that maps a driver's value is the line y = x."""
    points = [p for k in fcurve.keyframe_points for p in (k.handle_left, k.co, k.handle_right)]
    is_linear = fcurve.extrapolation == "LINEAR"
    return not points or (is_linear and all(abs(x - y) < 1e-6 for x, y in points))
