"""The two dental arches: fourteen teeth each, their gums, and their collision hull.

Arch coordinates are (station, buccal, depth) in millimetres: the arc length along the row of teeth
from the midline, the offset from the centre of the row towards the cheek, and the distance from the
occlusal plane towards the roots. The lingual side faces the tongue.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...base.easing import smoothstep
from ..morph_weights import MorphTargets
from ..parts import PARTS
from ..splines import evaluate_spline, fit_control_points
from .surface import (
    Surface,
    build_grid_surface,
    compute_arc_lengths,
    compute_signed_power,
    evaluate_gaussian,
    interpolate_table,
    join_surfaces,
    sample_polyline,
    stack_coordinates,
)


@dataclass(frozen=True)
class Tooth:
    """The shape parameters of one crown. Lengths are in millimetres."""

    width: float
    """The size along the arch."""
    molar_fraction: float
    """The blend of the cross-section, from 0 (incisor) to 1 (molar)."""
    taper: float = 0.0
    """The depth of the biting edge's corners, relative to its centre."""
    cusp_count: int = 0
    occlusal_gap: float = 0.0
    """The distance from the biting edge to the occlusal plane."""


# Each row has a depth, then the buccal coordinates of the lingual and the buccal surface.
_MOLAR_SECTION_MM = [
    [0, -3.2, 3.4],
    [1.2, -4.5, 4.6],
    [3.5, -5.2, 5.3],
    [6.5, -4.7, 4.9],
    [12, -3.8, 4],
]
_SIDE_RING_DEPTHS_MM = np.array([11, 9, 7.4, 6, 4.5, 3, 1.8, 0.9, 0.35])
_OCCLUSAL_RING_SCALES = np.array([0.85, 0.68, 0.5, 0.3, 0.12, 0])
_RING_ANGLES = np.linspace(0, 2 * np.pi, 25)
_NECK_DEPTH_MM = 8.0
_GUM_OVERHANG_MM = 6.0
"""The length of the gum behind the last tooth."""
GUM_STATION_COUNT = 88


