"""Paths from the lungs to the lips and the nostrils, along which the airflow arrows travel."""

import numpy as np

from .morph_weights import MorphTargets, blend_morph_targets, compute_falloff
from .side_morphs import compute_tongue_targets
from .splines import evaluate_spline
from .tables import AnatomyView, expand_control_points

AIRFLOW_PATHS = {
    name: evaluate_spline(expand_control_points(AnatomyView.SIDE, name), closed=False, resolution=3)
    for name in ("mouth_air", "nose_air")
}
"""Part name -> the polyline (point_count, 2) along which instances of the part travel."""


def compute_airflow_morph_targets(points: np.ndarray) -> MorphTargets:
    """Return morph targets that keep `points` (point_count, 2) centred in the vocal tract."""
    z, y = points.T
    below_palate = compute_falloff(y, 24, 19)
    along_tongue = compute_falloff(y, -55, -30) * below_palate * compute_falloff(z, 2, -6)
    in_mouth = compute_falloff(z + 0.25 * y, -80, -74)
    tongue_weight = 0.5 * along_tongue * np.maximum(in_mouth, compute_falloff(y, -2, -16))
    velum_weight = (
        in_mouth * compute_falloff(z, -50, -72) * compute_falloff(y, -22, -2) * below_palate
    )
    lip_weight = 0.5 * compute_falloff(z, -5, 5) * compute_falloff(y, 12, 8)
    return blend_morph_targets(
        (tongue_weight, compute_tongue_targets(points)),
        (velum_weight, {"velum_shut": np.array([-2.5, 3])}),
        (lip_weight, dict.fromkeys(("upper_lip_up", "lower_lip_up"), np.array([0, 1]))),
    )
