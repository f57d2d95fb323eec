"""Comparison of names that users type."""

import re
import unicodedata
from collections.abc import Iterable


def fold_name(name: str) -> str:
    """Return `name` without case, width variants, spaces, hyphens, dots or underscores.

    >>> fold_name("Soft-Palate") == fold_name("soft_palate")
    True
    """
    return re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name)).casefold()


def find_nearest_name(name: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that `name` is probably a misspelling of, or None.

    >>> find_nearest_name("Langauge", ["label", "language"])
    'language'
    """
    from difflib import get_close_matches

    spellings = {fold_name(candidate): candidate for candidate in candidates}
    matches = get_close_matches(fold_name(name), spellings, n=1, cutoff=0.7)
    return spellings[matches[0]] if matches else None
