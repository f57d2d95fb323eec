"""Turns files, directories, spreadsheets and tracks into jobs with distinct outputs."""

import logging
import os
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..base.errors import InputError, OutputError
from ..base.files import PathLike
from ..base.messages import Message
from ..base.options import ClipOptions
from ..base.output_formats import OUTPUT_SUFFIXES
from ..base.recordings import EMA_SUFFIXES, RECORDING_SUFFIXES
from ..base.track import Track
from ..formats.track_files import TRACK_FORMATS
from ..timeline.sources import SourceKind, classify_source
from .applicability import OptionContext, check_options_apply, find_inapplicable_options
from .directories import find_sources, get_file_id
from .jobs import Job, JobRequest, Plan, Source
from .spreadsheet import read_spreadsheet

_KNOWN_SUFFIXES = {
    *filter(None, OUTPUT_SUFFIXES.values()),
    *(track_format.suffix.lower() for track_format in TRACK_FORMATS.values()),
    *RECORDING_SUFFIXES,
    *EMA_SUFFIXES,
    *(".jpg", ".jpeg", ".pdf", ".xlsx"),
}

_logger = logging.getLogger(__name__)


def plan_jobs(
    sources: Sequence[PathLike | Track],
    output: PathLike,
    suffixes: Mapping[str, str],
    format: str | None,
    options: ClipOptions,
    align: bool = False,
) -> Plan:
    """Return the jobs that write `sources` to `output`. No source means text alone.

    `suffixes` maps each format to its suffix, the default format first. With `align`, the words of
    a spreadsheet shape the movement. Raises `InputError` for an option that applies to no job.
    """
    check_path("output", output)
    if format not in (None, *suffixes):
        raise InputError(
            "`{name}` must be one of {choices}, got {value!r}.",
            name="format",
            choices=", ".join(suffixes),
            value=format,
        )
    items = [item if isinstance(item, Track) else Path(item) for item in sources] or [None]
    kinds = [classify_source(item, options.corpus) for item in items]
    if align and SourceKind.SHEET not in kinds:
        raise InputError("`align` (--align) applies only to a spreadsheet. Use `text` instead.")
    is_batch = len(items) > 1 or kinds[0] in (SourceKind.DIRECTORY, SourceKind.SHEET)
    path = Path(output)
    is_directory = is_batch or not path.suffix or path.is_dir()
    is_directory = is_directory or str(output).endswith(("/", os.sep))
    failures: list[Message] = []
    if is_directory:
        format = format or next(iter(suffixes))
        requests = _expand_sources(zip(items, kinds, strict=True), format, options, align, failures)
        names = _deduplicate_names(request.name for request in requests)
        jobs = [
            Job(request.source, path / f"{name}{suffixes[format]}", format, request.options)
            for request, name in zip(requests, names, strict=True)
        ]
    else:
        jobs = [Job(items[0], path, resolve_format(path, format, suffixes), options)]
    jobs = _exclude_input_overwrites(_resolve_options(jobs, options), items, failures)
    if failures and not is_batch:
        raise OutputError(failures[0])
    if not is_directory:
        check_output_not_ema(path, options)
    _logger.info("Planned %d jobs from %d sources", len(jobs), len(sources))
    return Plan(tuple(jobs), is_batch, tuple(failures), is_directory)


def list_sources(
    sources: PathLike | Track | Iterable[PathLike | Track] | None,
) -> list[PathLike | Track]:
    """Return one source, several or none as a list. Raises `InputError` for another type."""
    is_single = isinstance(sources, str | bytes | Track) or not isinstance(sources, Iterable)
    items: list = [] if sources is None else [sources] if is_single else list(sources)  # pyright: ignore[reportArgumentType]
    for item in items:
        if not isinstance(item, Track):
            check_path("sources", item)
    return items


def check_path(name: str, value: object) -> None:
    """Raise `InputError` if `value`, of the parameter `name`, is not a file path."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(
            "`{name}` must be a file path, got {value}.", name=name, value=reprlib.repr(value)
        )


def check_output_not_ema(output: Path, options: ClipOptions) -> None:
    """Raise `OutputError` if `output` is an EMA recording, which may have a track's suffix."""
    if output.is_file() and classify_source(output, options.corpus) is SourceKind.EMA:
        raise OutputError(
            "{path} names a recording, which this output must not replace. Choose another name.",
            path=output,
        )


