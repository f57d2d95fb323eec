"""Reader of NDI Wave tables.

A row has a time in seconds, two counters, and a block of columns for each sensor: by default its
ID, state, x, y, z and quaternion. Columns are found by name where the header names them.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ...base.messages import Message
from ...formats.table import Table
from ..roles import convert_to_one_based
from ..units import LengthUnit, TimeUnit
from .sensors import SensorData, check_unique_names, create_damaged_file_error

_FIRST_X_INDEX, _BLOCK_WIDTH = 5, 9
_MIN_VALID_COORDINATE = -1e28
# Older versions write numbers: 55 for OK, 119 for a processing error and 183 for out of volume.
_DROPOUT_STATE = re.compile(r"119|183|(?!ok$)\D.*", re.IGNORECASE)
_COLUMN_NAME = re.compile(
    r"(?P<prefix>sensor|port)?[\W_]*(?P<leading>[0-9]{1,4})?[\W_]*"
    r"(?P<field>id|state|status|t?[xyz])?[\W_]*(?P<trailing>[0-9]{1,4})?[\W_]*(?:mm\W*)?",
    re.IGNORECASE,
)


def has_translation_columns(header: Sequence[str]) -> bool:
    """Return True if `header` has a column named Tx, as NDI's tracking software writes."""
    return any(re.fullmatch(r"tx[\W_]*\d*", name, re.IGNORECASE) for name in header)


def parse_ndi_table(table: Table, read_column: Callable[[int], np.ndarray]) -> SensorData:
    """Return the sensors of `table`, each named by its number counted from 1."""
    blocks = _find_sensor_blocks(table.path, table.header)
    names = [str(number) for number in _find_sensor_numbers(table, blocks)]
    check_unique_names(table.path, names)
    positions = {}
    for name, block in zip(names, blocks, strict=True):
        values = np.column_stack([read_column(block[axis]) for axis in "xyz"])
        values[values < _MIN_VALID_COORDINATE] = np.nan
        if "state" in block:
            states = (row[block["state"]] for row in table.rows)
            values[[bool(_DROPOUT_STATE.fullmatch(state)) for state in states]] = np.nan
        positions[name] = values
    return SensorData(positions, read_column(0), TimeUnit.SECOND, unit=LengthUnit.MILLIMETRE)


def _parse_column_name(name: str) -> tuple[str | None, int | None]:
    """Return the field (id, state, x, y or z) and the sensor number that a column name states."""
    match = _COLUMN_NAME.fullmatch(name)
    if match is None or not (match["prefix"] or match["field"]):
        return None, None
    field = (match["field"] or "id").lower().replace("status", "state").removeprefix("t")
    number = match["leading"] or match["trailing"]
    return field, int(number) if number else None


def _find_sensor_blocks(path: Path, header: Sequence[str]) -> list[dict[str, int]]:
    """Return field -> column index for each sensor. A repeated field starts the next sensor."""
    blocks: list[dict[str, int]] = [{}]
    for index, name in enumerate(header[1:], 1):
        field, _ = _parse_column_name(name)
        if field:
            if field in blocks[-1]:
                blocks.append({})
            blocks[-1][field] = index
    blocks = [block for block in blocks if block.keys() & set("xyz")]
    if not all(block.keys() >= set("xyz") for block in blocks):
        raise create_damaged_file_error(path, Message("a sensor lacks its x, y or z column"))
    return blocks or [
        {"id": x_index - 2, "state": x_index - 1, "x": x_index, "y": x_index + 1, "z": x_index + 2}
        for x_index in range(_FIRST_X_INDEX, len(header) - 2, _BLOCK_WIDTH)
    ]


def _find_sensor_numbers(table: Table, blocks: Sequence[dict[str, int]]) -> list[int]:
    """Return the sensor numbers from the header, else the ID column, else the column order."""
    for find_number in (_find_number_in_header, _find_number_in_id_column):
        numbers = [number for block in blocks if (number := find_number(table, block)) is not None]
        if len(numbers) == len(blocks) and (len(set(numbers)) > 1 or len(blocks) == 1):
            return convert_to_one_based(numbers)
    offsets = [block["x"] - _FIRST_X_INDEX for block in blocks]
    if all(offset % _BLOCK_WIDTH == 0 for offset in offsets):
        # The block of a disconnected sensor has a blank header, and still counts.
        return [offset // _BLOCK_WIDTH + 1 for offset in offsets]
    return list(range(1, len(blocks) + 1))


def _find_number_in_header(table: Table, block: dict[str, int]) -> int | None:
    numbers = (_parse_column_name(table.header[index])[1] for index in block.values())
    return next((number for number in numbers if number is not None), None)


def _find_number_in_id_column(table: Table, block: dict[str, int]) -> int | None:
    cells = {row[block["id"]] for row in table.rows} if "id" in block else ()
    numbers = {int(cell) for cell in cells if re.fullmatch("[0-9]{1,4}", cell)}
    if len(numbers) > 1:
        reason = Message("the sensor ID in column {column} changes", column=block["id"] + 1)
        raise create_damaged_file_error(table.path, reason)
    return next(iter(numbers), None)
