"""Writes a style to a rig's materials, bevels and visibility, and reads it back."""

from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from bpy.types import Material, Object

from ...core.anatomy.parts import PARTS
from ...core.base.color import Color, replace_opacity
from ...core.base.options import MAX_LINE_WIDTH_MM
from ...core.scene.part_styles import resolve_part_style
from ...core.scene.styles import DEFAULT_STYLE, PartStyle, Style, load_style_presets
from ...core.scene.styles.style import PALETTE_NAMES
from ..blender.materials import FILL_SLOT, LINE_SLOT, create_flat_material
from ..blender.render_settings import has_flat_world
from .model import UNITS_PER_MM, Rig, find_rigs

_PRESET_KEY, _PALETTE_KEY = "articulens_style", "articulens_color_{}"
_HIGHLIGHTED_FLAG = "articulens_highlighted"
_UNMEASURED_FLAG = "articulens_greyed"
_OVERLAY_FLAG = "articulens_ghost"
_BASE_STYLE_KEY, _RESOLVED_STYLE_KEY = "articulens_plain_look", "articulens_marked_look"
"""On a part with any flag: its style without the flags, and the style that they gave it."""


def apply_style(rig: Rig, style: Style) -> None:
    """Apply `style` to `rig`, and to a world that the add-on made. Flags stay, but highlights."""
    rig.controller[_PRESET_KEY] = style.preset
    for name, color in style.palette.items():
        get_palette_material(rig, name).diffuse_color = color
    update_world_color(rig)
    apply_part_styles(rig, style)


def apply_part_styles(rig: Rig, style: Style) -> None:
    """Apply the part styles and the highlights of `style`, but not its palette."""
    for name, obj in rig.parts.items():
        _set_property(obj, _HIGHLIGHTED_FLAG, name in style.highlights)
        _write_part_style(rig, name, obj, style.part_styles[name])


def update_world_color(rig: Rig) -> None:
    """Copy the palette's background to the worlds that the add-on made."""
    for world in _find_flat_worlds(rig):
        world.color = _read_color(get_palette_material(rig, "background"))[:3]


def get_preset_name(rig: Rig) -> str:
    """Return the name of the preset that the rig's style is based on."""
    name = rig.controller.get(_PRESET_KEY)
    return name if name in load_style_presets() else DEFAULT_STYLE


def read_style(rig: Rig, name: str = "") -> Style:
    """Return the current style of `rig`, with the edits made in the panel or in Blender's tabs."""
    preset, objects, palette = (
        load_style_presets()[get_preset_name(rig)],
        rig.parts,
        _read_palette(rig),
    )
    for world in _find_flat_worlds(rig):
        palette["background"] = replace_opacity(world.color, 1)
    part_styles = {part_name: _read_base_style(obj) for part_name, obj in objects.items()}
    return Style(
        name=name or preset.name,
        preset=preset.preset,
        palette=palette,
        part_styles={**preset.part_styles, **part_styles},
        highlights=frozenset(
            part_name for part_name, obj in objects.items() if is_highlighted(obj)
        ),
    )


def get_palette_material(rig: Rig, name: str) -> Any:
    """Return the material of the palette colour `name`, creating it if necessary."""
    key = _PALETTE_KEY.format(name)
    if not rig.controller.get(key):
        color = load_style_presets()[DEFAULT_STYLE].palette[name]
        rig.controller[key] = create_flat_material(name.title(), color)
    return rig.controller[key]


def find_palette_materials(rig: Rig) -> dict[str, Material]:
    """Return the existing palette materials. Unlike creating one, this is safe while drawing."""
    materials = {name: rig.controller.get(_PALETTE_KEY.format(name)) for name in PALETTE_NAMES}
    return {name: material for name, material in materials.items() if material}


def is_highlighted(obj: Object) -> bool:
    """Return True if the part `obj` is highlighted."""
    return _HIGHLIGHTED_FLAG in obj


def set_highlighted_parts(rig: Rig, names: Collection[str]) -> None:
    """Highlight the parts `names`, and no others."""
    _set_flag(rig, _HIGHLIGHTED_FLAG, names)


def set_part_highlighted(obj: Object, highlighted: bool) -> None:
    """Set the highlight of the part `obj`, and keep those of the other parts."""
    for rig in find_rigs(obj.users_scene[0]):
        if obj in (objects := rig.parts).values():
            states = {n: highlighted if o == obj else is_highlighted(o) for n, o in objects.items()}
            set_highlighted_parts(rig, [name for name, state in states.items() if state])


def set_unmeasured_parts(rig: Rig, names: Collection[str]) -> None:
    """Draw the parts `names`, and no others, in the muted colour."""
    _set_flag(rig, _UNMEASURED_FLAG, names)