def _infer_format(output: Path, suffixes: Mapping[str, str]) -> str:
    """Return the first format that has the suffix of `output`, or raise `InputError`."""
    for format, suffix in suffixes.items():
        if suffix.lower() == output.suffix.lower():
            return format
    raise InputError(
        "{path} cannot be written as {suffix}. Choose from {choices}.",
        path=output,
        suffix=output.suffix,
        choices=", ".join(filter(None, dict.fromkeys(suffixes.values()))),
    )


def resolve_format(output: Path, format: str | None, suffixes: Mapping[str, str]) -> str:
    """Return `format`, or else the format of the suffix of `output`. Refuse a contradiction."""
    if format is None:
        return _infer_format(output, suffixes)
    suffix = output.suffix.lower()
    if suffix != suffixes[format].lower() and suffix in _KNOWN_SUFFIXES:
        raise InputError(
            "`format` (--format) is {format}, but the suffix of {path} means another format. "
            "Name the output {suggestion}.",
            format=format,
            path=output,
            suggestion=output.with_suffix(suffixes[format]),
        )
    return format


def _expand_sources(
    sources: Iterable[tuple[Source, SourceKind]],
    format: str,
    options: ClipOptions,
    align: bool,
    failures: list[Message],
) -> list[JobRequest]:
    """Return a request for each file, row or track, and append the errors to `failures`."""
    requests = []
    for source, kind in sources:
        try:
            if kind is SourceKind.DIRECTORY and isinstance(source, Path):
                for path in find_sources(source, options):
                    name = path.relative_to(source).with_suffix("")
                    requests.append(JobRequest(path, options, name))
            elif kind is SourceKind.SHEET and isinstance(source, Path):
                requests += read_spreadsheet(source, format, options, align, failures)
            else:
                requests.append(JobRequest.from_source(source, options))
        except InputError as error:
            failures.append(error.message)
    return requests


def _resolve_options(jobs: Sequence[Job], options: ClipOptions) -> list[Job]:
    """Refuse an explicit option that applies to no job, and keep it explicit only where it does."""
    contexts = [OptionContext(job.source, job.format, job.options) for job in jobs]
    check_options_apply(options.explicit_names, contexts)
    resolved_jobs = []
    for job, context in zip(jobs, contexts, strict=True):
        names = job.options.explicit_names.difference(find_inapplicable_options(context))
        resolved_jobs.append(replace(job, options=replace(job.options, explicit_names=names)))
    return resolved_jobs


def _deduplicate_names(names: Iterable[Path]) -> Iterator[Path]:
    """Yield names that differ even on a case-insensitive file system: a, a-2, a-3."""

    def fold_path(name: Path) -> str:
        return unicodedata.normalize("NFC", str(name)).casefold()

    names = list(names)
    reserved, counts = set(map(fold_path, names)), Counter[str]()
    for name in names:
        unique_name, key = name, fold_path(name)
        counts[key] += 1
        if counts[key] > 1:
            while fold_path(unique_name := Path(f"{name}-{counts[key]}")) in reserved:
                counts[key] += 1
            reserved.add(fold_path(unique_name))
        yield unique_name


def _exclude_input_overwrites(
    jobs: Sequence[Job], sources: Iterable[Source], failures: list[Message]
) -> list[Job]:
    """Return the jobs whose output is no job's input, and append the others to `failures`."""
    inputs = {source for source in sources if isinstance(source, Path)}
    inputs.update(path for job in jobs for path in job.iterate_input_paths())
    input_ids = set(map(get_file_id, inputs)) - {None}
    safe_jobs = []
    for job in jobs:
        if get_file_id(job.output) in input_ids:
            failures.append(
                Message("{path} is also an input. Choose another output name.", path=job.output)
            )
        else:
            safe_jobs.append(job)
    return safe_jobs
