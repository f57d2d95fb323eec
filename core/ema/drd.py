"""Directional relative displacement (DRD) features (Li, Yang and Tao 2013, section 3.2, table 1).

The axes are derived from the coils of a reference pose, so the features are invariant to the
speaker's position and orientation.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..anatomy.key_points import JAW_HINGE_MM, LIP_UNIT_MM, SIDE_ORIGINS_MM, TONGUE_UNIT_MM
from ..base.channels import DRD_CHANNELS
from ..base.track import Track
from .roles import TONGUE_CHANNEL_PREFIXES, CoilRole

CoilPositions = Mapping[str, np.ndarray]
"""Role -> positions in millimetres: (3,) in a pose, and (frame_count, 3) in a recording."""

Projections = Mapping[str, np.ndarray]
"""Projection name -> millimetres, shape (frame_count,)."""

_FORWARD, _, _UP = np.eye(3)
_LIP_CHANNELS = {CoilRole.UPPER_LIP: "LU_z", CoilRole.LOWER_LIP: "LD_z"}


@dataclass(frozen=True, eq=False)
class DrdAxes:
    """The main directions of the paper's figure 2, as unit vectors of shape (3,)."""

    left: np.ndarray
    lip_y: np.ndarray
    lip_z: np.ndarray
    tongue_y: np.ndarray
    tongue_z: np.ndarray


@dataclass(frozen=True)
class DrdUnits:
    """The normalization units Lw0 / 2, Td0 and Jl0. The defaults are those of the drawn head."""

    lip_mm: float = LIP_UNIT_MM
    tongue_mm: float = TONGUE_UNIT_MM
    jaw_mm: float = float(np.linalg.norm(SIDE_ORIGINS_MM["J"] - JAW_HINGE_MM))

    def get_unit_mm(self, channel: str) -> float:
        """Return the millimetres in one unit of `channel`."""
        return {"L": self.lip_mm, "T": self.tongue_mm, "J": self.jaw_mm}[channel[0]]


def can_infer_orientation(pose: CoilPositions) -> bool:
    """Return True if `pose` has both lips and a tongue coil, which define up and forward."""
    return pose.keys() >= _LIP_CHANNELS.keys() and bool(pose.keys() & TONGUE_CHANNEL_PREFIXES)


def compute_axes(pose: CoilPositions) -> DrdAxes:
    """Return the axes of `pose`. Where coils are missing, x is forward and z is up."""
    tongue = [pose[role] for role in TONGUE_CHANNEL_PREFIXES if role in pose]
    forward, up = _FORWARD, _UP
    if pose.keys() >= _LIP_CHANNELS.keys():
        up = pose[CoilRole.UPPER_LIP] - pose[CoilRole.LOWER_LIP]
    if can_infer_orientation(pose):
        forward = (pose[CoilRole.UPPER_LIP] + pose[CoilRole.LOWER_LIP]) / 2 - tongue[-1]
    left = _normalize_vector(np.cross(up, forward))
    if CoilRole.LEFT_CORNER in pose and CoilRole.RIGHT_CORNER in pose:
        lateral = _normalize_vector(pose[CoilRole.LEFT_CORNER] - pose[CoilRole.RIGHT_CORNER])
        # A left-handed coordinate system must not reverse the forward axis.
        left = lateral if lateral @ left > 0 else -lateral
    lip_y = _normalize_vector(up - (up @ left) * left)
    lip_z = np.cross(left, lip_y)
    tongue_z = _normalize_vector(tongue[0] - tongue[-1]) if len(tongue) > 1 else lip_z
    return DrdAxes(left, lip_y, lip_z, _normalize_vector(np.cross(tongue_z, left)), tongue_z)


