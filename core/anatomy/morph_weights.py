"""Morph weights: expressions of the channels, in which every outline is linear.

Each weight becomes a shape key of the same name, and scenes store these names. The expressions use
only Blender's simple-expression subset, so they also run in drivers with script auto-run disabled.
"""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from types import CodeType

import numpy as np

from ..base.channels import CHANNELS
from ..base.easing import smoothstep
from .key_points import (
    LIP_UNIT_MM,
    UPPER_LIP_MM_PER_JAW_RADIAN,
    UPPER_LIP_OPENING_FRACTION,
    Pose,
    get_channel_value,
)

MorphTargets = dict[str, np.ndarray]
"""Morph weight name -> offsets in mm at a weight of 1, broadcastable to (point_count, 2)."""

MorphFunction = Callable[[np.ndarray], MorphTargets]
"""A function from rest positions (point_count, 2) to their morph targets."""


def _format_clamped_offset(channel: str, minimum: str, maximum: str) -> str:
    """Return an expression for the channel's offset from rest, clamped to two expressions."""
    return f"clamp({channel} - {CHANNELS[channel].rest}, {minimum}, {maximum})"


MORPH_WEIGHT_EXPRESSIONS = {
    # Lips (millimetres) and jaw (radians). The limits affect only anatomically impossible poses.
    "tuck": "clamp(lip_teeth, 0, 1)",
    "parted": f"{LIP_UNIT_MM} * clamp(La, 0, 1.3) * (1 - tuck)",
    "pressed": f"{LIP_UNIT_MM} * clamp(-La, 0, 0.2) * (1 - tuck)",
    "jaw": "clamp(max(Jw, 0.075 * tuck - 0.02, (parted - 13) / 100), -0.02, "
    "min(0.14 + parted / 100, 0.26))",
    "jaw_sin": "sin(jaw)",
    "jaw_cos": "1 - cos(jaw)",
    "upper_lip_up": f"{UPPER_LIP_OPENING_FRACTION} * parted "
    f"+ {UPPER_LIP_MM_PER_JAW_RADIAN} * jaw * (1 - tuck)",
    "lower_lip_up": "upper_lip_up - parted",
    "upper_lip_out": f"{LIP_UNIT_MM} * clamp(LU_z, 0, 0.36)",
    "upper_lip_in": f"{LIP_UNIT_MM} * clamp(-LU_z, 0, 0.16)",
    "lower_lip_out": f"{LIP_UNIT_MM} * clamp(LD_z, 0, 0.36) * (1 - tuck)",
    "lower_lip_in": f"{LIP_UNIT_MM} * clamp(-LD_z, 0, 0.18) * (1 - tuck)",
    "wider": f"{LIP_UNIT_MM} * (clamp(Lw, 1, 2.6) / 2 - 1)",
    "pout": "clamp(-wider / 9 + (upper_lip_out + lower_lip_out) / 30, 0, 1)",
    "pout_open": "pout * clamp(parted / 4, 0, 1)",
    "pursed": "clamp((pout - 0.5) / 0.35, 0, 1)",
    "velum_shut": "1 - clamp(velum, 0, 1)",
    # Tongue, in units of TONGUE_UNIT_MM. The limits prevent overstretching, self-intersection and
    # penetration of the jaw.
    "tip_up": _format_clamped_offset("TT_y", "max(-0.45 - 3.3 * jaw, -0.95)", "0.42"),
    "back_up": _format_clamped_offset("TD_y", "-0.8", "0.46"),
    "chord_up": "(tip_up + back_up) / 2",
    "body_up": _format_clamped_offset(
        "TB_y", "max(chord_up - 0.66, -0.7 - 2 * jaw, -0.85)", "min(chord_up + 0.35, 0.36)"
    ),
    "body_forward": _format_clamped_offset("TB_z", "-0.46", "0.45"),
    "back_forward": _format_clamped_offset(
        "TD_z", "max(body_forward - 0.42, -0.45)", "body_forward + 0.28"
    ),
    "over_teeth": "tip_up + 4.2 * jaw",
    "tip_room": "0.24 - 0.6 * jaw + 0.9 * min(over_teeth, 0) "
    "+ clamp(min(3 * over_teeth - 0.15, 3 * tip_up - lower_lip_up / 8 - 0.3, 0.45 - 2 * tip_up), "
    "0, 0.35)",
    "tip_forward": _format_clamped_offset(
        "TT_z",
        "max(body_forward - 0.48, back_forward - 0.58, -0.78)",
        "min(body_forward + 0.35, back_forward + 0.48, tip_room)",
    ),
    # The tip's angle in radians is the curl plus the slope of the blade.
    "tip_turn": "clamp(curl + 0.6 * (tip_up - body_up), -0.8, "
    "clamp(1.4 - 3 * tip_up - 1.8 * tip_forward, 0.2, 1.3))",
    "curl_sin": "sin(tip_turn)",
    "curl_cos": "1 - cos(tip_turn)",
    "droop": "clamp(-1.2 * tip_turn - 0.35, 0, 1) + clamp(-over_teeth, 0, 1)",
    # Area preservation. "lack" is the area that the tongue's upper surface removes, as a depth in
    # millimetres fitted to the outline. The floor of the mouth ("swell") compensates up to a
    # limit, and the tongue root ("bulge") compensates for the remainder.
    "pressing": "20 * max(body_up - 0.2, 0) + 10 * max(tip_up - 0.2, 0) "
    "+ 12 * max(back_up - 0.1 - 0.15 * velum_shut, 0) + 20 * max(-back_forward - 0.3, 0)",
    "lack": "pressing + 23.5 * back_forward + 3.3 * body_forward - (10.6 + 37 * jaw) * tip_forward "
    "- 9 * tip_up - 15.7 * body_up - 9.5 * back_up - 23 * jaw",
    "swell": "clamp(0.55 * lack, -4.5, 10)",
    "bulge": "1.3 * (lack - clamp(lack, -7, 15.5))",
    "root_back": "clamp(0.35 * bulge - 14 * back_forward - 5 * body_forward - 3 * back_up, -9, 8)",
    # retargeting.py uses these to preserve contacts after an artist has reshaped the mouth.
    "always": "1",
    **{f"{region}_high": f"clamp({region}_up / 0.2, 0, 1)" for region in ("tip", "body", "back")},
    # Front view only.
    "sides_down": "clamp(lateral, 0, 1)",
    "tip_in": "1 - clamp((tip_forward - 0.2) / 0.12, 0, 1) * clamp(jaw / 0.04, 0, 1) "
    "* clamp(1.3 - 10 * tip_up, 0, 1)",
    # Voicing and airflow indicators, from 0 (full size) to 1 (collapsed).
    "voiceless": "1 - clamp(1.5 * voicing, 0, 1)",
    "no_mouth_air": "1 - clamp(airflow / 0.1, 0, 0.45) - clamp(airflow, 0, 0.55)",
    "no_nose_air": "1 - clamp(3.6 * velum - 1.9, 0, 0.9) * clamp(3 * voicing - 1, 0, 1)",
    "no_puff": "1 - clamp((airflow - 0.68) / 0.22, 0, 1)",
}
"""Morph weight name -> expression, which may refer to the channels and to earlier weights."""

