"""The bundled font files and the characters that each is used for."""

from pathlib import Path

FONT_DIRECTORY = Path(__file__).parent
DEFAULT_FONT = "Inter.otf"
JAPANESE_FONT = "NotoSansJP.otf"

_CJK_SYMBOLS = "\u3000-\u303f\uff01-\uffee"
_HAN = "\u3400-\u9fff\uf900-\ufaff"

FONT_CHARACTERS = {
    # Inter misdraws U+0264 (ɤ), does not join tone letters, and misplaces combining marks.
    DEFAULT_FONT: " -\u0263\u0265-\u02af\u0370-\u0482\u048a-\u052f\u1e00-\u206f\u20a0-\u20bf"
    "\u2100-\u2bff",
    "NotoSans.ttf": " -\u052f\u1ab0-\u1aff\u1c80-\u1c8f\u1d00-\u218f\u25cc\u2c60-\u2c7f"
    "\u2de0-\u2e7f\ua640-\ua69f\ua700-\ua7ff\uab30-\uab6f\ufb00-\ufb06\ufe20-\ufe2f\ufffd",
    "NotoSansArabic.ttf": "\u0600-\u06ff\u0750-\u077f\u08a0-\u08ff\ufb50-\ufdff\ufe70-\ufefc",
    "NotoSansHebrew.ttf": "\u0590-\u05ff\ufb1d-\ufb4f",
    "NotoSansDevanagari.ttf": "\u0900-\u097f\ua8e0-\ua8ff",
    "NotoSansThai.ttf": "\u0e00-\u0e7f",
    "NotoSansSC.otf": f"{_HAN}{_CJK_SYMBOLS}\u2460-\u27bf\u2e80-\u2fdf\u3100-\u312f\u31a0-\u31e3",
    JAPANESE_FONT: f"{_HAN}{_CJK_SYMBOLS}\u3040-\u30ff\u31f0-\u31ff",
    "NotoSansKR.otf": "\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3",
    "Symbola.ttf": "\u2190-\u23ff\u25a0-\u27bf\u2b00-\u2b55\U0001f300-\U0001f6ff"
    "\U0001f900-\U0001f9ff",
}
"""File name -> contents of a regular expression's character class, in order of preference.

`scripts/build_fonts.py` subsets the fonts to these ranges. A font may lack some of its range.
"""