def _normalize_vector(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def project_coils(coils: CoilPositions, pose: CoilPositions) -> dict[str, np.ndarray]:
    """Return the quantities of table 1 in millimetres, before origins and units are applied.

    `Lw` and `La` are distances between coils. The others are displacements from `pose`, with the
    jaw's as `J_x`, `J_y` and `J_z`. A quantity that needs a missing coil is omitted.
    """
    axes = compute_axes(pose)
    displacements = {role: coils[role] - pose[role] for role in coils}
    projections = {
        channel: displacements[role] @ axes.lip_z
        for role, channel in _LIP_CHANNELS.items()
        if role in coils
    }
    corner_roles = (CoilRole.LEFT_CORNER, CoilRole.RIGHT_CORNER)
    corners = [coils[role] for role in corner_roles if role in coils]
    if len(corners) == 2:
        projections["Lw"] = np.linalg.norm(corners[0] - corners[1], axis=-1)
    if coils.keys() >= _LIP_CHANNELS.keys():
        projections["La"] = (coils[CoilRole.UPPER_LIP] - coils[CoilRole.LOWER_LIP]) @ axes.lip_y
        if len(corners) == 1:  # Assume that the lips are symmetric.
            projections["Lw"] = 2 * np.abs((corners[0] - coils[CoilRole.UPPER_LIP]) @ axes.left)
    if CoilRole.JAW in coils:
        for axis_name, axis in zip("xyz", (axes.left, axes.lip_y, axes.lip_z), strict=True):
            projections[f"J_{axis_name}"] = displacements[CoilRole.JAW] @ axis
    for role in TONGUE_CHANNEL_PREFIXES.keys() & coils.keys():
        projections[f"{TONGUE_CHANNEL_PREFIXES[role]}_y"] = displacements[role] @ axes.tongue_y
        projections[f"{TONGUE_CHANNEL_PREFIXES[role]}_z"] = displacements[role] @ axes.tongue_z
    return projections


def compute_drd_units(
    pose: CoilPositions, origins: Mapping[str, float], jaw_length_mm: float | None
) -> DrdUnits:
    """Return the speaker's units, with the drawn head's for any that the coils cannot give."""
    defaults = DrdUnits()
    tongue = [
        (index, pose[role]) for index, role in enumerate(TONGUE_CHANNEL_PREFIXES) if role in pose
    ]
    spacings_mm = [
        np.linalg.norm(front - back) / (back_index - front_index)
        for (front_index, front), (back_index, back) in pairwise(tongue)
    ]
    return DrdUnits(
        origins["Lw"] / 2 if "Lw" in origins else defaults.lip_mm,
        float(np.mean(spacings_mm)) if spacings_mm else defaults.tongue_mm,
        jaw_length_mm or defaults.jaw_mm,
    )


def compute_drd_features(
    projections: Projections, origins: Mapping[str, float], units: DrdUnits
) -> dict[str, np.ndarray]:
    """Return channel name -> DRD feature, shape (frame_count,).

    `origins` holds the projections with the lips closed and the tongue against the palate.
    """
    offsets_mm = {name: values - origins[name] for name, values in projections.items()}
    if "Lw" in offsets_mm:
        offsets_mm["Lw"] = offsets_mm["Lw"] + get_channel_origin("Lw") * units.lip_mm
    features = {name: values / units.get_unit_mm(name) for name, values in offsets_mm.items()}
    if "J_y" in features:
        chord = np.sqrt(sum(features[f"J_{axis}"] ** 2 for axis in "xyz"))
        # The paper approximates this angle by its chord. The angle is negative if the jaw rises.
        features["Jw"] = np.copysign(2 * np.arcsin(np.minimum(chord / 2, 1)), -features["J_y"])
    return {
        channel.name: features[channel.name] for channel in DRD_CHANNELS if channel.name in features
    }


def get_channel_origin(channel: str) -> int:
    """Return the value of `channel` with the lips closed and the tongue against the palate."""
    return 2 if channel == "Lw" else 0


def convert_track_units(track: Track, source_units: DrdUnits, target_units: DrdUnits) -> Track:
    """Return `track` in `target_units`, with the same displacements in millimetres."""
    channels = {}
    for name, values in track.channels.items():
        origin = get_channel_origin(name)
        offsets_mm = (values - origin) * source_units.get_unit_mm(name)
        channels[name] = origin + offsets_mm / target_units.get_unit_mm(name)
    return Track(channels)
