"""Closed choices of the options. Each member equals the string that users type and files store."""

from enum import StrEnum


class MethodName(StrEnum):
    """The estimator that maps audio to movement."""

    NET = "net"
    GMM = "gmm"
    HMM = "hmm"
    ANN = "ann"


class View(StrEnum):
    """The projections that the camera shows."""

    BOTH = "both"
    SIDE = "side"
    SIDE_RIGHT = "side-right"
    FRONT = "front"
    THREE_D = "3d"


class HeadCutaway(StrEnum):
    """How much of the head the 3D view shows."""

    CUT = "cut"
    SEE_THROUGH = "see-through"
    WHOLE = "whole"


class CameraAngle(StrEnum):
    """The camera position of the 3D view."""

    THREE_QUARTER = "three-quarter"
    SIDE = "side"
    FRONT = "front"
    ABOVE = "above"


class Engine(StrEnum):
    """The renderer of the frames."""

    RASTERIZER = "painter"
    WORKBENCH = "workbench"
    EEVEE = "eevee"
    CYCLES = "cycles"


class Quality(StrEnum):
    """The trade-off between a video's sharpness and its file size."""

    SMALL = "small"
    STANDARD = "standard"
    HIGH = "high"


class Notation(StrEnum):
    """The notation of the phones in a caption."""

    IPA = "ipa"
    PINYIN = "pinyin"
    NONE = "none"


class AudibleClip(StrEnum):
    """Which of two compared recordings is played."""

    BOTH = "both"
    FIRST = "first"
    SECOND = "second"


class PhoneSet(StrEnum):
    """The notation of a TextGrid's phone labels."""

    IPA = "ipa"
    ARPABET = "arpabet"
    TIMIT = "timit"
    SAMPA = "sampa"
    X_SAMPA = "x-sampa"
    PINYIN = "pinyin"
