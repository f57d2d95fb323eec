"""Link presets, which find a character's shape keys by name. Each preset is a TOML file."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...base.files import PathLike, read_text
from ...base.names import fold_name
from ..link_sources import SIMILAR_SOURCES
from ..links import Link, LinkKind

SHIPPED_PRESET_PATHS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}

_PREFIX_WORDS = frozenset(
    ("viseme", "vis", "v", "mth", "mouth", "lip", "lips", "phoneme", "shape", "blendshape")
)
_MIN_UNAMBIGUOUS_NAME_LENGTH = 6
"""A name of at least this many characters matches after any prefix."""


@dataclass(frozen=True)
class LinkPreset:
    """Links whose shape keys are identified by name, whatever prefix an exporter has added."""

    name: str
    links: Sequence[tuple[Link, Sequence[str]]]
    """Each link, with the names that its shape key may have, in order of preference."""
    is_shipped: bool
    """Whether to use one shape key per link and substitute missing ones. Users' files do not."""

    def match_links(self, *meshes: Iterable[str]) -> list[Link]:
        """Return the links whose shape keys exist, and all links to other controls.

        Each of `meshes` holds the names of one mesh's shape keys.
        """
        matches = [self._match_mesh(shape_keys) for shape_keys in meshes]
        links = []
        for index, (link, _) in enumerate(self.links):
            targets = dict.fromkeys(name for mesh in matches for name in mesh[index])
            is_shape_key = link.kind == LinkKind.SHAPE_KEY
            links += [replace(link, target=name) for name in targets] if is_shape_key else [link]
        return links

    def substitute_missing_links(self, links: Sequence[Link]) -> list[Link]:
        """Return `links`, plus links from each unmatched source to the most similar shape key."""
        matched_sources = {link.source for link in links}
        missing_sources = {link.source for link, _ in self.links} - matched_sources
        substitutes = []
        for source in sorted(missing_sources) if self.is_shipped else ():
            similar = [name for name in SIMILAR_SOURCES.get(source, ()) if name in matched_sources]
            substitutes += [
                replace(link, source=source) for link in links if link.source in similar[:1]
            ]
        return [*links, *substitutes]

    def _match_mesh(self, shape_keys: Iterable[str]) -> list[list[str]]:
        """Return the names of the matching `shape_keys` for each link."""
        prefixes = {shape_key: _split_prefixes(shape_key) for shape_key in shape_keys}
        candidates = [_find_candidates(names, prefixes) for _, names in self.links]
        if not self.is_shipped:
            return [list(matches) for matches in candidates]
        # A mesh can have two sets of visemes, and driving both would double the movement. The set
        # with the most matches is preferred, where a set is identified by its prefix.
        counts = Counter(prefix for matches in candidates for prefix in set(matches.values()))
        ranks = {prefix: (-count, prefix) for prefix, count in counts.items()}
        return [
            sorted(matches, key=lambda shape_key: ranks[matches[shape_key]])[:1]
            for matches in candidates
        ]


def load_preset(name_or_path: PathLike) -> LinkPreset:
    """Load a shipped preset by its name, or a link file by its path."""
    shipped_path = SHIPPED_PRESET_PATHS.get(fold_name(str(name_or_path)))
    path = shipped_path or Path(name_or_path)
    if not path.suffix:
        raise InputError(
            "There is no preset '{name}'. Choose from {choices}, or give a TOML file.",
            name=name_or_path,
            choices=", ".join(SHIPPED_PRESET_PATHS),
        )
    try:
        document = tomllib.loads(read_text(path))
    except (RecursionError, ValueError) as error:
        raise InputError(
            "{path} is not valid TOML ({reason}). Compare it with a shipped preset.",
            path=path,
            reason=error,
        ) from error
    if shipped_path:
        tables = document["links"]
    else:
        from .link_schema import validate_link_tables

        tables = validate_link_tables(document, path)
    try:
        links = [_create_link(**table) for table in tables]
    except InputError as error:
        raise InputError("{path}: {reason}", path=path, reason=error.message) from error
    return LinkPreset(str(document.get("name", path.stem)), links, bool(shipped_path))


def find_best_preset(*meshes: Sequence[str]) -> LinkPreset | None:
    """Return the shipped preset that matches the most shape keys of `meshes`, or None.

    Of presets with equally many matches, the one with the fewest shape keys is returned.
    """

    def score_preset(preset: LinkPreset) -> tuple[int, int]:
        match_count = len({link.target for link in preset.match_links(*meshes)})
        return match_count, -len({link.target for link, _ in preset.links})

    best = max(map(load_preset, SHIPPED_PRESET_PATHS), key=score_preset)
    return best if best.match_links(*meshes) else None


def _create_link(target: str | list[str], **fields: Any) -> tuple[Link, list[str]]:
    names = [target] if isinstance(target, str) else target
    for key in fields.keys() & {"source_range", "target_range"}:
        fields[key] = tuple(fields[key])
    return Link(target=names[0], **fields), names


def _find_candidates(
    names: Sequence[str], prefixes: Mapping[str, Mapping[str, str]]
) -> dict[str, str]:
    """Return each shape key that has one of `names`, with its prefix, in the order of `names`."""
    stems = ["".join(_split_words(name)) for name in names]
    return {
        shape_key: prefix_by_stem[stem]
        for stem in stems
        for shape_key, prefix_by_stem in prefixes.items()
        if stem in prefix_by_stem
    }


def _split_words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def _split_prefixes(shape_key: str) -> dict[str, str]:
    """Return stem -> prefix for each way to read `shape_key` as an exporter's prefix and a stem.

    For example, `vrc.v_aa` has the stem `aa`, but `Brow_A` does not have the stem `a`.
    """
    words = _split_words(shape_key)
    prefix_by_stem = {}
    for start in range(len(words)):
        prefix, stem = "".join(words[:start]), "".join(words[start:])
        prefix_words = [word for word in words[:start] if not word.isdigit()]
        is_known_prefix = not prefix_words or prefix_words[-1] in _PREFIX_WORDS
        if is_known_prefix or len(stem) >= _MIN_UNAMBIGUOUS_NAME_LENGTH:
            prefix_by_stem[stem] = prefix
            if stem.startswith("viseme"):
                prefix_by_stem[stem.removeprefix("viseme")] = f"{prefix}viseme"
    return prefix_by_stem
