"""Runs the jobs of a plan. In a batch, a job that fails is reported and the others continue."""

import logging
import shutil
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from ..base.errors import ArticulensError, OutputError, warn_user
from ..base.manifest import (
    OutputState,
    check_output_replaceable,
    get_output_state,
    read_manifest_entry,
    record_written_output,
)
from ..base.messages import Message
from ..base.options import BatchOptions
from ..base.tasks import Progress, Task, collect_warnings, run_task
from ..base.temporary_files import remove_stale_temporary_files
from .fingerprints import JobFingerprinter
from .jobs import Job, Plan

JobRunner = Callable[[Job], Task[object]]
"""Writes the output of a job."""

_MIN_SECONDS_FOR_WORKERS = 5
_FIRST_JOB_SLOWDOWN = 5
"""The first job also loads the libraries and the model."""

_logger = logging.getLogger(__name__)


@dataclass
class Report:
    """The result of `render` or `save_tracks`."""

    made: list[Path] = field(default_factory=list)
    """The outputs that were written."""
    kept: list[Path] = field(default_factory=list)
    """The outputs that were up to date."""
    failures: list[Message] = field(default_factory=list)
    """A message for each source, row or output that failed."""

    def summary(self) -> Message:
        """Return the three counts as one line."""
        return Message(
            "{made} made, {kept} up to date, {failed} failed.",
            made=len(self.made),
            kept=len(self.kept),
            failed=len(self.failures),
        )


@dataclass(frozen=True)
class _ScheduledJob:
    job: Job
    fingerprint: str | None = None
    is_protected: bool = True
    """Whether the output is checked against the manifest, and recorded in it."""
    redo: bool = False


@dataclass(frozen=True)
class JobResult:
    """A finished job, with the reason if it failed."""

    job: Job
    failure: Message | None = None


def run_plan(
    plan: Plan,
    runner: JobRunner,
    options: BatchOptions,
    worker: JobRunner | None = None,
    context: str = "",
) -> Task[Report]:
    """Run the jobs of `plan`. Outside a batch, a failure raises its `ArticulensError`.

    Worker processes run `worker` instead of `runner`; without it, none are started. `context`
    identifies anything else that the outputs depend on.
    """
    if not plan.is_batch and not options.cluster:
        [job] = plan.jobs
        with _guard_output(_ScheduledJob(job, None, plan.has_generated_names, options.redo)):
            yield from runner(job)
        return Report([job.output])

    report, fingerprinter = Report(failures=list(plan.failures)), JobFingerprinter(context)
    pending = deque[_ScheduledJob]()
    for index, job in enumerate(plan.jobs):
        yield Progress("Looking for what is missing", index / len(plan.jobs))
        fingerprint = fingerprinter.compute_fingerprint(job)
        if not options.redo and _check_up_to_date(job.output, fingerprint):
            report.kept.append(job.output)
        else:
            pending.append(_ScheduledJob(job, fingerprint, plan.has_generated_names, options.redo))

    job_count, finished_count = len(pending), 0
    with closing(_run_jobs(pending, runner, options, worker)) as events:
        for event in events:
            if isinstance(event, JobResult):
                finished_count += 1
                if event.failure:
                    report.failures.append(event.failure)
                else:
                    report.made.append(event.job.output)
            yield Progress("Working through the files", finished_count / job_count)
    return report


def _check_up_to_date(output: Path, fingerprint: str | None) -> bool:
    """Return True if `output` was made from the same inputs; warn if it was edited since."""
    entry = read_manifest_entry(output)
    if fingerprint is None or entry is None or entry.fingerprint != fingerprint:
        return False
    state = get_output_state(output)
    if state is OutputState.MODIFIED:
        warn_user("{path} has changed since it was made, so it was kept.", path=output)
    return state is not OutputState.MISSING


@contextmanager
def _guard_output(scheduled: _ScheduledJob) -> Iterator[None]:
    """Keep a file that the user made or edited, or with `redo` a copy of it."""
    output = scheduled.job.output
    if not scheduled.is_protected:
        yield
        return
    if not scheduled.redo:
        check_output_replaceable(output)
    elif get_output_state(output) in (OutputState.MODIFIED, OutputState.UNRECORDED):
        _back_up_output(output)
    with record_written_output(output, scheduled.fingerprint):
        yield


