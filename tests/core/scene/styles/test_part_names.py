import pytest

from articulens.core.anatomy.parts import PARTS
from articulens.core.base.errors import InputError
from articulens.core.scene.styles import parse_part_names


@pytest.mark.parametrize("text", ["velum", " Soft Palate,", "soft_palate", PARTS["velum"].label_zh])
def test_a_part_is_found_by_its_name_and_by_its_labels(text):
    assert parse_part_names(text) == {"velum"}


def test_a_name_matches_parts_in_both_views():
    assert parse_part_names("upper lip") == {"upper_lip", "front_upper_lip"}
    assert parse_part_names("lips; velum") > {"upper_lip", "front_lower_lip", "velum"}


def test_an_unknown_part_lists_the_known_ones():
    with pytest.raises(InputError, match=r"no part 'tail'.*soft palate"):
        parse_part_names("tongue, tail")
