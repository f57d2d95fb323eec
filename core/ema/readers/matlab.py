"""Parser of the subset of MATLAB's level 5 format that MVIEW uses: structs of numbers and text.

SciPy also reads this format, but its wheels would take the extension past its size limit.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

PARSE_ERRORS = (struct.error, zlib.error, ValueError, LookupError, TypeError, OverflowError)
"""The exceptions that `iterate_struct_arrays` raises for a damaged file."""

_HEADER_BYTES = 128
_TAG_BYTES = 8
_MAX_DECOMPRESSED_BYTES = 1 << 30
_MATRIX_TYPE, _COMPRESSED_TYPE = 14, 15
_STRUCT_CLASS, _TEXT_CLASS, _NUMERIC_CLASSES = 2, 4, range(6, 16)
_DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_DTYPES |= {12: "i8", 13: "u8", 16: "u1", 17: "u2", 18: "u4"}


class _DataElement(NamedTuple):
    data_type: int
    content: memoryview

    def to_array(self, byte_order: str) -> np.ndarray:
        return np.frombuffer(self.content, byte_order + _DTYPES[self.data_type])


def iterate_struct_arrays(data: bytes) -> Iterator[list[dict[str, Any]]]:
    """Yield each struct array in a .mat file. A field that holds a cell or a struct is None."""
    byte_order = {b"IM": "<", b"MI": ">"}[data[_HEADER_BYTES - 2 : _HEADER_BYTES]]
    for data_type, content in _iterate_elements(memoryview(data)[_HEADER_BYTES:], byte_order):
        if data_type == _COMPRESSED_TYPE:
            decompressed = zlib.decompressobj().decompress(content, _MAX_DECOMPRESSED_BYTES)
            ((data_type, content),) = _iterate_elements(memoryview(decompressed), byte_order)
        if data_type == _MATRIX_TYPE:
            matrix_class, shape, elements = _parse_matrix(content, byte_order)
            if matrix_class == _STRUCT_CLASS:
                yield _parse_structs(elements, math.prod(shape), byte_order)


def _iterate_elements(data: memoryview, byte_order: str) -> Iterator[_DataElement]:
    offset = 0
    while offset < len(data):
        data_type, size = struct.unpack_from(f"{byte_order}II", data, offset)
        if small_size := data_type >> 16:  # The small format packs up to 4 bytes into the tag.
            yield _DataElement(data_type & 0xFFFF, data[offset + 4 : offset + 4 + small_size])
            offset += _TAG_BYTES
        else:
            start = offset + _TAG_BYTES
            if not data_type or start + size > len(data):
                raise ValueError("a data element is truncated")
            yield _DataElement(data_type, data[start : start + size])
            offset = start + size + (0 if data_type == _COMPRESSED_TYPE else -size % 8)


def _parse_matrix(
    content: memoryview, byte_order: str
) -> tuple[int, list[int], list[_DataElement]]:
    """Return the class, the shape and the data elements of a matrix."""
    flags, shape, _name, *elements = _iterate_elements(content, byte_order)
    return int(flags.to_array(byte_order)[0]) & 0xFF, shape.to_array(byte_order).tolist(), elements


def _parse_structs(
    elements: list[_DataElement], struct_count: int, byte_order: str
) -> list[dict[str, Any]]:
    name_length, packed_names, *fields = elements
    padded_names = np.frombuffer(
        packed_names.content, f"S{name_length.to_array(byte_order).item()}"
    )
    names = [name.split(b"\0")[0].decode() for name in padded_names.tolist()]
    values = [_parse_field(field.content, byte_order) for field in fields]
    if len(values) != len(names) * struct_count:
        raise ValueError("struct fields are missing")
    return [
        dict(zip(names, values[start : start + len(names)], strict=True))
        for start in range(0, len(values), len(names))
    ]


def _parse_field(content: memoryview, byte_order: str) -> np.ndarray | str | None:
    if not content:
        return None
    matrix_class, shape, elements = _parse_matrix(content, byte_order)
    if matrix_class == _TEXT_CLASS:
        return "".join(map(chr, elements[0].to_array(byte_order).tolist()))
    if matrix_class in _NUMERIC_CLASSES:
        return elements[0].to_array(byte_order).reshape(shape, order="F")
    return None
