import numpy as np
import skia
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.scene.display_list import Polygon
from articulens.core.video.skia_objects import create_path


@given(st.lists(st.integers(2, 40), min_size=1, max_size=5), st.integers(0, 2**32))
def test_a_deserialized_path_equals_one_built_with_add_poly(sizes, seed):
    points = np.random.default_rng(seed).uniform(-50, 500, (sum(sizes), 2)).astype(np.float32)
    expected = skia.Path()
    for contour in np.split(points, np.cumsum(sizes)[:-1]):
        expected.addPoly([skia.Point(x, y) for x, y in contour.tolist()], True)
    actual = create_path(Polygon(points, tuple(sizes), (0, 0, 0, 1)))
    assert actual.countPoints() == len(points)
    assert actual == expected and actual.getBounds() == expected.getBounds()
