import numpy as np
import pytest
import skia
from hypothesis import given
from hypothesis import strategies as st

from articulens.core.base.errors import InputError
from articulens.core.base.sizes import parse_size
from articulens.core.scene.display_list import DisplayList, Polygon
from articulens.core.video.rasterizer import Rasterizer, rasterize
from articulens.core.video.stills import encode_stills

WHITE, BLACK = (1, 1, 1, 1), (0, 0, 0, 1)


def create_rectangle(left, top, right, bottom, color=BLACK):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return Polygon(np.array(corners, np.float32), (4,), color)


def create_random_polygon(rng):
    sizes = tuple(rng.integers(3, 9, rng.integers(1, 3)).tolist())
    centre = rng.uniform(-10, 170, 2)
    points = (centre + rng.normal(0, 15, (sum(sizes), 2))).astype(np.float32)
    return Polygon(points, sizes, (*rng.random(3), rng.choice([1, 0.5])))


def edit_randomly(polygons, rng):
    polygons, index = list(polygons), rng.integers(len(polygons))
    old = polygons[index]
    match rng.integers(5):
        case 0:
            polygons.insert(index, create_random_polygon(rng))
        case 1 if len(polygons) > 1:
            del polygons[index]
        case 2:
            polygons.append(polygons.pop(index))
        case 3:
            polygons[index] = Polygon(old.points, old.sizes, (*rng.random(3), 1))
        case _:
            points = old.points.copy()
            points[rng.integers(len(points))] += rng.normal(0, 20, 2)
            polygons[index] = Polygon(points, old.sizes, old.color)
    return tuple(polygons)


@given(st.integers(0, 2**32), st.sampled_from([WHITE, (0, 0, 0, 0)]))
def test_redrawing_dirty_regions_equals_a_full_redraw(seed, background):
    rng = np.random.default_rng(seed)
    polygons = tuple(create_random_polygon(rng) for _ in range(5))
    rasterizer = Rasterizer(161, 150)
    for _ in range(8):
        polygons = edit_randomly(polygons, rng)
        rasterizer.draw(display_list := DisplayList(161, 150, background, polygons))
    reference = Rasterizer(161, 150)
    reference.draw(display_list)
    # Where a region's edge clips a polygon, Skia anti-aliases its outline slightly differently.
    assert (np.abs(rasterizer.pixels.astype(int) - reference.pixels).max(axis=2) > 64).sum() <= 4


def test_only_the_moving_corner_of_a_large_polygon_is_redrawn():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    disc = (300 + 250 * np.c_[np.cos(angles), np.sin(angles)]).astype(np.float32)
    deformed = disc.copy()
    deformed[0] -= 5
    rasterizer = Rasterizer(600, 600)
    rasterizer.draw(DisplayList(600, 600, WHITE, (Polygon(disc, (200,), BLACK),)))
    [region] = rasterizer.draw(DisplayList(600, 600, WHITE, (Polygon(deformed, (200,), BLACK),)))
    assert region.width() * region.height() <= 48 * 48


def test_translucent_polygons_blend_in_linear_light():
    pixels = rasterize(DisplayList(8, 8, WHITE, (create_rectangle(0, 0, 8, 8, (0, 0, 0, 0.5)),)))
    assert pixels[4, 4].tolist() == [188, 188, 188, 255]


def test_transparent_images_have_unpremultiplied_colours():
    pixels = rasterize(
        DisplayList(8, 8, (0, 0, 0, 0), (create_rectangle(0, 0, 4, 8, (1, 0, 0, 0.5)),))
    )
    assert pixels[4, 1].tolist() == [255, 0, 0, 128]
    assert pixels[4, 6, 3] == 0


def test_an_svg_sheet_shows_what_the_png_sheet_shows(tmp_path):
    display_lists = [
        DisplayList(40, 30, WHITE, (create_rectangle(5 * i, 5, 60, 20, (1, 0, 0, 1)),))
        for i in range(3)
    ]
    (tmp_path / "sheet.png").write_bytes(encode_stills(display_lists, ".png", column_count=2))
    (tmp_path / "sheet.svg").write_bytes(encode_stills(display_lists, ".svg", column_count=2))
    png = skia.Image.open(str(tmp_path / "sheet.png")).toarray(colorType=skia.kRGBA_8888_ColorType)
    surface = skia.Surface(80, 60)
    skia.SVGDOM.MakeFromStream(skia.Stream.MakeFromFile(str(tmp_path / "sheet.svg"))).render(
        surface.getCanvas()
    )
    assert png[40, 20].tolist() == [255, 0, 0, 255]
    assert np.array_equal(surface.toarray(colorType=skia.kRGBA_8888_ColorType), png)


@pytest.mark.parametrize(
    ("text", "size"), [("4K", (3840, 2160)), (" 641 X 361", (641, 361)), ("800×600", (800, 600))]
)
def test_sizes_are_parsed_in_common_spellings(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "big", "0x0", "-4x8", "8000x100", "1.5x2", "9" * 5000 + "x4"])
def test_invalid_sizes_are_refused(text):
    with pytest.raises(InputError):
        parse_size(text)
