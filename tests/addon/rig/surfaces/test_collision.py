import numpy as np
import pytest
from mathutils import Vector

from articulens.core.anatomy.tract import PLACES
from articulens.core.base.channels import CHANNELS

RAY_DIRECTION = Vector((0.013, 0.021, 1)).normalized()


def measure_roof_gaps(head):
    """Return the palate's and upper teeth's points, (3, point_count), and their tongue gaps."""
    roof = np.vstack(
        [
            head.read_points("palate"),
            head.read_points("velum"),
            head.read_points("upper_teeth")[::3],
        ]
    )
    tongue = head.build_bvh_tree("tongue")
    return roof.T, np.array([tongue.find_nearest(point)[3] for point in roof.tolist()])


def measure_midline_gap(head, place):
    (z, _, x), gaps = measure_roof_gaps(head)
    return gaps[(x < 0.01) & (z <= PLACES[place].front) & (z >= PLACES[place].back)].min()


def measure_max_lateral_gap(head):
    """Return the widest gap in millimetres from the canines to the first molars."""
    (z, _, x), gaps = measure_roof_gaps(head)
    return max(gaps[(x > 9) & (abs(z - section_z) < 2)].min() for section_z in range(-14, -36, -4))


def is_inside(surface, point):
    crossing_count, point = 0, Vector(point)
    while (hit := surface.ray_cast(point, RAY_DIRECTION)[0]) is not None:
        crossing_count, point = crossing_count + 1, hit + RAY_DIRECTION / 1000
    return crossing_count % 2 == 1


def measure_tongue_penetration(head):
    tongue = head.build_bvh_tree("tongue")
    names = ("palate", "velum", "upper_teeth", "lower_teeth", "lips")
    points = np.vstack([head.read_points(name) for name in names])[::3].tolist()
    return max((tongue.find_nearest(p)[3] for p in points if is_inside(tongue, p)), default=0)


@pytest.mark.parametrize(("phone", "place"), [*((p, "alveolar") for p in "tnl"), ("k", "velar")])
def test_stops_touch_the_roof_at_their_place(shared_head, phone, place):
    shared_head.set_phone_pose(phone)
    assert measure_midline_gap(shared_head, place) < 0.3


def test_t_seals_the_sides_and_l_lowers_them(shared_head):
    shared_head.set_phone_pose("t")
    assert measure_max_lateral_gap(shared_head) < 1.5
    shared_head.set_phone_pose("l")
    assert measure_max_lateral_gap(shared_head) > 4


def test_s_leaves_a_groove_between_sealed_sides(shared_head):
    shared_head.set_phone_pose("s")
    assert 0.7 < measure_midline_gap(shared_head, "alveolar") < 3.5
    assert measure_max_lateral_gap(shared_head) < 1.5
    tongue = shared_head.build_bvh_tree("tongue")
    middle, side = (tongue.ray_cast((-30, 50, x), (0, -1, 0))[0].y for x in (0.01, 7))
    assert side > middle + 1


def test_the_tongue_stays_out_of_palate_teeth_and_lips(shared_head):
    for phone in "tθʃkŋiɑ":
        shared_head.set_phone_pose(phone)
        assert measure_tongue_penetration(shared_head) < 0.5, phone
    rng = np.random.default_rng(0)
    for _ in range(20):
        shared_head.set_pose({name: rng.uniform(c.low, c.high) for name, c in CHANNELS.items()})
        assert measure_tongue_penetration(shared_head) < 1


@pytest.mark.parametrize(
    ("phone", "is_closed"), [("p", True), ("m", True), ("u", False), ("f", False)]
)
def test_the_lips_let_a_ray_through_only_when_open(shared_head, phone, is_closed):
    shared_head.set_phone_pose(phone)
    lips = shared_head.build_bvh_tree("lips")
    origins = [(40, y, x) for y in np.arange(-2, 4, 0.2) for x in (0.1, 6, 12)]
    assert all(lips.ray_cast(origin, (-1, 0, 0))[0] for origin in origins) == is_closed


def test_without_its_modifier_the_tongue_penetrates_the_colliders(shared_head):
    head = shared_head
    [collision_modifier] = head.surfaces["tongue"].modifiers
    collision_modifier.show_viewport = False
    head.set_phone_pose("k")
    depth, collision_modifier.show_viewport = measure_tongue_penetration(head), True
    assert depth > 1.5
