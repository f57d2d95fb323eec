"""Mesh objects for the part names and their leader lines."""

from collections.abc import Sequence
from zlib import crc32

from ...core.anatomy.tables import AnatomyView
from ...core.scene.description import CalloutLayer
from ...core.scene.overlays import ROLES
from ..blender.transactions import remove_objects
from .captions import CAPTION_TAG, create_caption_object
from .model import UNITS_PER_MM, Rig
from .overlay_meshes import fill_static_mesh
from .shape_keys import add_shape_keys
from .styles import get_palette_material

_SIGNATURE_KEY = "articulens_names"
_DEPTH = 2 * UNITS_PER_MM


def build_callouts(rig: Rig, layers: Sequence[CalloutLayer]) -> None:
    """Replace the callouts of `rig` by `layers`, unless it has those already."""
    positions = [(instance.x, instance.y) for layer in layers for instance in layer.instances]
    signature = f"{rig.view} {crc32(repr(positions).encode())}"
    roots = [root for name, root in rig.helpers.items() if name in list(AnatomyView)]
    old_objects = [obj for root in roots for obj in root.children if CAPTION_TAG in obj]
    if old_objects and all(obj.get(_SIGNATURE_KEY) == signature for obj in old_objects):
        return
    remove_objects(old_objects)
    for layer in layers:
        obj = create_caption_object(layer.name, rig.get_helper(layer.view))
        fill_static_mesh(obj.data, layer.instances, UNITS_PER_MM)
        obj.data.materials.append(get_palette_material(rig, layer.role))
        obj.location.z, obj[_SIGNATURE_KEY] = _DEPTH * (1 + ROLES.index(layer.role) / 4), signature
        add_shape_keys(rig, obj, layer.morph_targets)