@dataclass(frozen=True, eq=False)
class DentalArch:
    """One half of the upper or lower row of teeth. `stations` have the shape (station_count, 1)."""

    incisor_part: str
    """The side-view part that gives the incisors' cross-section and the arch's morph targets."""
    root_sign: int
    """The sign of y in the direction of the roots."""
    centreline: list[list[float]]
    """The centre of the row seen from above: x, and z relative to the necks of the incisors."""
    teeth: tuple[Tooth, ...]

    @property
    def length(self) -> float:
        """The arc length in millimetres from the midline to the back of the last tooth."""
        return sum(tooth.width for tooth in self.teeth)

    def build_crowns(self) -> Surface:
        """Build the crowns of all teeth."""
        return join_surfaces(
            self.build_surface(self._compute_crown_points(tooth, start))
            for tooth, start in zip(self.teeth, self._tooth_boundaries[:-1], strict=True)
        )

    def build_gum(self) -> Surface:
        """Build the gum, a rounded ridge that rises between the teeth."""
        return self.build_surface(self.compute_gum_points(self.space_stations(GUM_STATION_COUNT)))

    def build_surface(self, points: np.ndarray) -> Surface:
        """Build a surface that moves with the arch from a grid (row_count, column_count, 3)."""
        return build_grid_surface(points, self._compute_morph_targets(points))

    def space_stations(self, station_count: int) -> np.ndarray:
        """Return evenly spaced stations (station_count, 1) along the whole gum."""
        return np.linspace(0, self.length + _GUM_OVERHANG_MM, station_count)[:, None]

    def compute_gum_points(self, stations: np.ndarray) -> np.ndarray:
        """Return the gum from lingual to buccal side, as (station_count, column_count, 3)."""
        window = stations + np.linspace(-7, 7, 15)
        molar = self._interpolate_molar_fraction(window).mean(axis=1, keepdims=True)
        inner, outer = self._compute_section(molar, np.array([_NECK_DEPTH_MM]))
        gum_line, incisor = self._compute_gum_line(stations), 1 - molar
        papilla = 1.9 * self._compute_interdental_weight(stations)
        knots = [  # (buccal, depth)
            (inner, gum_line),
            (inner + 1, gum_line - 1),
            ((inner + outer) / 2, gum_line - 2 - papilla),
            (outer - 1.4, gum_line - 0.6 + incisor - papilla),
            (outer - 0.9 * incisor, gum_line + 0.4 + 1.8 * incisor - 0.7 * papilla),
            (outer + 0.6 - 0.7 * incisor, gum_line + 2 + 2.6 * incisor),
            (outer + 1.4 - 2 * incisor, gum_line + 5 + 2.6 * incisor),
            (outer + 1 - 3.2 * incisor, gum_line + 9 + 3 * incisor),
        ]
        if self.root_sign < 0:  # The upper gum continues into the palate instead.
            knots[:0] = [
                (inner - 2.5 - 6.5 * incisor, gum_line + 17),
                (inner - 1.4 - 4 * incisor, gum_line + 9 + 2 * incisor),
                (inner - 1 - 1.6 * incisor, gum_line + 3.5),
            ]
        section = np.stack([np.hstack(knot) for knot in knots], axis=1)
        control_points = fit_control_points(section, closed=False)
        section = evaluate_spline(control_points, closed=False, resolution=2)
        buccal, depth = np.moveaxis(section, -1, 0)
        # The ridge ends in a rounded cap behind the last tooth.
        overhang = np.maximum(stations - self.length, 0) / _GUM_OVERHANG_MM
        cap_scale = np.sqrt(1 - overhang**2)
        return self._to_head_coordinates(stations, buccal * cap_scale, depth + (1 - cap_scale) * 2)

    def compute_hull_points(self, stations: np.ndarray, margin: float) -> np.ndarray:
        """Return a smooth hull `margin` mm outside the teeth, laid out as `compute_gum_points`."""
        depth = self._compute_gum_line(stations) * np.array([1, 0.7, 0.45, 0.22, 0.06])
        inner, outer = self._compute_section(self._interpolate_molar_fraction(stations), depth)
        edge_depth = np.full_like(stations, -margin)
        return self._to_head_coordinates(
            stations,
            np.hstack([inner - margin, inner[:, -1:], outer[:, -1:], outer[:, ::-1] + margin]),
            np.hstack([depth, edge_depth, edge_depth, depth[:, ::-1]]),
        )

    def _compute_gum_line(self, stations: np.ndarray) -> np.ndarray:
        """Return the depth at which the gum meets the teeth on the lingual side."""
        incisor_depth = 6.4 if self.root_sign > 0 else 7.6
        return incisor_depth - 0.5 * self._interpolate_molar_fraction(stations)

    def _to_head_coordinates(
        self, stations: np.ndarray, buccal: np.ndarray, depth: np.ndarray
    ) -> np.ndarray:
        samples = self._centreline_samples
        indices = np.interp(stations, compute_arc_lengths(samples[:, :2]), np.arange(len(samples)))
        x, z, normal_x, normal_z = np.moveaxis(sample_polyline(samples, indices), -1, 0)
        y = depth * self.root_sign
        return stack_coordinates(z + buccal * normal_z, y, x + buccal * normal_x)

    def _compute_morph_targets(self, points: np.ndarray) -> MorphTargets:
        return PARTS[self.incisor_part].compute_morph_targets(points[..., :2].reshape(-1, 2))

    def _compute_crown_points(self, tooth: Tooth, start: float) -> np.ndarray:
        """Return rings from the neck to the biting edge, and on to the occlusal centre."""
        scale = np.append(np.ones(len(_SIDE_RING_DEPTHS_MM)), _OCCLUSAL_RING_SCALES)[:, None]
        depth = np.append(_SIDE_RING_DEPTHS_MM, np.zeros(len(_OCCLUSAL_RING_SCALES)))[:, None]
        # u runs along the arch and v across it, both from -1 to 1.
        u = scale * compute_signed_power(np.cos(_RING_ANGLES), 0.6)
        v = scale * compute_signed_power(np.sin(_RING_ANGLES), 0.6)
        section_depth = np.maximum(depth, _SIDE_RING_DEPTHS_MM[-1])
        inner, outer = self._compute_section(np.array(tooth.molar_fraction), section_depth)
        width_scale = 1.06 - 0.26 * smoothstep(depth, 2.5, 11) - 0.08 * smoothstep(depth, 2, 0)
        width = tooth.width * width_scale
        relief = tooth.taper * abs(u) ** 1.5 + 0.35 * u**6
        if tooth.cusp_count:
            relief += 1.5 * evaluate_gaussian(v, 0, 0.33) * (1 - 0.6 * u**4)
        if tooth.cusp_count == 4:
            relief = np.maximum(relief, 1.1 * evaluate_gaussian(u, 0, 0.25)) + 0.5 * u**4
        return self._to_head_coordinates(
            np.maximum(start + tooth.width / 2 + u * width / 2, 0),
            (outer + inner) / 2 + v * (outer - inner) / 2,
            depth + (tooth.occlusal_gap + relief) * smoothstep(depth, 8, 0),
        )

    def _compute_interdental_weight(self, stations: np.ndarray) -> np.ndarray:
        """Return 1 where two teeth meet, falling to 0 at the centre of each tooth."""
        boundaries = self._tooth_boundaries
        return np.cos(np.pi * np.interp(stations, boundaries, np.arange(len(boundaries)))) ** 4

    def _interpolate_molar_fraction(self, stations: np.ndarray) -> np.ndarray:
        widths = np.array([tooth.width for tooth in self.teeth])
        fractions = [tooth.molar_fraction for tooth in self.teeth]
        return np.interp(stations, widths.cumsum() - widths / 2, fractions)

    def _compute_section(
        self, molar_fraction: np.ndarray, depth: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the buccal coordinates of the lingual and the buccal surface at `depth`."""
        incisor_sides = self._interpolate_incisor_sides(depth) - self._neck_z
        molar_sides = interpolate_table(_MOLAR_SECTION_MM, depth)
        inner, outer = (
            incisor + molar_fraction * (molar - incisor)
            for incisor, molar in zip(incisor_sides, molar_sides, strict=True)
        )
        return inner, outer

    def _interpolate_incisor_sides(self, depth: np.ndarray) -> np.ndarray:
        """Return the z of the incisor's back and front at `depth`, as (2, *depth.shape)."""
        z, y = (PARTS[self.incisor_part].evaluate_outlines({})[0] * (1, self.root_sign)).T
        z, y = np.roll(z, -y.argmin()), np.roll(y, -y.argmin())
        sides = (slice(0, y.argmax()), slice(None, y.argmax(), -1))
        return np.sort([np.interp(depth, y[side], z[side]) for side in sides], axis=0)

    @cached_property
    def _neck_z(self) -> float:
        return self._interpolate_incisor_sides(np.array(_NECK_DEPTH_MM)).mean()

    @cached_property
    def _tooth_boundaries(self) -> np.ndarray:
        return np.cumsum([0] + [tooth.width for tooth in self.teeth])

    @cached_property
    def _centreline_samples(self) -> np.ndarray:
        """The x and z of the centreline and of its buccal normal, as (point_count, 4)."""
        half = np.array(self.centreline) + np.array([0, self._neck_z])
        knots = np.vstack([half[:0:-1] * (-1, 1), half])
        points = evaluate_spline(fit_control_points(knots, closed=False), closed=False)
        normals = np.gradient(points, axis=0)[:, ::-1] * (-1, 1)
        samples = np.hstack([points, normals / np.linalg.norm(normals, axis=1, keepdims=True)])
        return samples[len(samples) // 2 :]


UPPER_ARCH = DentalArch(
    "upper_teeth",
    1,
    [[0, 0], [9, -2], [16.3, -8], [20.6, -17], [23.6, -27], [26, -38], [27.2, -50]],
    (
        Tooth(8.0, 0),
        Tooth(6.2, 0, taper=0.4, occlusal_gap=0.7),
        Tooth(7.3, 0.25, taper=2.2),
        Tooth(6.9, 0.75, taper=1.2, cusp_count=2),
        Tooth(6.7, 0.8, taper=1.1, cusp_count=2),
        Tooth(10.2, 1, cusp_count=4),
        Tooth(9.2, 1, cusp_count=4),
    ),
)
LOWER_ARCH = DentalArch(
    "lower_teeth",
    -1,
    [[0, 0], [8, -1.8], [14.6, -7.5], [18.8, -16], [22, -26], [24.6, -37], [26.2, -49]],
    (
        Tooth(4.9, 0),
        Tooth(5.3, 0),
        Tooth(6.3, 0.2, taper=1.8),
        Tooth(6.8, 0.6, taper=1.5, cusp_count=2),
        Tooth(7.0, 0.75, taper=1.1, cusp_count=2),
        Tooth(10.8, 1, cusp_count=4),
        Tooth(10.3, 1, cusp_count=4),
    ),
)
