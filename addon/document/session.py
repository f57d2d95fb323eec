"""Values that belong to a data-block but must not be saved with it.

The data-block stores only a key, so undo selects the matching value. A value is also bound to the
data-block's session UID, so it is unavailable once the file has been reopened, appended or copied.
"""

from collections import OrderedDict
from typing import Any
from uuid import uuid4

from bpy.types import ID

_MAX_TOTAL_BYTES = 512 * 2**20
_MIN_SIZED_VALUE_COUNT = 4

_values: dict[tuple[int, str], Any] = {}
_byte_counts: OrderedDict[tuple[int, str], int] = OrderedDict()
"""The values that may be evicted, least recently used first."""


def store_session_value(owner: ID, value: Any, byte_count: int = 0) -> str:
    """Keep `value` in memory and return its key. A value with a `byte_count` can be evicted."""
    key = uuid4().hex
    _values[owner.session_uid, key] = value
    if byte_count:
        _byte_counts[owner.session_uid, key] = byte_count
    while (
        len(_byte_counts) > _MIN_SIZED_VALUE_COUNT and sum(_byte_counts.values()) > _MAX_TOTAL_BYTES
    ):
        del _values[_byte_counts.popitem(last=False)[0]]
    return key


def get_session_value(owner: ID, key: str | None) -> Any:
    """Return the value that this session stored for `owner` under `key`, or None."""
    entry = owner.session_uid, key or ""
    if entry in _byte_counts:
        _byte_counts.move_to_end(entry)
    return _values.get(entry)


def clear_session_values() -> None:
    """Release every value."""
    _values.clear()
    _byte_counts.clear()
