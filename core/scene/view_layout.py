"""The arrangement of a head's side, front and 3D views in a viewport, in millimetres."""

import numpy as np

from ..anatomy.parts import PARTS
from ..base.box import Box
from ..base.choices import CameraAngle, HeadCutaway, View
from ..base.options import PictureOptions
from .description import ViewLayout, ViewTransform

DEFAULT_VIEW = View.BOTH

CUTAWAY_OPACITIES = {
    HeadCutaway.CUT: (1, 0, 0, 1),
    HeadCutaway.SEE_THROUGH: (0.17, 0.17, 0.2, 1),
    HeadCutaway.WHOLE: (1, 1, 1, 1),
}
"""The values of the 3D view's `OPACITY_PROPERTIES`."""
CAMERA_ANGLES_DEGREES = {
    CameraAngle.THREE_QUARTER: (34, 14),
    CameraAngle.SIDE: (0, 0),
    CameraAngle.FRONT: (90, 0),
    CameraAngle.ABOVE: (56, 30),
}
"""The 3D camera's azimuth from the side towards the face, and its elevation."""
CAMERA_TARGET_MM = (-40, -11, 0)
CAMERA_SPAN_FRACTION = 0.87
"""The 3D camera's span, relative to that of the side view."""

_MARGIN_MM = 3.0
_GUTTER_MM = 7.0


def _measure_bounds(part_name: str) -> Box:
    points = np.vstack(PARTS[part_name].evaluate_outlines({}))
    return Box(*points.min(0).tolist(), *points.max(0).tolist())


VIEW_BOUNDS = {"side": _measure_bounds("side_window"), "front": _measure_bounds("window")}
"""No part of a view is drawn outside its box."""


def resolve_view(options: PictureOptions, current_view: str = DEFAULT_VIEW) -> View:
    """Return the view that `options` request. `head` and `angle` imply the 3D view."""
    return View(options.view or (View.THREE_D if options.head or options.angle else current_view))


def layout_views(view: str, aspect_ratio: float, margin_mm: float = 0.0) -> ViewLayout:
    """Arrange `view` for a viewport whose width is `aspect_ratio` times its height.

    `margin_mm` stays free on both sides of the side view, or of the front view when it is alone.
    The 3D view is arranged as the side view, which is its cut face.
    """
    margins = np.array([2 * margin_mm, 0])
    if view == View.BOTH:
        side_size, front_size = VIEW_BOUNDS["side"].size + margins, VIEW_BOUNDS["front"].size
        # The views are abreast in a wide viewport, and stacked in a tall one.
        axis, front_scale = np.eye(2)[int(aspect_ratio < 1)], float(side_size[1] / front_size[1])
        front_extent = (front_scale * front_size + _GUTTER_MM) * axis
        transforms = {
            "side": _center_view("side", front_extent / 2, (-1, 1)),
            "front": _center_view(
                "front", -(side_size + _GUTTER_MM) * axis / 2, (front_scale,) * 2
            ),
        }
        size = side_size + front_extent
    else:
        name = "front" if view == View.FRONT else "side"
        x_scale = -1 if view in (View.SIDE, View.THREE_D) else 1
        transforms = {name: _center_view(name, np.zeros(2), (x_scale, 1))}
        size = VIEW_BOUNDS[name].size + margins
    width, height = (size + 2 * _MARGIN_MM).tolist()
    span_mm = max(height, width / aspect_ratio) * max(aspect_ratio, 1)
    return ViewLayout(transforms, Box(-width / 2, -height / 2, width / 2, height / 2), span_mm)


def _center_view(name: str, center: np.ndarray, scale: tuple[float, ...]) -> ViewTransform:
    scales = np.array(scale, float)
    return ViewTransform(center - scales * VIEW_BOUNDS[name].center, scales)
