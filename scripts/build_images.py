"""Render the manual's images. Only the 3D view needs Blender."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import skia

import articulens
from articulens.core.scene.styles import load_style_presets
from articulens.core.video.stills import encode_png

PROJECT_DIRECTORY = Path(__file__).parents[1]
EXAMPLES_DIRECTORY = PROJECT_DIRECTORY / "examples"
MANDARIN_DIRECTORY = EXAMPLES_DIRECTORY / "mandarin"
JPEG_QUALITY = 88
ZHA_INITIAL_SECONDS = 0.034
"""A time within the initial consonant of `zha.ogg`."""
CAPTIONS_BY_SCRIPT = {
    "IPA": "/ˈθæŋk ju/",
    "Pinyin": "nǐ hǎo",
    "Chinese": "你好",
    "Japanese": "こんにちは世界",
    "Korean": "안녕하세요",
    "Cyrillic": "Здравствуйте",
    "Arabic": "مرحبا بالعالم",
    "Hebrew": "שָׁלוֹם עוֹלָם",
    "Devanagari": "नमस्ते दुनिया",
    "Thai": "สวัสดีชาวโลก",
}


def render_pixels(source: Path | None = None, format: str = "png", **options: Any) -> np.ndarray:
    """Return a still or a sheet from `articulens.render` as RGBA pixels, (height, width, 4)."""
    with TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "still.png")
        articulens.render(source, path, format, **options)
        return skia.Image.open(str(path)).toarray(colorType=skia.kRGBA_8888_ColorType)


def write_grid(path: Path, *rows: Sequence[np.ndarray]) -> None:
    """Join `rows` of RGBA cells into one PNG or JPEG file, as the suffix of `path` selects."""
    pixels = np.vstack([np.hstack(row) for row in rows])
    if path.suffix == ".jpg":
        image = skia.Image.fromarray(pixels, skia.kRGBA_8888_ColorType)
        image.save(str(path), skia.kJPEG, JPEG_QUALITY)
    else:
        path.write_bytes(encode_png(pixels))


def write_styles(path: Path) -> None:
    """Write one vowel in each style preset."""
    cells = [render_pixels(text="/æ/", size="640x360", style=name) for name in load_style_presets()]
    write_grid(path, cells[:2], cells[2:])


def write_layouts(path: Path) -> None:
    """Write one vowel in four views."""
    sizes = {"side-right": "400x400", "front": "316x400", "both": "226x400", "3d": "400x400"}
    write_grid(path, [render_pixels(text="/u/", size=s, view=view) for view, s in sizes.items()])


def write_highlights(path: Path) -> None:
    """Write three consonants with their articulators highlighted."""
    render_cell = partial(render_pixels, size="420x420", view="side")
    cells = [
        render_cell(text="/m/", highlight="soft palate"),
        render_cell(text="/k/", highlight="tongue", style="chalkboard"),
        render_cell(
            text="/f/", highlight="lower lip, upper teeth", hide="airflow", style="high-contrast"
        ),
    ]
    write_grid(path, cells)


def write_caption_scripts(path: Path) -> None:
    """Write a caption in each writing system that the bundled fonts cover."""
    render_cell = partial(render_pixels, text="/ɑ/", size="300x300", view="front", sounds="none")
    cells = [render_cell(caption=caption) for caption in CAPTIONS_BY_SCRIPT.values()]
    write_grid(path, cells[:5], cells[5:])


def write_comparison(path: Path) -> None:
    """Write the initials of zhā and zā side by side, and overlaid."""
    render_cell = partial(
        render_pixels,
        MANDARIN_DIRECTORY / "zha.ogg",
        language="zh",
        text="渣",
        caption="渣",
        compare=MANDARIN_DIRECTORY / "za.ogg",
        compare_caption="匝",
        view="side",
        time=ZHA_INITIAL_SECONDS,
    )
    write_grid(path, [render_cell(size="620x400"), render_cell(size="340x400", overlay=True)])


def render_3d_phone(phone: str, **options: Any) -> np.ndarray:
    """Return the 3D view near the middle of the English `phone`, as RGBA pixels."""
    text = f"/{phone}/"
    [label] = articulens.analyze(text=text, language="en").phones
    seconds = label.start + 0.4 * (label.end - label.start)
    return render_pixels(
        text=text, language="en", time=seconds, view="3d", size="400x400", **options
    )


def write_3d_phones(path: Path) -> None:
    """Write three phones in the cut-away head."""
    write_grid(path, [render_3d_phone(phone) for phone in "ɑsl"])


def write_3d_heads(path: Path) -> None:
    """Write the three cutaways of the head, each from a different camera angle."""
    cells = [
        render_3d_phone("s", angle="above"),
        render_3d_phone("i", head="see-through"),
        render_3d_phone("ɑ", head="whole", angle="front"),
    ]
    write_grid(path, cells)


def create_writer(source: Path | None = None, **options: Any) -> Callable[[Path], object]:
    """Return a function that renders `source` with `options` to the path that it is given."""
    return partial(articulens.render, source, **options)


WRITERS_BY_FILE_NAME: dict[str, Callable[[Path], object]] = {
    "demo.gif": create_writer(
        EXAMPLES_DIRECTORY / "amiable.wav",
        caption="He might even have been made amiable himself.",
        size="800x540",
        fps=25,
    ),
    "styles.png": write_styles,
    "layouts.png": write_layouts,
    "highlights.png": write_highlights,
    "caption-scripts.png": write_caption_scripts,
    "sounds-en.png": create_writer(
        format="sheet", text="/mi fu θæ sɑ ʃɪ lʊ kɛ ɹɔ/", language="en", size="400x270"
    ),
    "sounds-zh.png": create_writer(
        format="sheet", text="jī è zā zhū nǚ hōng", language="zh", size="400x270"
    ),
    "anatomy-parts.png": create_writer(text="law", part_names="en", size="1120x520"),
    "anatomy-curves.png": create_writer(text="law", style="line", size="720x400"),
    "teachers-caption.png": create_writer(
        MANDARIN_DIRECTORY / "zha.ogg",
        language="zh",
        text="渣",
        caption="渣",
        time=ZHA_INITIAL_SECONDS,
        pitch=True,
        waveform=True,
        part_names="zh",
        size="896x504",
    ),
    "teachers-compare.png": write_comparison,
    "teachers-sheet.png": create_writer(
        MANDARIN_DIRECTORY / "bang.ogg",
        format="sheet",
        language="zh",
        text="帮",
        caption="帮",
        view="side",
        size="640x360",
    ),
    "3d-sounds.jpg": write_3d_phones,
    "3d-heads.jpg": write_3d_heads,
}


@click.command(help="Render the manual's images: those named, or else all of them.")
@click.argument("file_names", type=click.Choice(list(WRITERS_BY_FILE_NAME)), nargs=-1)
@click.option(
    "--output",
    "output_directory",
    type=Path,
    default=PROJECT_DIRECTORY / "docs" / "images",
    help="The directory for the images.  [default: docs/images]",
)
def main(file_names: Sequence[str], output_directory: Path) -> None:
    """Write each of `file_names` to `output_directory`, and print its path."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for file_name in file_names or WRITERS_BY_FILE_NAME:
        WRITERS_BY_FILE_NAME[file_name](output_directory / file_name)
        click.echo(output_directory / file_name)


if __name__ == "__main__":
    main()
