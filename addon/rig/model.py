"""A rig is identified by tags and parenting, so it survives renaming, copying and appending."""

import math
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Collection, Context, Object, Scene

from ...core.anatomy.parts import PARTS
from ...core.base.errors import InputError, require_version
from ..blender.stored_keys import RIG_FORMAT_KEY

UNITS_PER_MM = 0.01
FRONT_ROTATION = (math.pi / 2, 0, 0)

RIG_FORMAT_VERSION = 1
PART_TAG = "articulens_part"
HELPER_TAG = "articulens_helper"
VIEW_TAG = "articulens_view"
SPAN_TAG = "articulens_span"
BAKED_TAG = "articulens_baked"
WEIGHTS_HELPER = "drives"
"""The helper that has a driven custom property for each morph weight."""

_CAMERA_DISTANCE = 200 * UNITS_PER_MM


@dataclass(frozen=True)
class Rig:
    """A view of the objects that descend from one controller."""

    controller: Object
    """The root object, with a custom property for each channel."""

    @property
    def collection(self) -> Collection:
        """The collection that holds the rig's objects."""
        return self.controller.users_collection[0]

    @property
    def parts(self) -> dict[str, Object]:
        """The existing objects of `PARTS` by name, from back to front."""
        objects = self._find_tagged(PART_TAG)
        return {name: objects[name] for name in PARTS if name in objects}

    @property
    def helpers(self) -> dict[str, Object]:
        """The objects that are not rendered: weights, camera, view roots and airflow paths."""
        return self._find_tagged(HELPER_TAG)

    @property
    def camera(self) -> Object:
        """The rig's camera, which is created if it does not exist."""
        if (camera := self.helpers.get("camera")) is None:
            name = f"{self.controller.name} camera"
            camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
            self.collection.objects.link(camera)
            camera.parent, camera[HELPER_TAG] = self.controller, "camera"
            reset_camera(camera, self.controller[SPAN_TAG])
        return camera

    @property
    def view(self) -> str:
        """The view that `arrange_views` last applied."""
        return self.controller[VIEW_TAG]

    def get_helper(self, name: str) -> Object:
        """Return the helper `name`. Raise `InputError` if it was deleted."""
        if (helper := self.helpers.get(name)) is None:
            raise InputError(
                "The rig {rig} has lost its {name} object. Undo the deletion, or import the speech "
                "again.",
                rig=self.controller.name,
                name=name,
            )
        return helper

    def validate(self) -> None:
        """Raise `InputError` if the rig is incomplete or from a newer release."""
        _check_version(self)
        self.get_helper(WEIGHTS_HELPER)

    def _find_tagged(self, tag: str) -> dict[str, Object]:
        # Sorting by name makes an original take precedence over its ".001" copy.
        objects = sorted(self.controller.children_recursive, key=lambda obj: obj.name)
        return {obj[tag]: obj for obj in reversed(objects) if tag in obj and obj.users}


def reset_camera(camera: Object, span: float) -> None:
    """Point `camera` at the 2D views, with `span` units along the longer side of the frame."""
    camera.location, camera.rotation_euler = (0, -_CAMERA_DISTANCE, 0), FRONT_ROTATION
    data: Any = camera.data
    data.type, data.sensor_fit, data.ortho_scale = "ORTHO", "AUTO", span
    data.clip_start, data.clip_end = UNITS_PER_MM, 2 * _CAMERA_DISTANCE
    data.shift_x = data.shift_y = 0
    data.display_size = 20 * UNITS_PER_MM


def find_rigs(scene: Scene) -> list[Rig]:
    """Return the usable rigs of `scene`. `check_rigs` reports any other."""
    return [rig for rig in _find_all_rigs(scene) if _is_valid(rig)]


def check_rigs(scene: Scene) -> None:
    """Raise `InputError` if a rig of `scene` is incomplete or from a newer release."""
    for rig in _find_all_rigs(scene):
        rig.validate()


def check_rig_versions(scene: Scene) -> None:
    """Raise `InputError` if a rig of `scene` is from a newer release."""
    for rig in _find_all_rigs(scene):
        _check_version(rig)


def get_active_rig(context: Context) -> Rig | None:
    """Return the rig of the active object, or else of the scene's camera, or else the first."""
    scene: Any = context.scene
    rigs = {rig.controller: rig for rig in find_rigs(scene)}
    for obj in (context.view_layer and context.view_layer.objects.active, scene.camera):
        while obj and obj not in rigs:
            obj = obj.parent
        if obj:
            return rigs[obj]
    return next(iter(rigs.values()), None)


def _find_all_rigs(scene: Scene) -> list[Rig]:
    return [Rig(obj) for obj in scene.objects if RIG_FORMAT_KEY in obj]


def _check_version(rig: Rig) -> None:
    require_version(rig.controller.name, rig.controller[RIG_FORMAT_KEY], RIG_FORMAT_VERSION)


def _is_valid(rig: Rig) -> bool:
    try:
        rig.validate()
    except InputError:
        return False
    return True
