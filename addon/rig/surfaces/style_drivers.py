"""Drives the colours and visibility of the 3D view from the side view, so every style applies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bpy.types import Object

from ....core.anatomy.surfaces.parts import OPACITY_PROPERTIES, SolidPart
from ...blender.drivers import add_driver
from ...blender.materials import FILL_SLOT
from .materials import create_self_lit_material


@dataclass(frozen=True)
class SurfaceStyleDrivers:
    """Adds drivers that read the 2D `parts` and the `OPACITY_PROPERTIES` of `root`."""

    parts: Mapping[str, Object]
    root: Object

    def assign_material(self, obj: Object, part: SolidPart, opacity_expression: str) -> None:
        """Give `obj` a material, and drive its colour and its visibility."""
        material = create_self_lit_material(obj.name, part.roughness)
        slot = obj.material_slots[0]
        slot.link, slot.material = "OBJECT", material
        self.drive_visibility(obj, [part.style_part, part.curve_part], opacity_expression)
        source = self.parts.get(part.style_part)
        fill = source and source.material_slots and source.material_slots[FILL_SLOT].material
        if not fill:
            return
        color = part.color_expression.replace("color", f"(fill if alpha else {part.fallback_grey})")
        # In a scene that no window shows, a render skips these drivers unless one reads the root.
        alpha = f"(alpha or 1) * {opacity_expression} + 0 * far_face"
        for index, expression in enumerate([color, color, color, alpha]):
            variables = {
                "fill": (fill, f"diffuse_color[{index}]"),
                "alpha": (fill, "diffuse_color[3]"),
                **self._opacity_variables,
            }
            add_driver(material, "diffuse_color", expression, variables, index)

    def drive_visibility(
        self, obj: Object, part_names: Sequence[str], opacity_expression: str
    ) -> None:
        """Hide `obj` when all the parts `part_names` are hidden, or when its opacity is 0."""
        part_names = [name for name in part_names if name in self.parts]
        expression = f"{' and '.join(part_names) or 1} or {opacity_expression} <= 0"
        for data_path in ("hide_render", "hide_viewport"):
            variables = {name: (self.parts[name], data_path) for name in part_names}
            add_driver(obj, data_path, expression, variables | self._opacity_variables)

    @property
    def _opacity_variables(self) -> dict[str, tuple[Object, str]]:
        return {name: (self.root, f'["{name}"]') for name in OPACITY_PROPERTIES}
