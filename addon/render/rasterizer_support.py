"""Checks that the rasterizer can draw a scene as Blender's engine would, and reads its colours."""

from typing import Any

from bpy.types import Material, Object, Scene, ViewLayer

from ...core.base.choices import Engine
from ...core.base.color import Color
from ...core.base.errors import ArticulensError
from ...core.base.messages import Message
from ..blender.materials import has_flat_shader
from ..blender.render_settings import ENGINE_IDS
from ..blender.versions import has_compositor_nodes, has_default_working_space

NON_RENDERED_TYPES = {"CAMERA", "LIGHT", "LIGHT_PROBE", "ARMATURE", "LATTICE", "SPEAKER"}
_SUPPORTED_TYPES = {"MESH", "CURVE", "FONT", "SURFACE", "EMPTY"}
_DEFAULT_MATERIAL_COLOR = (0.8, 0.8, 0.8, 1.0)


class UnsupportedSceneError(ArticulensError):
    """Only an engine can draw the scene. The message is a phrase that names the cause."""


def check_scene(scene: Any, view_layer: ViewLayer, camera: Any) -> None:
    """Raise `UnsupportedSceneError` if a setting of `scene` or `camera` needs an engine."""
    render, lens = scene.render, camera.data
    if getattr(lens, "type", None) not in ("ORTHO", "PERSP") or lens.dof.use_dof:
        raise UnsupportedSceneError("this camera's lens")
    is_shaded = render.engine != ENGINE_IDS[Engine.WORKBENCH]
    effects = {
        Message("the compositor's effects"): render.use_compositing and has_compositor_nodes(scene),
        Message("Freestyle lines"): render.use_freestyle,
        Message("burnt-in metadata"): render.use_stamp,
        Message("a render region"): render.use_border,
        Message("motion blur"): is_shaded and render.use_motion_blur,
        Message("a material override"): is_shaded and view_layer.material_override,
        Message("this working colour space"): not has_default_working_space(),
    }
    for effect, is_used in effects.items():
        if is_used:
            raise UnsupportedSceneError(effect)


def check_object(obj: Object) -> None:
    """Raise `UnsupportedSceneError` if a setting of the evaluated `obj` needs an engine."""
    # Python can read only what the viewport evaluates.
    if obj.hide_viewport or not obj.is_evaluated:
        raise UnsupportedSceneError("is disabled in viewports but not in renders")
    if obj.type not in _SUPPORTED_TYPES:
        raise UnsupportedSceneError("is not a curve, a text or a mesh")
    if obj.is_holdout or obj.show_in_front or not obj.visible_camera:
        raise UnsupportedSceneError("is a holdout, drawn in front, or hidden from the camera")
    if any(modifier.show_viewport != modifier.show_render for modifier in obj.modifiers):
        raise UnsupportedSceneError("has a modifier that is off in either viewports or renders")


class ColorReader:
    """Reads the colours of materials and the world, inspecting each shader only once."""

    def __init__(self, scene: Scene) -> None:
        self._is_workbench = scene.render.engine == ENGINE_IDS[Engine.WORKBENCH]
        self._is_uniform: dict[int, bool] = {}

    def read_material(self, material: Any) -> Color | None:
        """Return the colour of `material`, or None if lighting or a texture varies it."""
        if material is None:
            return _DEFAULT_MATERIAL_COLOR if self._is_workbench else None
        original = material.original
        if (is_uniform := self._is_uniform.get(original.session_uid)) is None:
            is_uniform = has_flat_shader(original) or (
                self._is_workbench and not _has_texture(original)
            )
            self._is_uniform[original.session_uid] = is_uniform
        return material.diffuse_color[:] if is_uniform else None

    def read_background(self, scene: Scene) -> Color:
        """Return the colour of the world. Raise `UnsupportedSceneError` if it is not uniform."""
        world: Any = scene.world
        if world is None:
            return 0, 0, 0, 1
        tree = world.node_tree
        if tree is None or self._is_workbench:
            return (*world.color, 1)
        shaders = [link.from_node for link in tree.links]
        if [shader.type for shader in shaders] != ["BACKGROUND"]:
            raise UnsupportedSceneError("this world")
        color, strength = (socket.default_value for socket in shaders[0].inputs[:2])
        return color[0] * strength, color[1] * strength, color[2] * strength, 1


def _has_texture(material: Material) -> bool:
    nodes = material.node_tree.nodes if material.node_tree else []
    return any(node.type.startswith("TEX_") for node in nodes)
