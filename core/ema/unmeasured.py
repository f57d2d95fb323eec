"""Handling of the articulators for which a track has no channel."""

from dataclasses import replace

from ..anatomy.parts import PARTS
from ..base.channels import CHANNELS
from ..base.track import Track
from .drd import DrdUnits

_JAW_TO_LIP_OPENING_RATIO = 0.6

_CHANNELS_BY_PART_KEYWORDS = {
    ("velum",): ("velum",),
    ("vocal_folds", "larynx", "cricoid", "epiglottis", "hyoid"): ("voicing",),
    ("jaw", "lower_teeth", "lower_gum", "mouth_floor"): ("Jw",),
    ("tongue", "tip"): ("TT_y", "TB_y", "TD_y"),
    ("lip", "outer_curve", "inner_curve"): ("La", "LU_z", "LD_z"),
}
"""Words in part names -> the channels of which at least one is needed to move those parts."""


def get_unmeasured_parts(track: Track) -> set[str]:
    """Return the names of the parts that no channel of `track` moves."""
    unmeasured_keywords = [
        keyword
        for keywords, channels in _CHANNELS_BY_PART_KEYWORDS.items()
        if track.channels.keys().isdisjoint(channels)
        for keyword in keywords
    ]
    part_names = {
        name
        for name in PARTS
        if any(f"_{keyword}_" in f"_{name}_" for keyword in unmeasured_keywords)
    }
    return part_names - {"upper_jaw"}


def add_inferred_jaw(track: Track) -> Track:
    """Return `track` with a missing `Jw` inferred from `La`, so that the teeth do not stay shut."""
    if "Jw" in track.channels or "La" not in track.channels:
        return track
    units = DrdUnits()
    jaw_angle = _JAW_TO_LIP_OPENING_RATIO * track["La"] * units.lip_mm / units.jaw_mm
    return replace(track, channels={**track.channels, "Jw": jaw_angle.clip(0, CHANNELS["Jw"].high)})
