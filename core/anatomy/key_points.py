"""Key points of the model, at the positions of EMA coils, computed from the DRD features.

See Li, Yang and Tao (2013), table 1 and section 4. DRD is directional relative displacement. TT, TB
and TD are the tongue's tip, body and dorsum; LU and LD the upper and lower lip; LL and LR the
corners of the mouth; and J the jaw.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..base.channels import CHANNELS

Pose = Mapping[str, ArrayLike]
"""Channel values, as scalars or as arrays of one shape. A missing channel has its rest value."""

SIDE_ORIGINS_MM = {
    "TT": np.array([-12.5, 8.4]),
    "TB": np.array([-33.0, 20.0]),
    "TD": np.array([-56.5, 18.8]),
    "LU": np.array([15.2, 7.5]),
    "LD": np.array([13.6, -3.0]),
    "J": np.array([7.6, -33.0]),
}
"""The paper's initial positions, with the lips closed and the tongue against the palate."""

FRONT_ORIGINS_MM = {
    "LL": np.array([25.0, 2.3]),
    "LR": np.array([-25.0, 2.3]),
    "LU": np.array([0.0, 8.6]),
    "LD": np.array([0.0, -8.2]),
}

TONGUE_KEY_POINTS = ("TT", "TB", "TD")

JAW_HINGE_MM = np.array([-100.0, 15.0])
"""Centre of rotation. It is behind and below the joint, since the condyle also slides forward."""

LIP_UNIT_MM = 25.0
"""Lw0 / 2: half the width of the closed mouth."""

TONGUE_UNIT_MM = float(
    np.linalg.norm(
        np.diff([SIDE_ORIGINS_MM[name] for name in TONGUE_KEY_POINTS], axis=0), axis=1
    ).mean()
)
"""Td0: the mean spacing of the tongue's key points."""

UPPER_LIP_OPENING_FRACTION = 0.3
"""The upper lip's contribution to the aperture La, which gives only the distance of the lips."""
UPPER_LIP_MM_PER_JAW_RADIAN = -19.0
"""Reduction of the upper lip's contribution where the jaw already provides the aperture."""
CORNER_OPENING_FRACTION = 0.42
"""Position of the mouth corners in the aperture, from 0 (upper lip) to 1 (lower lip)."""


def rotate_90_degrees(vectors: np.ndarray) -> np.ndarray:
    """Rotate `vectors` (..., 2) anticlockwise, so that forward becomes up."""
    return vectors[..., ::-1] * (-1, 1)


def _compute_unit_vector(start_name: str, end_name: str) -> np.ndarray:
    difference = SIDE_ORIGINS_MM[end_name] - SIDE_ORIGINS_MM[start_name]
    return difference / np.linalg.norm(difference)


TONGUE_Z_AXIS = _compute_unit_vector("TD", "TT")
TONGUE_Y_AXIS = rotate_90_degrees(TONGUE_Z_AXIS)
LIP_Y_AXIS = _compute_unit_vector("LD", "LU")
LIP_Z_AXIS = -rotate_90_degrees(LIP_Y_AXIS)


def get_channel_value(pose: Pose, channel: str) -> np.ndarray:
    """Return `channel` of `pose` as a float array, or its rest value if it is missing."""
    return np.asarray(pose.get(channel, CHANNELS[channel].rest), float)


def rotate_with_jaw(points: np.ndarray, angle: ArrayLike) -> np.ndarray:
    """Rotate `points` (..., 2) about the jaw hinge by an opening of `angle` radians."""
    from_hinge, angle = points - JAW_HINGE_MM, np.asarray(angle)[..., None]
    return JAW_HINGE_MM + np.cos(angle) * from_hinge - np.sin(angle) * rotate_90_degrees(from_hinge)


def compute_side_key_points(pose: Pose) -> dict[str, np.ndarray]:
    """Return the position (..., 2) in millimetres of each side-view key point in `pose`."""

    def scale_axis(channel: str, axis: np.ndarray) -> np.ndarray:
        return get_channel_value(pose, channel)[..., None] * axis

    aperture = scale_axis("La", LIP_UNIT_MM * LIP_Y_AXIS)
    upper_lip_offset = UPPER_LIP_OPENING_FRACTION * aperture
    upper_lip_offset = upper_lip_offset + scale_axis("Jw", UPPER_LIP_MM_PER_JAW_RADIAN * LIP_Y_AXIS)
    protrusion_axis = LIP_UNIT_MM * LIP_Z_AXIS
    positions = {}
    for name in TONGUE_KEY_POINTS:
        offset = scale_axis(f"{name}_y", TONGUE_Y_AXIS) + scale_axis(f"{name}_z", TONGUE_Z_AXIS)
        positions[name] = SIDE_ORIGINS_MM[name] + TONGUE_UNIT_MM * offset
    upper_lip = SIDE_ORIGINS_MM["LU"] + upper_lip_offset
    lower_lip = SIDE_ORIGINS_MM["LD"] + upper_lip_offset - aperture
    return positions | {
        "LU": upper_lip + scale_axis("LU_z", protrusion_axis),
        "LD": lower_lip + scale_axis("LD_z", protrusion_axis),
        "J": rotate_with_jaw(SIDE_ORIGINS_MM["J"], get_channel_value(pose, "Jw")),
    }


def compute_front_key_points(pose: Pose) -> dict[str, np.ndarray]:
    """Return the position (..., 2) in millimetres of each front-view key point in `pose`."""
    opening, jaw_angle, width = (
        get_channel_value(pose, channel)[..., None] for channel in ("La", "Jw", "Lw")
    )
    aperture = LIP_UNIT_MM * opening * (0, 1)
    jaw_offset = UPPER_LIP_MM_PER_JAW_RADIAN * jaw_angle * (0, 1)
    upper_lip_offset = UPPER_LIP_OPENING_FRACTION * aperture + jaw_offset
    corner_drop = CORNER_OPENING_FRACTION * aperture
    spread = LIP_UNIT_MM * (width / 2 - 1) * (1, 0)
    return {
        "LL": FRONT_ORIGINS_MM["LL"] + upper_lip_offset - corner_drop + spread,
        "LR": FRONT_ORIGINS_MM["LR"] + upper_lip_offset - corner_drop - spread,
        "LU": FRONT_ORIGINS_MM["LU"] + upper_lip_offset,
        "LD": FRONT_ORIGINS_MM["LD"] + upper_lip_offset - aperture,
    }


def compute_tongue_channels(name: str, position: ArrayLike) -> dict[str, np.ndarray]:
    """Return the two DRD features that put key point `name` (TT, TB or TD) at `position` in mm."""
    offset = (np.asarray(position) - SIDE_ORIGINS_MM[name]) / TONGUE_UNIT_MM
    return {f"{name}_y": offset @ TONGUE_Y_AXIS, f"{name}_z": offset @ TONGUE_Z_AXIS}
