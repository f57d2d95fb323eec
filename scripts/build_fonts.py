"""Subset Debian's fonts into `core/scene/fonts`.

apt-get install fonts-inter fonts-noto-core fonts-noto-cjk fonts-symbola
python scripts/build_fonts.py
"""

import re
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

from articulens.core.scene.fonts.catalog import FONT_CHARACTERS, FONT_DIRECTORY, JAPANESE_FONT

SYSTEM_FONT_DIRECTORY = Path("/usr/share/fonts")
CJK_COLLECTION = "opentype/noto/NotoSansCJK-Regular.ttc"
SOURCES = {
    "Inter.otf": ("opentype/inter/Inter-Regular.otf", 0),
    "NotoSans.ttf": ("truetype/noto/NotoSans-Regular.ttf", 0),
    "NotoSansArabic.ttf": ("truetype/noto/NotoSansArabic-Regular.ttf", 0),
    "NotoSansHebrew.ttf": ("truetype/noto/NotoSansHebrew-Regular.ttf", 0),
    "NotoSansDevanagari.ttf": ("truetype/noto/NotoSansDevanagari-Regular.ttf", 0),
    "NotoSansThai.ttf": ("truetype/noto/NotoSansThai-Regular.ttf", 0),
    "NotoSansSC.otf": (CJK_COLLECTION, 2),
    "NotoSansJP.otf": (CJK_COLLECTION, 0),
    "NotoSansKR.otf": (CJK_COLLECTION, 1),
    "Symbola.ttf": ("truetype/ancient-scripts/Symbola_hint.ttf", 0),
}
"""Bundled file name -> source file and index in its collection."""

SHAPING_CHARACTERS = " \u034f\u200c\u200d\u25cc"
"""Every font keeps these: the space, the joiners and the dotted circle under a lone mark."""


def select_characters(font_name: str) -> str:
    """Return the characters to keep in the bundled font `font_name`."""
    candidates = "".join(map(chr, range(0x20000)))
    characters = "".join(re.findall(f"[{FONT_CHARACTERS[font_name]}]", candidates))
    # Rare ideographs are left to system fonts: outside JIS X 0208 for Japanese, GBK for Chinese.
    encoding = "cp932" if font_name == JAPANESE_FONT else "gbk"
    return SHAPING_CHARACTERS + re.sub(
        "[\u3400-\u9fff\uf900-\ufaff]",
        lambda match: match[0] if match[0].encode(encoding, "ignore") else "",
        characters,
    )


def build_font(font_name: str) -> Path:
    """Write the bundled font `font_name` and return its path."""
    source, font_index = SOURCES[font_name]
    options = subset.Options(hinting=False, notdef_outline=True, name_IDs=["*"])
    if source == CJK_COLLECTION:
        options.layout_features = ["ccmp"]
        options.drop_tables += ["BASE", "VORG", "vhea", "vmtx"]
    elif font_name == "Inter.otf":
        # Inter's contextual alternates would turn a typed "->" into an arrow.
        options.layout_features = ["kern"]
    font = TTFont(SYSTEM_FONT_DIRECTORY / source, fontNumber=font_index, recalcTimestamp=False)
    font.recalcBBoxes = False
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=select_characters(font_name))
    subsetter.subset(font)
    font.save(path := FONT_DIRECTORY / font_name)
    return path


if __name__ == "__main__":
    for name in FONT_CHARACTERS:
        print(f"{name}: {build_font(name).stat().st_size:,} bytes")
