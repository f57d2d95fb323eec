"""The scene description: frozen, picklable data that both backends draw from.

Coordinates are millimetres within a view or a head, and frame units elsewhere. The shorter side
of the frame is one frame unit long, its centre is the origin, and y is up.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ..anatomy.morph_weights import MorphTargets
from ..animation.keyframes import Keyframes
from ..audio.mixing import AudioClip
from ..base.box import Box
from ..base.color import Color
from .overlays import OverlayInstance
from .styles import PartStyle


@dataclass(frozen=True, eq=False)
class PartGeometry:
    """The contours of a part at rest, and how the morph weights and colliders move them."""

    control_points: tuple[np.ndarray, ...]
    """(point_count, 2) for each contour."""
    morph_targets: MorphTargets = field(default_factory=dict)
    """Offsets of the control points of all contours, concatenated."""
    is_closed: bool = True
    resolution: int | None = None
    """Points per span of a cubic B-spline. None joins the control points by straight edges."""
    colliders: tuple[str, ...] = ()
    """The names of the parts that this one cannot penetrate."""
    particle_path: "PartGeometry | None" = None
    """The path along which copies of the part travel."""


@dataclass(frozen=True, eq=False)
class ViewTransform:
    """Maps a view's point p to `offset + scale * p` in its head. A negative scale mirrors."""

    offset: np.ndarray
    scale: np.ndarray


@dataclass(frozen=True)
class ViewLayout:
    """The arrangement of a head's views for one aspect ratio."""

    transforms: Mapping[str, ViewTransform]
    bounds: Box
    """All that is drawn, with a margin, centred on the origin."""
    span_mm: float
    """The length that the longer side of the viewport covers."""


@dataclass(frozen=True, eq=False)
class CalloutLayer:
    """The names, leader lines or dots that label the parts, in the coordinates of one view."""

    name: str
    view: str
    role: str
    instances: tuple[OverlayInstance, ...]
    morph_targets: MorphTargets = field(default_factory=dict)
    """Offsets of the points of all instances, concatenated."""


@dataclass(frozen=True, eq=False)
class HeadLayout:
    """Where one head appears in the frame, and how it is labelled."""

    viewport: Box
    views: ViewLayout
    callouts: tuple[CalloutLayer, ...] = ()
    overlay_tint: Color | None = None
    """The outline colour of a head that is drawn over another."""


@dataclass(frozen=True, eq=False)
class FrameLayout:
    """The heads of a frame, and the captions, headings and signals around them."""

    heads: tuple[HeadLayout, ...]
    overlays: tuple[OverlayInstance, ...]
    callout_margin_mm: float = 0


@dataclass(frozen=True, eq=False)
class HeadDescription:
    """The appearance and the animation of one head."""

    part_styles: Mapping[str, PartStyle]
    keyframes: Mapping[str, Keyframes]
    """By channel, with frames counted from `SceneDescription.start_frame`."""


@dataclass(frozen=True, eq=False)
class SceneDescription:
    """Everything that determines a rendered output."""

    size: tuple[int, int]
    fps: Fraction
    frames: range
    start_frame: int
    """The frame at which the speech starts."""
    background: Color
    role_colors: Mapping[str, Color]
    """The colour of each role of an overlay or a callout."""
    parts: Mapping[str, PartGeometry]
    """From back to front."""
    heads: tuple[HeadDescription, ...]
    layout: FrameLayout
    audio_clips: tuple[AudioClip, ...] = ()
