"""The rig: a controller whose channels move curve objects, with no Python at playback."""

from .baking import bake_rig, is_baked, unbake_rig
from .builder import build_rig
from .layout import arrange_views, get_aspect_ratio
from .model import UNITS_PER_MM, Rig, check_rig_versions, check_rigs, find_rigs, get_active_rig
from .reshaping import refit_reshaped_parts

__all__ = [
    "UNITS_PER_MM",
    "Rig",
    "arrange_views",
    "bake_rig",
    "build_rig",
    "check_rig_versions",
    "check_rigs",
    "find_rigs",
    "get_active_rig",
    "get_aspect_ratio",
    "is_baked",
    "refit_reshaped_parts",
    "unbake_rig",
]
