"""The links that the panel edits. They are stored on the character, and are saved with it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Object, PropertyGroup

from ...core.animation.link_sources import LINK_SOURCES, SHAPE_INDEX_SOURCE, get_source_range
from ...core.animation.links import KIND_LABELS, TRANSFORM_LABELS, Link, LinkKind
from ...core.base.errors import InputError, require_version
from ...core.base.messages import Message
from ..blender.properties import create_enum_items
from .controls import list_control_names

FORMAT_VERSION = 1
_PROPERTY_NAME = "articulens_character"
_OVERRIDABLE: Any = {"override": {"LIBRARY_OVERRIDABLE"}}

_BONE_TARGET_RANGES = {"rotation": (0, 15), "location": (0, 0.03125), "scale": (1, 1.25)}
"""Default ranges that give visible movement. The values are exact in single precision."""
_DEFAULT_TARGET_RANGES = {
    (0, 1),
    get_source_range(SHAPE_INDEX_SOURCE),
    *_BONE_TARGET_RANGES.values(),
}


def _update_target_range(row: Any, context: Context) -> None:
    """Set the default range for the row's control, unless the user has entered another range."""
    if tuple(row.target_range) not in _DEFAULT_TARGET_RANGES:
        return
    if row.kind == LinkKind.BONE:
        row.target_range = _BONE_TARGET_RANGES[row.transform.partition("_")[0]]
    elif row.kind == LinkKind.PROPERTY and row.source == SHAPE_INDEX_SOURCE:
        row.target_range = get_source_range(SHAPE_INDEX_SOURCE)
    else:
        row.target_range = (0, 1)


def _update_ranges(row: Any, context: Context) -> None:
    row.source_range = get_source_range(row.source)
    _update_target_range(row, context)


def _search_targets(row: Any, context: Context, text: str) -> list[str]:
    return list_control_names(row.object or row.id_data, row.kind)


class ARTICULENS_PG_link(PropertyGroup):
    """The stored form of a `Link`."""

    source: props.EnumProperty(
        name="Source",
        description="The channel or mouth shape that drives the control",
        items=create_enum_items(LINK_SOURCES),
        default="Jw",
        update=_update_ranges,
        **_OVERRIDABLE,
    )
    source_range: props.FloatVectorProperty(
        name="Source Range",
        description="The source's values at the two ends of the link",
        size=2,
        **_OVERRIDABLE,
    )
    kind: props.EnumProperty(
        name="Control",
        items=create_enum_items(KIND_LABELS),
        default=LinkKind.SHAPE_KEY,
        update=_update_target_range,
        **_OVERRIDABLE,
    )
    object: props.PointerProperty(
        name="Object",
        description="The object that has the control, where that is not the character",
        type=Object,
        **_OVERRIDABLE,
    )
    target: props.StringProperty(
        name="Target",
        description="The name of a shape key or a bone, or a property's data path from the object",
        search=_search_targets,
        **_OVERRIDABLE,
    )
    transform: props.EnumProperty(
        name="Transform",
        items=create_enum_items(TRANSFORM_LABELS),
        default="rotation_x",
        update=_update_target_range,
        **_OVERRIDABLE,
    )
    target_range: props.FloatVectorProperty(
        name="Target Range",
        description="The control's values at the two ends of the link; rotations are in degrees",
        size=2,
        **_OVERRIDABLE,
    )


class ARTICULENS_PG_character(PropertyGroup):
    """The links of one character, and the index of the one selected in the panel."""

    version: props.IntProperty(**_OVERRIDABLE)
    links: props.CollectionProperty(
        type=ARTICULENS_PG_link, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
    )
    active: props.IntProperty(name="Link", **_OVERRIDABLE)


PROPERTY_GROUPS = (ARTICULENS_PG_link, ARTICULENS_PG_character)


def register_link_property() -> None:
    """Add the link storage to every object. `PROPERTY_GROUPS` must be registered."""
    pointer = props.PointerProperty(type=ARTICULENS_PG_character, **_OVERRIDABLE)
    setattr(Object, _PROPERTY_NAME, pointer)


def unregister_link_property() -> None:
    """Remove the property of `register_link_property`. The stored values remain."""
    delattr(Object, _PROPERTY_NAME)


@contextmanager
def _ensure_registered() -> Iterator[None]:
    """Register the storage temporarily, for the command and for scripts without the add-on."""
    with ExitStack() as stack:
        if not hasattr(Object, _PROPERTY_NAME):
            for group in PROPERTY_GROUPS:
                bpy.utils.register_class(group)
                stack.callback(bpy.utils.unregister_class, group)
            register_link_property()
            stack.callback(unregister_link_property)
        yield


def get_link_storage(character: Object) -> Any:
    """Return the `ARTICULENS_PG_character` of `character`."""
    return getattr(character, _PROPERTY_NAME)


@_ensure_registered()
def read_stored_links(character: Object) -> list[Link]:
    """Return the links that are stored on `character`."""
    storage = get_link_storage(character)
    description = Message("The list of links on {name}", name=character.name)
    require_version(description, storage.version, FORMAT_VERSION)
    return [
        Link(
            source=row.source,
            target=row.target,
            kind=LinkKind(row.kind),
            target_range=tuple(row.target_range),
            source_range=tuple(row.source_range),
            transform=row.transform,
            object=row.object.name if row.object else "",
        )
        for row in storage.links
    ]


@_ensure_registered()
def add_stored_links(character: Object, links: Sequence[Link]) -> None:
    """Append `links` to those stored on `character`, and select the last."""
    storage = get_link_storage(character)
    storage.version = max(storage.version, FORMAT_VERSION)
    # A library override identifies rows by name, and does not save rows whose names are equal.
    prefix = "Local link" if character.override_library else "Link"
    names = (name for index in count(1) if (name := f"{prefix} {index}") not in storage.links)
    for link in links:
        row = storage.links.add()
        row.name = next(names)
        row.source, row.source_range = link.source, link.effective_source_range
        row.kind, row.target, row.transform = link.kind, link.target, link.transform
        row.target_range = link.target_range
        row.object = bpy.data.objects.get(link.object)
    storage.active = len(storage.links) - 1


def remove_stored_links(character: Object, indices: range) -> None:
    """Remove the links at `indices`. Blender cannot remove those of an override's library file."""
    storage = get_link_storage(character)
    override: Any = character.override_library
    library_rows = get_link_storage(override.reference).links if override else ()
    if {row.name for row in library_rows} & {storage.links[index].name for index in indices}:
        raise InputError(
            "The links of {name} come from its library file. Change or remove them in that file.",
            name=character.name,
        )
    for index in reversed(indices):
        storage.links.remove(index)
    storage.active = max(0, min(storage.active, len(storage.links) - 1))
