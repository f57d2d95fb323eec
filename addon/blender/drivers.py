"""Drivers that Blender evaluates without Python, so that they work with auto-run off."""

import re
from collections.abc import Mapping
from typing import Any

from bpy.types import ID, FCurve

DriverVariables = Mapping[str, tuple[ID, str]]
"""Variable name -> the data-block and the data path that the variable reads."""


def add_driver(
    datablock: ID, data_path: str, expression: str, variables: DriverVariables, index: int = 0
) -> FCurve:
    """Drive element `index` of `data_path` on `datablock` with a simple `expression`.

    Only those `variables` that occur in `expression` are added.
    """
    animation_data: Any = datablock.animation_data_create()
    fcurve = animation_data.drivers.find(data_path, index=index)
    if fcurve is not None:
        animation_data.drivers.remove(fcurve)
    fcurve = animation_data.drivers.new(data_path, index=index)
    driver = fcurve.driver
    for name in sorted(variables.keys() & re.findall(r"\w+", expression)):
        source, source_path = variables[name]
        variable = driver.variables.new()
        variable.name, target = name, variable.targets[0]
        target.id_type, target.id, target.data_path = source.id_type, source, source_path
    # The average of one variable is its value, and needs no expression parser.
    driver.type = "AVERAGE" if expression in variables else "SCRIPTED"
    driver.expression = expression
    return fcurve
