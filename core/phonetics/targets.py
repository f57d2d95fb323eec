"""Conversion of the tables' poses, in millimetres, to channel targets."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..anatomy.key_points import (
    JAW_HINGE_MM,
    LIP_UNIT_MM,
    TONGUE_KEY_POINTS,
    compute_tongue_channels,
)
from ..anatomy.tract import measure_constriction
from ..base.channels import CHANNELS
from .allophones import Allophone, load_articulation_tables
from .inventory import list_languages_by_priority

PHASE_DTYPE = np.dtype(
    [
        ("until", np.float32),  # The fraction of the phone at which the phase ends.
        ("target", np.float32, len(CHANNELS)),
        ("dominance", np.float32, len(CHANNELS)),
        ("holds", bool, len(load_articulation_tables()["parts"])),
    ]
)

_POSE_COLUMNS: tuple[str, ...] = (
    "Jw",
    "La",
    "Lw",
    "LU_z",
    "LD_z",
    "TT_z",
    "TT_y",
    "TB_z",
    "TB_y",
    "TD_z",
    "TD_y",
    "curl",
)
_GAP_TOLERANCE_MM = 0.3


@cache
def compute_phases(allophone: Allophone) -> np.ndarray:
    """Return the phases of `allophone`, shape (phase_count,), of `PHASE_DTYPE`."""
    phase_rows = load_articulation_tables()["manners"][allophone.manner]
    ends = np.cumsum([phase_row.get("share", 1) for phase_row in phase_rows])
    return np.array(
        [
            (end, *_compute_phase(allophone, phase_row))
            for end, phase_row in zip(ends / ends[-1], phase_rows, strict=True)
        ],
        PHASE_DTYPE,
    )


def _compute_phase(
    allophone: Allophone, phase_row: Mapping[str, Any]
) -> tuple[list[float], list[float], list[bool]]:
    phone = allophone.phone
    pose = (
        (phone.language, phone.glide) if phone.glide and phase_row.get("glide") else allophone.pose
    )
    place = load_articulation_tables()["places"].get(phone.place, {})
    held_parts: list[str] = []
    if "gap" in phase_row:
        target_gap_mm = phase_row["gap"] or -place.get("press", 1.5)
        target = _fit_pose_to_gap(pose, phone.place, target_gap_mm, phase_row.get("velum", 0))
        held_parts = [*place.get("holds", ()), *phase_row.get("holds", ())]
        if "moves" not in place:
            held_parts = [part for part in held_parts if part != "body"]
    else:
        target = _convert_pose_to_channels(_get_pose_rows(*pose)[0])
    values = {"voicing": phone.voiced, **target, **place.get("set", {}), **phone.set}
    values |= {**dict(allophone.set), **phase_row}
    dominance = dict(
        zip(
            _POSE_COLUMNS,
            np.multiply(_get_pose_rows(*pose)[1], phase_row.get("yields", 1)),
            strict=True,
        )
    )
    return (
        [values.get(name, 0.0) for name in CHANNELS],
        [dominance.get(name, 1.0) for name in CHANNELS],
        [part in held_parts for part in load_articulation_tables()["parts"]],
    )


def _get_pose_rows(language: str, pose: str) -> tuple[Sequence[float], Sequence[float]]:
    table = next(table for table in list_languages_by_priority(language) if pose in table.poses)
    return table.poses[pose], table.dominance.get(pose, [1.0] * len(_POSE_COLUMNS))


def _convert_pose_to_channels(row: Sequence[float]) -> dict[str, float]:
    millimetres = dict(zip(_POSE_COLUMNS, row, strict=True))
    channels = {name: millimetres[name] / LIP_UNIT_MM for name in ("La", "Lw", "LU_z", "LD_z")}
    for point in TONGUE_KEY_POINTS:
        point_channels = compute_tongue_channels(
            point, (millimetres[f"{point}_z"], millimetres[f"{point}_y"])
        )
        channels |= {name: float(value) for name, value in point_channels.items()}
    return channels | {"Jw": millimetres["Jw"] / abs(JAW_HINGE_MM[0]), "curl": millimetres["curl"]}


@cache
def _fit_pose_to_gap(
    pose: tuple[str, str], place: str, target_gap_mm: float, velum: float
) -> dict[str, float]:
    """Return the channels of `pose`, adjusted until the gap at `place` is `target_gap_mm`."""
    row = np.array(_get_pose_rows(*pose)[0], float)
    place_row = load_articulation_tables()["places"].get(place, {})
    if place_row.get("wall") == "lips":
        row[_POSE_COLUMNS.index("La")] = target_gap_mm
    elif "wall" in place_row:
        direction = np.array([place_row["moves"].get(name, 0) for name in _POSE_COLUMNS])
        for _ in range(8):
            error_mm = (
                measure_constriction(
                    {**_convert_pose_to_channels(row.tolist()), "velum": velum}, place_row["wall"]
                )
                - target_gap_mm
            )
            row += error_mm * direction
            if abs(error_mm) < _GAP_TOLERANCE_MM:
                break
    return _convert_pose_to_channels(row.tolist())
