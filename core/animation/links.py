"""Links, each of which drives one control of a character from one channel or mouth shape."""

import math
from dataclasses import dataclass
from enum import StrEnum

from ..base.errors import InputError
from .link_sources import LINK_SOURCES, get_source_range


class LinkKind(StrEnum):
    """The type of control that a link drives."""

    SHAPE_KEY = "shape_key"
    BONE = "bone"
    PROPERTY = "property"


KIND_LABELS = {
    LinkKind.SHAPE_KEY: "Shape Key",
    LinkKind.BONE: "Bone",
    LinkKind.PROPERTY: "Property",
}
TRANSFORM_LABELS = {
    f"{transform}_{axis}": f"{transform.title()} {axis.upper()}"
    for transform in ("rotation", "location", "scale")
    for axis in "xyz"
}


@dataclass(frozen=True)
class Link:
    """A clamped linear map from a source to a control. Links to the same control are summed.

    Args:
        source: A channel such as "La", a viseme such as "viseme:aa", a mouth shape such as
            "shape:A", or "shape" for the index of the current mouth shape.
        target: The name of a shape key or a bone, or a property's data path from the object.
        kind: "shape_key", "bone" or "property".
        target_range: The control's values at the two ends of `source_range`.
        source_range: Two values of the source. The default is its full range.
        transform: For a bone, the local transform and axis, such as "location_z". Rotations are
            in degrees.
        object: The name of the object that has the control, if that is not the character.

    Raises:
        ArticulensError: `source`, `kind` or `transform` is unknown, or a range is invalid.

    >>> Link("La", "Open", source_range=(0, 0.8)).effective_source_range
    (0, 0.8)
    """

    source: str
    target: str
    kind: LinkKind | str = LinkKind.SHAPE_KEY
    target_range: tuple[float, float] = (0, 1)
    source_range: tuple[float, float] | None = None
    transform: str = "rotation_x"
    object: str = ""

    def __post_init__(self) -> None:
        all_choices = {"source": LINK_SOURCES, "kind": KIND_LABELS, "transform": TRANSFORM_LABELS}
        for name, choices in all_choices.items():
            if getattr(self, name) not in choices:
                raise InputError(
                    "The `{name}` of the link to {target} must be one of {choices}, got '{value}'.",
                    name=name,
                    target=self.target,
                    choices=", ".join(choices),
                    value=getattr(self, name),
                )
        ranges = {"source_range": self.effective_source_range, "target_range": self.target_range}
        for name, ends in ranges.items():
            if len(ends) != 2 or not all(map(math.isfinite, ends)):
                raise InputError(
                    "The `{name}` of the link to {target} must be a pair of numbers, got {value}.",
                    name=name,
                    target=self.target,
                    value=ends,
                )
        low, high = self.effective_source_range
        if low == high:
            raise InputError(
                "The `source_range` of the link to {target} must have two different ends, "
                "got {value:g} twice.",
                target=self.target,
                value=low,
            )

    @property
    def effective_source_range(self) -> tuple[float, float]:
        """`source_range`, or else the full range of the source."""
        return self.source_range or get_source_range(self.source)
