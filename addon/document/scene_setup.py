"""Prepares a scene for a rig, without changing what the user has set or created."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from bpy.types import Object, Scene
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from ...core.base.errors import warn_user
from ...core.base.options import PictureOptions
from ...core.base.sizes import parse_size
from ...core.scene.builder import DEFAULT_SIZE
from ..blender.render_settings import set_up_rendering
from ..blender.sound_strips import get_strips
from ..blender.stored_keys import END_FRAME_KEY
from ..blender.versions import EEVEE_ENGINE_ID
from ..rig import Rig, find_rigs
from ..rig.model import HELPER_TAG

_FACTORY_LOCATIONS = {"MESH": (0, 0, 0), "LIGHT": (4.08, 1.01, 5.9), "CAMERA": (7.36, -6.93, 4.96)}
_FACTORY_RESOLUTION, _FACTORY_END_FRAME = (1920, 1080, 100), 250
_FACTORY_RENDERING = (EEVEE_ENGINE_ID, "PNG", "AgX")
_MIN_VISIBLE_FRAME_FRACTION = 0.075


def is_factory_scene(scene: Scene) -> bool:
    """Return True if `scene` holds nothing but Blender's start-up objects."""
    return not get_strips(scene) and all(map(_is_factory_object, scene.objects))


def set_up_scene(scene: Scene) -> None:
    """Apply the video's settings wherever `scene` still has Blender's factory settings."""
    render = scene.render
    view_settings: Any = scene.view_settings
    resolution = render.resolution_x, render.resolution_y, render.resolution_percentage
    if resolution == _FACTORY_RESOLUTION:
        render.resolution_x, render.resolution_y = DEFAULT_SIZE
    rendering = render.engine, render.image_settings.file_format, view_settings.view_transform
    if rendering == _FACTORY_RENDERING:
        output_path = render.filepath
        set_up_rendering(scene)
        if output_path.replace("\\", "/") not in ("/tmp/", "/tmp//", "//"):
            render.filepath = output_path
    scene.sync_mode = "AUDIO_SYNC"


def set_size(scene: Scene, options: PictureOptions) -> None:
    """Apply `options.size` and `options.transparent` if they are given."""
    render = scene.render
    if options.size:
        render.resolution_x, render.resolution_y = parse_size(options.size)
        render.resolution_percentage = 100
    if options.transparent or "transparent" in options.explicit_names:
        render.film_transparent = options.transparent


def set_frame_range(scene: Scene, frames: range, lesson_objects: Iterable[Object]) -> None:
    """Make the scene's range cover `frames`. It shrinks only if nothing else depends on it."""
    has_other_animation = any(
        obj.animation_data for obj in set(scene.objects) - set(lesson_objects)
    )
    has_other_strips = sum(not strip.mute for strip in get_strips(scene)) > 1
    is_user_end = scene.frame_end not in (_FACTORY_END_FRAME, scene.get(END_FRAME_KEY))
    if not (has_other_animation or has_other_strips or is_user_end):
        set_end_frame(scene, frames[-1])
    scene.frame_start = min(scene.frame_start, frames.start)
    scene.frame_end = max(scene.frame_end, frames[-1])


def set_end_frame(scene: Scene, frame: int) -> None:
    """Set the end frame, and record that the user did not choose it."""
    scene.frame_end = scene[END_FRAME_KEY] = frame


def move_rig_above_objects(scene: Scene, rig: Rig) -> None:
    """Raise `rig` until other objects, such as the default cube, are out of its camera's view."""
    others = set(scene.objects) - set(rig.collection.all_objects)
    if renderable := [obj for obj in others if obj.type not in ("CAMERA", "LIGHT", "EMPTY")]:
        scene.view_layers[0].update()
        top = max(corner.z for corner in _iterate_bounding_corners(renderable))
        camera_data: Any = rig.camera.data
        rig.controller.location.z = max(0, top + 2 * camera_data.ortho_scale)


def assign_rig_camera(scene: Scene, rig: Rig) -> None:
    """Make the rig's camera the scene's, unless the user has set up another."""
    camera = scene.camera
    is_from_deleted_rig = camera and HELPER_TAG in camera and len(find_rigs(scene)) == 1
    if camera is None or _is_factory_object(camera) or is_from_deleted_rig:
        scene.camera = rig.camera


@contextmanager
def select_render_camera(scene: Scene, rig: Rig | None) -> Iterator[None]:
    """Use the rig's camera for the block, with a warning, if the scene's does not show `rig`."""
    camera = scene.camera
    if rig is None or camera == rig.camera or (camera and _is_in_view(scene, camera, rig)):
        yield
        return
    if camera:
        warn_user(
            "{camera} does not show the mouth, so {rig_camera} was used.",
            camera=camera.name,
            rig_camera=rig.camera.name,
        )
    scene.camera = rig.camera
    try:
        yield
    finally:
        with suppress(ReferenceError):
            scene.camera = camera


def _is_in_view(scene: Scene, camera: Object, rig: Rig) -> bool:
    scene.view_layers[0].update()
    parts = [obj for obj in rig.collection.all_objects if obj.type in ("CURVE", "MESH")]
    projected = [world_to_camera_view(scene, camera, c) for c in _iterate_bounding_corners(parts)]
    if not (in_front := [point for point in projected if point.z > 0]):
        return False
    clamped = [[min(max(point[axis], 0), 1) for point in in_front] for axis in (0, 1)]
    return min(max(values) - min(values) for values in clamped) > _MIN_VISIBLE_FRAME_FRACTION


def _iterate_bounding_corners(objects: Iterable[Object]) -> Iterator[Vector]:
    return (obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box)


def _is_factory_object(obj: Any) -> bool:
    """Identify a start-up object by its location, since its name is in the user's language."""
    location = _FACTORY_LOCATIONS.get(obj.type)
    if location is None or obj.animation_data or (obj.location - Vector(location)).length > 0.01:
        return False
    return obj.type != "MESH" or len(obj.data.vertices) == 8
