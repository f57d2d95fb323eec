import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from articulens.addon.render.contours import MeshContours, find_boundary_contours
from articulens.core.scene.display_list import DisplayList, Polygon
from articulens.core.video.rasterizer import rasterize

WHITE, BLACK = (1, 1, 1, 1), (0, 0, 0, 1)


@given(st.integers(0, 2**32), st.booleans())
def test_the_outline_of_any_cells_of_a_grid_covers_just_those_cells(seed, two_sided):
    is_selected = np.random.default_rng(seed).random((6, 6)) < 0.6
    is_selected[0, 0] = True
    points = np.array([(x, y) for y in range(7) for x in range(7)], np.float32)
    faces = np.array([7 * y + x + np.array([0, 1, 8, 7]) for y, x in np.argwhere(is_selected)])
    if two_sided:
        faces = np.vstack([faces, faces[:, ::-1]])
    contours = find_boundary_contours(points, faces.ravel(), np.full(len(faces), 4))
    polygon = Polygon(points[contours.vertices], contours.sizes, BLACK)
    assert np.array_equal(
        rasterize(DisplayList(6, 6, WHITE, (polygon,)))[..., 0] < 128, is_selected
    )


SQUARE = np.array([(1, 1), (2, 1), (2, 2), (1, 2)], np.float32)


def test_contours_stay_valid_after_retriangulation_but_not_for_a_new_shape():
    slots = np.zeros(2, int)
    contours = MeshContours(SQUARE, np.array([0, 1, 2, 0, 2, 3]), np.array([3, 3]), slots)
    assert contours.is_valid_for(np.array([1, 2, 3, 0, 1, 3]), slots, 4)
    assert not contours.is_valid_for(np.array([0, 1, 2, 0, 1, 3]), slots, 4)
    assert not contours.is_valid_for(np.array([0, 1, 2, 0, 2, 3]), np.arange(2), 4)


def test_a_line_around_a_fill_is_detected_as_a_ring():
    points = np.vstack([SQUARE, SQUARE, 3 * SQUARE - 3])
    ring = [(4 + i, 8 + i, 8 + (i + 1) % 4, 4 + (i + 1) % 4) for i in range(4)]
    faces = np.ravel([(0, 1, 2, 3), *ring])
    [(slot, (inner_slot, outer_contours))] = MeshContours(
        points, faces, np.full(5, 4), np.sign(range(5))
    ).rings.items()
    assert (slot, inner_slot, sorted(outer_contours.vertices)) == (1, 0, [8, 9, 10, 11])
