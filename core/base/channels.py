"""The channels of a track. The CSV header, the Blender properties and the docs come from here."""

from dataclasses import dataclass

LIP_CLOSURE_THRESHOLD = 0.02
"""The lips count as closed where `La` is at most this."""


@dataclass(frozen=True)
class Channel:
    """The name, label, unit, rest value and range of one channel."""

    name: str
    label: str
    unit: str
    rest: float
    low: float
    high: float


_LIP_UNIT, _TONGUE_UNIT, _FRACTION = "half lip widths", "coil spacings", "0 to 1"

DRD_CHANNELS = (
    Channel("Lw", "Lip width", _LIP_UNIT, 2.0, 1.1, 2.5),
    Channel("La", "Lip opening", _LIP_UNIT, 0.0, -0.2, 1.2),
    Channel("LU_z", "Upper lip protrusion", _LIP_UNIT, 0.0, -0.25, 0.45),
    Channel("LD_z", "Lower lip protrusion", _LIP_UNIT, 0.0, -0.5, 0.45),
    Channel("Jw", "Jaw opening", "radians", 0.0, -0.02, 0.25),
    Channel("TT_y", "Tongue tip height", _TONGUE_UNIT, -0.2, -1.5, 0.4),
    Channel("TT_z", "Tongue tip frontness", _TONGUE_UNIT, 0.0, -1.1, 0.8),
    Channel("TB_y", "Tongue body height", _TONGUE_UNIT, -0.25, -1.5, 0.4),
    Channel("TB_z", "Tongue body frontness", _TONGUE_UNIT, 0.0, -1.0, 0.7),
    Channel("TD_y", "Tongue back height", _TONGUE_UNIT, -0.25, -1.3, 0.4),
    Channel("TD_z", "Tongue back frontness", _TONGUE_UNIT, 0.0, -0.9, 0.7),
)
"""The features of Li, Yang and Tao (2013), table 1: z is forward and y is up."""

CHANNELS = {
    channel.name: channel
    for channel in (
        *DRD_CHANNELS,
        Channel("velum", "Soft palate opening", _FRACTION, 1.0, 0.0, 1.0),
        Channel("curl", "Tongue tip curl", "radians", 0.0, -0.8, 1.4),
        Channel("lip_teeth", "Lower lip to teeth", _FRACTION, 0.0, 0.0, 1.0),
        Channel("groove", "Tongue groove", _FRACTION, 0.0, 0.0, 1.0),
        Channel("lateral", "Tongue sides down", _FRACTION, 0.0, 0.0, 1.0),
        Channel("voicing", "Voicing", _FRACTION, 0.0, 0.0, 1.0),
        Channel("airflow", "Airflow through the mouth", _FRACTION, 0.0, 0.0, 1.0),
        Channel("pitch", "Voice pitch", "Hz; 0 where unvoiced", 0.0, 0.0, 1000.0),
    )
}

MOVEMENT_CHANNELS = tuple(name for name in CHANNELS if name != "pitch")
"""The articulatory channels: all but the pitch, which is acoustic."""