_EXPRESSION_FUNCTIONS = {
    "sin": np.sin,
    "cos": np.cos,
    # As in Blender, and unlike np.clip, `low` wins for a small value if the limits cross.
    "clamp": lambda value, low, high: np.where(value < low, low, np.minimum(value, high)),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


def compute_morph_weights(pose: Pose) -> dict[str, np.ndarray]:
    """Return each morph weight in `pose`. A weight of constant channels alone is a scalar."""
    variables = {name: get_channel_value(pose, name) for name in CHANNELS}
    exec(_compile_expressions(), dict(_EXPRESSION_FUNCTIONS), variables)
    return {name: np.asarray(variables[name]) for name in MORPH_WEIGHT_EXPRESSIONS}


def apply_morph_targets(
    rest_points: np.ndarray, morph_targets: MorphTargets, pose: Pose
) -> np.ndarray:
    """Return `rest_points` (point_count, 2) deformed to `pose`, as (..., point_count, 2)."""
    return apply_morph_weights(rest_points, morph_targets, compute_morph_weights(pose))


def apply_morph_weights(
    rest_points: np.ndarray, morph_targets: MorphTargets, weights: Mapping[str, np.ndarray]
) -> np.ndarray:
    """Add `morph_targets`, scaled by `weights` (...), to `rest_points` (point_count, 2)."""
    scaled = (weights[name][..., None, None] * offsets for name, offsets in morph_targets.items())
    return sum(scaled, rest_points)


def compute_falloff(coordinates: np.ndarray, start: float, end: float) -> np.ndarray:
    """Return the smoothstep of `coordinates` (point_count,) as weights (point_count, 1)."""
    return smoothstep(coordinates[:, None], start, end)


def blend_morph_targets(*terms: tuple[np.ndarray | float, MorphTargets]) -> MorphTargets:
    """Return the weighted sum of `terms`, each a per-point weight and its morph targets."""
    total: MorphTargets = {}
    for point_weights, morph_targets in terms:
        for name, offsets in morph_targets.items():
            total[name] = total.get(name, 0) + point_weights * offsets
    return total


@cache
def _compile_expressions() -> CodeType:
    lines = (f"{name} = {expression}" for name, expression in MORPH_WEIGHT_EXPRESSIONS.items())
    return compile("\n".join(lines), "<morph weights>", "exec")
