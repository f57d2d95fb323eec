"""Resolution of the part names that users type."""

import re

from ...anatomy.parts import PARTS, Part
from ...base.errors import InputError
from ...base.names import fold_name


def parse_part_names(text: str) -> set[str]:
    """Return the names of the parts, in both views, of a list such as "soft palate, lips"."""
    part_names: set[str] = set()
    for item in filter(fold_name, re.split("[,;，、；]", text)):
        matches = {name for name, part in PARTS.items() if fold_name(item) in _get_aliases(part)}
        if not matches:
            labels = sorted({part.label.lower() for part in PARTS.values() if part.anchor})
            raise InputError(
                "There is no part '{name}'. Choose from {choices}.",
                name=item.strip(),
                choices=", ".join(labels),
            )
        part_names |= matches
    return part_names


def _get_aliases(part: Part) -> set[str]:
    """Return the folded name, role and labels, the labels also without a suffix like "(front)"."""
    short_labels = (re.sub(r"[(（].*", "", label) for label in (part.label, part.label_zh))
    return set(map(fold_name, [part.name, part.label, *short_labels, part.role, f"{part.role}s"]))
