"""Units of length and time in EMA files."""

from enum import StrEnum


class LengthUnit(StrEnum):
    """A unit of coil positions."""

    METRE = "m"
    CENTIMETRE = "cm"
    MILLIMETRE = "mm"
    TENTH_MILLIMETRE = "0.1 mm"
    HUNDREDTH_MILLIMETRE = "0.01 mm"
    MICROMETRE = "um"


class TimeUnit(StrEnum):
    """A unit of sample times."""

    SECOND = "s"
    MILLISECOND = "ms"
    MICROSECOND = "us"


MILLIMETRES_PER_UNIT: dict[str, float] = {
    LengthUnit.METRE: 1000,
    LengthUnit.CENTIMETRE: 10,
    LengthUnit.MILLIMETRE: 1,
    LengthUnit.TENTH_MILLIMETRE: 0.1,
    LengthUnit.HUNDREDTH_MILLIMETRE: 0.01,
    LengthUnit.MICROMETRE: 0.001,
}
SECONDS_PER_UNIT: dict[str, float] = {
    TimeUnit.SECOND: 1,
    TimeUnit.MILLISECOND: 1e-3,
    TimeUnit.MICROSECOND: 1e-6,
}
