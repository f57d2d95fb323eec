"""Helpers for declaring Blender properties."""

from collections.abc import Mapping
from typing import Any
from zlib import crc32


def create_enum_items(labels: Mapping[Any, str]) -> list[Any]:
    """Convert identifier -> label into the items of an `EnumProperty`.

    A .blend stores an item's number, so the number is a hash of the identifier and not an index.
    """
    return [(str(key), label, "", crc32(key.encode()) >> 8) for key, label in labels.items()]