def _back_up_output(output: Path) -> None:
    names = (f"{output.name}{f'.{number}' if number > 1 else ''}.bak" for number in count(1))
    try:
        backup = next(path for path in map(output.with_name, names) if not path.exists())
        (shutil.copytree if output.is_dir() else shutil.copy2)(output, backup)
    except OSError as error:
        raise OutputError(
            "Cannot write {path}: {reason}.", path=output, reason=error.strerror or str(error)
        ) from error
    warn_user(
        "{path} was made or changed outside this batch, so `redo` kept a copy as {backup}.",
        path=output,
        backup=backup.name,
    )


def _run_job(runner: JobRunner, scheduled: _ScheduledJob) -> Task[Message | None]:
    """Run one job of a batch, and return the reason if it fails. Its messages name its file."""
    job, warning_messages = scheduled.job, list[Message]()

    def write_output() -> Task[None]:
        with _guard_output(scheduled):
            yield from runner(job)

    _logger.info("Writing %s", job.output)
    try:
        yield from collect_warnings(write_output(), warning_messages)
        failure = None
    except ArticulensError as error:
        _logger.debug("%s failed", job.display_path, exc_info=True)
        failure = _add_file_name(error.message, job)
    except Exception as error:
        _logger.info("%s failed unexpectedly", job.display_path, exc_info=True)
        failure = Message(
            "{path} failed unexpectedly ({error}). Run the command with --verbose for details.",
            path=job.display_path,
            error=repr(error),
        )
    for message in warning_messages:
        warn_user(_add_file_name(message, job))
    return failure


def _add_file_name(message: Message, job: Job) -> Message:
    name = job.display_path.name
    if name in message or job.output.name in message:
        return message
    return Message("{path}: {reason}", path=name, reason=message)


def _run_jobs(
    pending: deque[_ScheduledJob],
    runner: JobRunner,
    options: BatchOptions,
    worker: JobRunner | None,
) -> Generator[JobResult | Progress, None, None]:
    """Run jobs in this process until the remaining ones justify starting workers."""
    use_workers, slowdown = bool(options.cluster or (options.jobs or 1) > 1), _FIRST_JOB_SLOWDOWN
    while pending and not (use_workers and worker):
        start_time, scheduled = time.monotonic(), pending.popleft()
        yield JobResult(scheduled.job, (yield from _run_job(runner, scheduled)))
        remaining_seconds = (time.monotonic() - start_time) * len(pending) / slowdown
        is_long = len(pending) > 1 and remaining_seconds > _MIN_SECONDS_FOR_WORKERS
        use_workers, slowdown = options.jobs is None and is_long, 1
    if pending and worker:
        yield from _run_in_workers(list(pending), worker, options)


def _run_in_workers(
    pending: list[_ScheduledJob], worker: JobRunner, options: BatchOptions
) -> Generator[JobResult, None, None]:
    from .worker_pools import map_in_workers

    # A worker may have another working directory.
    items = [replace(scheduled, job=_make_paths_absolute(scheduled.job)) for scheduled in pending]
    function = partial(_complete_job, worker)
    results = map_in_workers(function, items, options.jobs, options.cluster, _describe_crash)
    unfinished = {index: scheduled.job for index, scheduled in enumerate(pending)}
    try:
        for index, failure in results:
            yield JobResult(unfinished[index], failure)
            if not failure:
                del unfinished[index]
    finally:
        # Closing kills the workers, which cannot clean up.
        results.close()
        for job in unfinished.values():
            remove_stale_temporary_files(job.output)


def _complete_job(worker: JobRunner, scheduled: _ScheduledJob) -> Message | None:
    return run_task(_run_job(worker, scheduled))


def _describe_crash(scheduled: _ScheduledJob) -> Message:
    return Message(
        "{path} ended the process that ran it, perhaps for lack of memory.",
        path=scheduled.job.display_path,
    )


def _make_paths_absolute(job: Job) -> Job:
    paths = {name: str(path.absolute()) for name, path in job.options.get_file_paths().items()}
    source = job.source_path.absolute() if job.source_path else job.source
    return Job(source, job.output.absolute(), job.format, replace(job.options, **paths))
