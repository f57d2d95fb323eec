"""Part names in a column on each side of a view, with leader lines that follow the parts.

Lengths are millimetres. Screen coordinates are those of the view, mirrored so that x is rightward.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..anatomy.morph_weights import MorphTargets, apply_morph_targets
from ..anatomy.parts import PARTS, Part
from ..base.choices import View
from .description import CalloutLayer, ViewLayout
from .overlays import OverlayInstance, OverlayShape
from .text import layout_text, measure_text
from .view_layout import VIEW_BOUNDS

_FONT_SIZE_MM = 8.0
_LINE_HEIGHT_MM = 1.6 * _FONT_SIZE_MM
_VIEW_CLEARANCE_MM = 4.0
_LEADER_WIDTH_MM, _DOT_RADIUS_MM = 0.5, 1.5
_LAYOUT_POSE = {"La": 0.5, "Jw": 0.1, "velum": 0.0}
"""An open mouth, in which the parts do not touch."""
_VIEW_SUFFIX = re.compile(" ?[(（].*")


@dataclass(frozen=True, eq=False)
class Callout:
    """A name, and a leader line from `start` beside the name to `target` on the part."""

    text: str
    start: np.ndarray
    target: np.ndarray

    def layout_name(self) -> Iterator[OverlayInstance]:
        """Place the text on the outer side of `start`."""
        x, y = self.start.tolist()
        x += _FONT_SIZE_MM * (0.3 if x > self.target[0] else -measure_text(self.text) - 0.3)
        return layout_text(self.text, "text", x, y - 0.33 * _FONT_SIZE_MM, _FONT_SIZE_MM)

    def create_leader(self) -> OverlayShape:
        """Return a line that ends in a disc. Only its first and last points lie at `start`."""
        vector = complex(*(self.target - self.start))
        direction = vector / abs(vector)
        angles = np.linspace(-1, 1, 14) * (np.pi - np.arcsin(_LEADER_WIDTH_MM / 2 / _DOT_RADIUS_MM))
        disc = vector + _DOT_RADIUS_MM * direction * np.exp(1j * angles)
        half_width = 0.5j * _LEADER_WIDTH_MM * direction
        points = np.array([-half_width, *disc, half_width])
        return OverlayShape((np.column_stack([points.real, points.imag]) + self.start,))

    def create_dot(self) -> OverlayShape:
        """Return the centre of the leader's disc."""
        angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        return OverlayShape((self.target + 0.65 * _DOT_RADIUS_MM * circle,))


def select_named_parts(
    view: str, language: str | None, visible_parts: Collection[str]
) -> dict[str, Part]:
    """Return the parts to label in `view`, by their names in `language` ("en", "zh" or None)."""
    if language is None or view == View.THREE_D:
        return {}
    is_front = view == View.FRONT
    # In the Line style, a curve represents its part.
    visible_parts = {name.removesuffix("_curve") for name in visible_parts}
    return {
        _VIEW_SUFFIX.sub("", part.label_zh if language == "zh" else part.label): part
        for name, part in PARTS.items()
        if name in visible_parts and part.anchor and (part.view == "front") == is_front
        # From the front, the lips hide the teeth and the tongue most of the time.
        if not is_front or part.role == "lip"
    }


def measure_callout_margin(names: Collection[str]) -> float:
    """Return the width of a column of `names`, in millimetres."""
    if not names:
        return 0
    return _VIEW_CLEARANCE_MM + _FONT_SIZE_MM * (1 + max(map(measure_text, names)))


def layout_callouts(named_parts: Mapping[str, Part], views: ViewLayout) -> tuple[CalloutLayer, ...]:
    """Return the layers that label `named_parts`, from back to front."""
    if not (parts := list(named_parts.values())):
        return ()
    view, anchors = parts[0].view, np.array([part.anchor for part in parts], float)
    mirror = np.sign(views.transforms[view].scale)
    anchor_targets = [p.compute_morph_targets(a[None]) for p, a in zip(parts, anchors, strict=True)]
    posed_anchors = [
        apply_morph_targets(anchor[None], targets, _LAYOUT_POSE)
        for anchor, targets in zip(anchors, anchor_targets, strict=True)
    ]
    left, right = sorted(mirror[0] * x for x in (VIEW_BOUNDS[view].left, VIEW_BOUNDS[view].right))
    starts = _position_names(mirror * np.vstack(posed_anchors), left, right)
    callouts = list(map(Callout, named_parts, starts, mirror * anchors))

    def to_view(instances: Iterable[OverlayInstance]) -> tuple[OverlayInstance, ...]:
        sign = float(mirror[0])
        return tuple(
            replace(instance, x=sign * instance.x, width=sign * instance.width)
            for instance in instances
        )

    def create_layer(name: str, role: str, shapes: list[OverlayShape], fixed: int) -> CalloutLayer:
        instances = to_view(OverlayInstance(shape, role, 0, 0) for shape in shapes)
        targets = _attach_to_anchors(anchor_targets, len(shapes[0].loops[0]), fixed)
        return CalloutLayer(name, view, role, instances, targets)

    glyphs = to_view(glyph for callout in callouts for glyph in callout.layout_name())
    return (
        # The muted colour is visible on both the skin and the airway.
        create_layer(
            "pointers", "muted", [callout.create_leader() for callout in callouts], fixed=1
        ),
        create_layer("dots", "text", [callout.create_dot() for callout in callouts], fixed=0),
        CalloutLayer("part names", view, "text", glyphs),
    )


def _attach_to_anchors(
    anchor_targets: Sequence[MorphTargets], point_count: int, fixed_count: int
) -> MorphTargets:
    """Move each shape of `point_count` points with its anchor, but `fixed_count` at each end."""
    targets = defaultdict(lambda: np.zeros((len(anchor_targets), point_count, 2)))
    for index, offsets in enumerate(anchor_targets):
        for name, offset in offsets.items():
            targets[name][index, fixed_count : point_count - fixed_count] = offset
    return {name: offsets.reshape(-1, 2) for name, offsets in targets.items()}


def _position_names(targets: np.ndarray, left: float, right: float) -> np.ndarray:
    """Return a position near the height of each of `targets`, (count, 2), half on each side."""
    starts = np.zeros_like(targets, float)
    columns = np.array_split(targets[:, 0].argsort(), 2)
    edges = left - _VIEW_CLEARANCE_MM, right + _VIEW_CLEARANCE_MM
    for indices, x in zip(columns, edges, strict=True):
        indices = indices[targets[indices, 1].argsort()]
        starts[indices, 0], starts[indices, 1] = x, _separate_heights(targets[indices, 1])
    # Swapping the names of two crossing leaders shortens their total length.
    for _ in targets:
        for pair in map(list, combinations(range(len(targets)), 2)):
            length, swapped_length = (
                np.hypot(*(starts[pair] - targets[order]).T).sum() for order in (pair, pair[::-1])
            )
            if swapped_length < length:
                starts[pair] = starts[pair[::-1]]
    return starts


def _separate_heights(heights: np.ndarray) -> np.ndarray:
    """Move ascending `heights` apart symmetrically until they differ by a line height."""
    line_offsets = _LINE_HEIGHT_MM * np.arange(len(heights))
    slack = heights - line_offsets
    upward, downward = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    return line_offsets + (upward + downward) / 2
