"""The sources of links: channels, mouth shapes and visemes. This module must not import numpy."""

from ..base.channels import CHANNELS

MOUTH_SHAPES = {
    "X": "Rest",
    "A": "Closed (p, b, m)",
    "B": "Teeth together (s, t, k, ee)",
    "C": "Open (bed)",
    "D": "Wide open (father)",
    "E": "Rounded (off, bird)",
    "F": "Puckered (oo, w)",
    "G": "Lip on teeth (f, v)",
    "H": "Tongue up (l)",
}
"""The mouth shapes of Rhubarb Lip Sync, in the order of their indices, so 0 is rest."""

VISEMES = {
    "sil": "Rest",
    "PP": "p, b, m",
    "FF": "f, v",
    "TH": "th",
    "DD": "t, d",
    "kk": "k, g",
    "CH": "ch, j, sh",
    "SS": "s, z",
    "nn": "n, l",
    "RR": "r",
    "aa": "car",
    "E": "bed",
    "ih": "tip",
    "oh": "toe",
    "ou": "book",
}
"""The fifteen visemes of Oculus Lipsync."""

SHAPE_INDEX_SOURCE = "shape"
"""The source whose value is the index of the current mouth shape."""

LINK_SOURCES = {
    **{name: channel.label for name, channel in CHANNELS.items()},
    SHAPE_INDEX_SOURCE: "Shape number (X is 0, A is 1)",
    **{
        f"shape:{name}": f"Shape {name}: {description}"
        for name, description in MOUTH_SHAPES.items()
    },
    **{f"viseme:{name}": f"Viseme {name}: {description}" for name, description in VISEMES.items()},
}
"""Source name -> label."""

SIMILAR_SOURCES = {
    "shape:X": ("shape:A",),
    "shape:G": ("shape:B",),
    "shape:H": ("shape:C",),
    "viseme:TH": ("viseme:DD", "viseme:SS"),
    "viseme:DD": ("viseme:nn", "viseme:SS"),
    "viseme:nn": ("viseme:DD", "viseme:kk"),
    "viseme:kk": ("viseme:DD", "viseme:nn"),
    "viseme:SS": ("viseme:CH", "viseme:DD"),
    "viseme:CH": ("viseme:SS",),
    "viseme:RR": ("viseme:oh", "viseme:ou"),
    "viseme:E": ("viseme:ih",),
    "viseme:ih": ("viseme:E",),
    "viseme:oh": ("viseme:ou",),
    "viseme:ou": ("viseme:oh",),
}
"""Source -> its substitutes on a character that has no shape key for it, most similar first."""


def get_source_range(source: str) -> tuple[float, float]:
    """Return the minimum and maximum value of `source`."""
    if source in CHANNELS:
        return CHANNELS[source].low, CHANNELS[source].high
    return 0, len(MOUTH_SHAPES) - 1 if source == SHAPE_INDEX_SOURCE else 1
