"""The parts of the side and front views, in drawing order from back to front."""

from dataclasses import dataclass

import numpy as np

from .front_morphs import FRONT_MORPH_FUNCTIONS
from .key_points import Pose
from .morph_weights import MorphFunction, apply_morph_weights, compute_morph_weights
from .side_morphs import SIDE_MORPH_FUNCTIONS
from .splines import DEFAULT_RESOLUTION, evaluate_spline
from .tables import VIEWS, AnatomyView, PartEntry, expand_outlines, load_view_table

_MORPH_FUNCTIONS = {
    AnatomyView.SIDE: SIDE_MORPH_FUNCTIONS,
    AnatomyView.FRONT: FRONT_MORPH_FUNCTIONS,
}


@dataclass(frozen=True, eq=False)
class Part:
    """One or more splines that share a style and a deformation."""

    name: str
    label: str
    label_zh: str
    view: AnatomyView
    role: str
    """The kind of tissue or indicator. A style can colour all parts of a role together."""
    outlines: tuple[np.ndarray, ...]
    """The control points (point_count, 2) of each spline at rest, in millimetres."""
    filled: bool
    """Whether the splines are closed shapes instead of open lines."""
    overlay: bool
    """Whether the part only tints the parts behind it, and has no outline stroke."""
    compute_morph_targets: MorphFunction
    """Return the morph targets of any points (point_count, 2) on or near the part."""
    anchor: tuple[float, float] | None
    """The rest position at which a callout points, or None for a part without a callout."""
    is_collider: bool
    """Whether the tongue collides with this part."""
    has_collision: bool
    """Whether this part is clipped by the colliders."""
    follows_tongue: bool
    """Whether this part has the tongue's morph targets, and is retargeted with them."""
    resolution: int
    """The number of evaluated points for each control point."""

    def evaluate_outlines(self, pose: Pose) -> list[np.ndarray]:
        """Return each spline in `pose` before collision, as (..., point_count, 2) in mm."""
        morph_targets = [self.compute_morph_targets(points) for points in self.outlines]
        weights = compute_morph_weights(pose) if any(morph_targets) else {}
        return [
            evaluate_spline(
                apply_morph_weights(points, targets, weights), self.filled, self.resolution
            )
            for points, targets in zip(self.outlines, morph_targets, strict=True)
        ]


def _create_part(view: AnatomyView, name: str, entry: PartEntry) -> Part:
    label, label_zh = entry["label"]
    function_name = entry.get("motion")
    return Part(
        name=name,
        label=label,
        label_zh=label_zh,
        view=view,
        role=entry["role"],
        outlines=tuple(expand_outlines(view, entry)),
        filled=entry["role"] != "curve",
        overlay=entry.get("overlay", False),
        compute_morph_targets=(
            _MORPH_FUNCTIONS[view][function_name] if function_name else lambda _: {}
        ),
        anchor=tuple(entry["anchor"]) if "anchor" in entry else None,
        is_collider=entry.get("wall", False),
        has_collision=entry.get("stopped", False),
        follows_tongue=view == AnatomyView.SIDE and function_name in ("tongue", "key_points"),
        resolution=entry.get("steps", DEFAULT_RESOLUTION),
    )


PARTS = {
    name: _create_part(view, name, entry)
    for view in VIEWS
    for name, entry in load_view_table(view)["parts"].items()
}
"""Part name -> part, in drawing order. Scenes and style files store these names."""
