"""Applies the layout of a scene description to the view roots and the camera of a rig."""

from collections.abc import Sequence
from typing import Any

from bpy.types import Collection, Object, Scene
from mathutils import Matrix, Vector

from ...core.anatomy.tables import AnatomyView
from ...core.base.choices import View
from ...core.base.errors import InputError
from ...core.scene.description import FrameLayout, ViewLayout
from ...core.scene.layout import get_frame_box
from ...core.scene.view_layout import layout_views
from .model import HELPER_TAG, SPAN_TAG, UNITS_PER_MM, VIEW_TAG, Rig, reset_camera
from .objects import create_collection
from .surfaces.display import set_surfaces_visible

_VIEWPORTS_KEY = "articulens_fitted"
"""On a controller: the viewports and the callout margin that its camera was last fitted to."""
_OVERLAY_DEPTH = 100 * UNITS_PER_MM


def get_aspect_ratio(scene: Scene) -> float:
    """Return the width of the scene's frame divided by its height."""
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / render.resolution_y / render.pixel_aspect_y


def arrange_views(rig: Rig, view: str, aspect_ratio: float) -> None:
    """Show `view` of `rig`, so that it fills a frame with `aspect_ratio`."""
    _apply_view_layout(rig, view, layout_views(view, aspect_ratio))


def fit_viewports(scene: Scene, rigs: Sequence[Rig], layout: FrameLayout, force: bool) -> None:
    """Fit each of `rigs` into its viewport, as seen by the first rig's camera.

    The camera keeps the artist's edits unless the viewports have changed or `force` is set.
    """
    first_rig, frame = rigs[0], get_frame_box(get_aspect_ratio(scene))
    viewport, *other_viewports = viewports = [head.viewport for head in layout.heads]
    full_frame, signature = repr(([frame], 0)), repr((viewports, layout.callout_margin_mm))
    is_unchanged = signature == first_rig.controller.get(_VIEWPORTS_KEY, full_frame)
    if is_unchanged and (signature == full_frame or not force):
        return
    for rig, head in zip(rigs, layout.heads, strict=True):
        _apply_view_layout(rig, first_rig.view, head.views)
    first_rig.controller[_VIEWPORTS_KEY] = signature
    if signature == full_frame:
        del first_rig.controller[_VIEWPORTS_KEY]

    camera: Any = first_rig.camera
    frame_length = max(frame.width, frame.height)
    camera.data.ortho_scale *= frame_length / max(viewport.width, viewport.height)
    camera.data.shift_x, camera.data.shift_y = -Vector(viewport.center) / frame_length
    for rig, other in zip(rigs[1:], other_viewports, strict=True):
        x, y = (Vector(other.center) - Vector(viewport.center)) / frame_length
        x, y = x * camera.data.ortho_scale, y * camera.data.ortho_scale
        offset = camera.matrix_basis.to_3x3() @ Vector((x, y, _OVERLAY_DEPTH * (other == viewport)))
        rig.controller.matrix_basis = first_rig.controller.matrix_basis @ Matrix.Translation(offset)


def _apply_view_layout(rig: Rig, view: str, layout: ViewLayout) -> None:
    is_3d = view == View.THREE_D
    roots = {name: root for name, root in rig.helpers.items() if name in list(AnatomyView)}
    if roots.keys().isdisjoint(layout.transforms):
        raise InputError(
            "The {view} view of {rig} was deleted. Choose another view.",
            view=view,
            rig=rig.controller.name,
        )
    for name, root in roots.items():
        transform = layout.transforms.get(name)
        collection = _ensure_view_collection(rig, root)
        collection.hide_viewport = collection.hide_render = is_3d or transform is None
        if transform:
            x, z = transform.offset * UNITS_PER_MM
            root.location, root.scale = (x, 0, z), (*transform.scale, 1)
    rig.controller[VIEW_TAG] = str(view)
    span = rig.controller[SPAN_TAG] = layout.span_mm * UNITS_PER_MM
    reset_camera(rig.camera, span)
    set_surfaces_visible(rig, is_3d)


def _ensure_view_collection(rig: Rig, root: Object) -> Collection:
    """Return a collection with only the view of `root`, creating one if the view shares its own."""
    current = root.users_collection[0]
    root_count = sum(obj.get(HELPER_TAG) in list(AnatomyView) for obj in current.objects)
    if root_count == 1 and current != rig.collection:
        return current
    collection = create_collection(root.name, rig.collection)
    for obj in {root, *root.children_recursive}.intersection(current.objects):
        current.objects.unlink(obj)
        collection.objects.link(obj)
    return collection