def set_overlay_tint(rig: Rig, tint: Color | None) -> None:
    """Draw only the articulators' outlines in `tint`, to overlay another rig. None undoes that."""
    _set_flag(rig, _OVERLAY_FLAG, PARTS if tint else (), tint)


def set_part_visible(obj: Object, visible: bool) -> None:
    """Show or hide the part `obj` in viewports and renders."""
    if (obj.hide_render, obj.hide_viewport) != (not visible, not visible):
        obj.hide_render = obj.hide_viewport = not visible
        obj.update_tag()  # The drivers of the 3D view read these properties.


def set_parts_visible(rig: Rig, names: Collection[str], visible: bool) -> None:
    """Show or hide the parts `names`."""
    for name, obj in rig.parts.items():
        if name in names:
            set_part_visible(obj, visible)


def keyframe_part_style(obj: Object, frame: float) -> None:
    """Keyframe the colours, line width and visibility of the part `obj` at `frame`."""
    for material in _ensure_materials(obj):
        material.keyframe_insert("diffuse_color", frame=frame)
    data: Any = obj.data
    data.keyframe_insert("bevel_depth", frame=frame)
    for data_path in ("hide_render", "hide_viewport"):
        obj.keyframe_insert(data_path, frame=frame)


def _find_flat_worlds(rig: Rig) -> list[Any]:
    return [scene.world for scene in rig.controller.users_scene if has_flat_world(scene)]


def _read_palette(rig: Rig) -> dict[str, Color]:
    materials = find_palette_materials(rig)
    defaults = load_style_presets()[DEFAULT_STYLE].palette
    return {**defaults, **{name: _read_color(material) for name, material in materials.items()}}


def _set_flag(rig: Rig, flag: str, names: Collection[str], value: Any = True) -> None:
    for name, obj in rig.parts.items():
        if name in names or flag in obj:
            base_style = _read_base_style(obj)
            _set_property(obj, flag, name in names and value)
            _write_part_style(rig, name, obj, base_style)


def _set_property(obj: Object, key: str, value: Any) -> None:
    """Store `value` under `key`, or delete `key` if `value` is false."""
    if value:
        obj[key] = value
    else:
        obj.pop(key, None)


def _write_part_style(rig: Rig, name: str, obj: Object, base_style: PartStyle) -> None:
    style = resolve_part_style(
        name,
        base_style,
        _read_palette(rig),
        is_highlighted=_HIGHLIGHTED_FLAG in obj,
        is_unmeasured=_UNMEASURED_FLAG in obj,
        overlay_tint=tuple(obj[_OVERLAY_FLAG]) if _OVERLAY_FLAG in obj else None,
    )
    for material, color in zip(_ensure_materials(obj), (style.fill, style.line), strict=True):
        material.diffuse_color = color
    data: Any = obj.data
    data.bevel_depth = style.width * UNITS_PER_MM
    set_part_visible(obj, style.visible)
    has_flag = any(flag in obj for flag in (_HIGHLIGHTED_FLAG, _UNMEASURED_FLAG, _OVERLAY_FLAG))
    _set_property(obj, _BASE_STYLE_KEY, has_flag and asdict(base_style))
    _set_property(obj, _RESOLVED_STYLE_KEY, has_flag and asdict(_read_current_style(obj)))


def _read_base_style(obj: Object) -> PartStyle:
    """Return the style of `obj` without its flags, but with the edits made since they were set."""
    current = _read_current_style(obj)
    if _BASE_STYLE_KEY not in obj:
        return current
    base, resolved = (
        _parse_stored_style(obj[key]) for key in (_BASE_STYLE_KEY, _RESOLVED_STYLE_KEY)
    )
    edits = {
        name: value for name, value in vars(current).items() if value != getattr(resolved, name)
    }
    return replace(base, **edits)


def _parse_stored_style(stored: Any) -> PartStyle:
    fill, line = tuple(stored["fill"]), tuple(stored["line"])
    return PartStyle(fill, line, stored["width"], bool(stored["visible"]))


def _read_current_style(obj: Object) -> PartStyle:
    data: Any = obj.data
    width = min(data.bevel_depth / UNITS_PER_MM, MAX_LINE_WIDTH_MM)
    fill, line = map(_read_color, _ensure_materials(obj))
    return PartStyle(fill, line, width, visible=not obj.hide_render)


def _ensure_materials(obj: Object) -> list[Any]:
    """Return the fill and line materials, creating any that an artist has removed."""
    data: Any = obj.data
    while len(data.materials) <= LINE_SLOT:
        data.materials.append(None)
    slots = [obj.material_slots[FILL_SLOT], obj.material_slots[LINE_SLOT]]
    for slot in slots:
        slot.material = slot.material or create_flat_material(obj.name)
    return [slot.material for slot in slots]


def _read_color(material: Any) -> Color:
    red, green, blue, alpha = material.diffuse_color
    return red, green, blue, alpha
