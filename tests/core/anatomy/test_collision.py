import numpy as np
import pytest

from articulens.core.anatomy.collision import ArrayCollisionBackend


def cast_ray(origin, point, starts, ends):
    """Clip one ray by testing it against every edge."""
    fraction, ray = 1, point - origin
    for start, end in zip(starts - origin, ends - origin, strict=True):
        matrix = [[ray.real, (start - end).real], [ray.imag, (start - end).imag]]
        along_ray, along_edge = np.linalg.solve(matrix, [start.real, start.imag])
        if along_ray >= 0 and 0 <= along_edge <= 1:
            fraction = min(fraction, along_ray)
    return origin + fraction * ray


@pytest.mark.parametrize("seed", range(5))
def test_each_ray_is_clipped_at_its_first_intersection(seed):
    rng = np.random.default_rng(seed)
    points, starts, ends = (rng.normal(size=(4, n, 2)) @ [1, 1j] for n in (40, 6, 6))
    origin = complex(*rng.normal(size=2) / 2)
    expected = [
        [cast_ray(origin, point, *edges) for point in outline]
        for outline, *edges in zip(points, starts, ends, strict=True)
    ]
    assert 0.1 < np.isclose(expected, points).mean() < 0.9
    np.testing.assert_allclose(
        ArrayCollisionBackend(origin, starts, ends).clip_to_colliders(points), expected
    )


def test_blur_equals_repeated_three_point_means():
    vectors = expected = np.random.default_rng(0).normal(size=(2, 9, 2)) @ [1, 1j]
    for _ in range(4):
        expected = sum(np.roll(expected, shift, axis=1) for shift in (-1, 0, 1)) / 3
    np.testing.assert_allclose(
        ArrayCollisionBackend(0, vectors, vectors).blur_vectors(vectors, 4), expected
    )
