"""Maps a function over items in other processes: on local cores by joblib, or on a Dask cluster.

The add-on never imports this module, so the extension needs neither library.
"""

import logging
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, partial
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from ..base.errors import ArticulensError, ArticulensWarning, InputError, warn_user
from ..base.files import create_temporary_directory
from ..base.messages import Message
from ..base.temporary_files import remove_active_temporary_files

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_SECONDS = 15

_logger = logging.getLogger(__name__)
_package_logger = logging.getLogger(__name__.partition(".core.")[0])
_worker_directories: set[str] = set()
"""In a worker: the temporary directories that its parent would delete."""


class WorkerCrashError(ArticulensError):
    """An item repeatedly killed the worker process that had it."""


@dataclass(frozen=True)
class _Reply:
    """The result of one call in a worker, with the warnings and log records that it issued."""

    value: Any
    warnings: list[Message]
    log_records: list[logging.LogRecord]


_Replies = Generator[tuple[int, _Reply | None], None, None]
"""Each item's index with its reply, or with None if it killed its worker."""


def map_in_workers(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    worker_count: int | None = None,
    cluster: str | None = None,
    on_crash: Callable[[Item], Result] | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Yield `(index, function(items[index]))` in order of completion. All must be picklable.

    `worker_count` defaults to the number of cores; `cluster` is a Dask scheduler's address. The
    workers' exceptions, warnings and logs are issued here. An item that kills its worker gives
    `on_crash(item)`, or else raises `WorkerCrashError`. Closing the generator ends the workers.
    """
    call = partial(_call_and_capture, function, _package_logger.getEffectiveLevel())
    if cluster:
        replies = _map_on_cluster(call, items, cluster)
    else:
        replies = _map_on_cores(call, items, worker_count)
    with closing(replies):
        for index, reply in replies:
            if reply is not None:
                for record in reply.log_records:
                    logging.getLogger(record.name).handle(record)
                for message in reply.warnings:
                    warn_user(message)
                yield index, reply.value
            elif on_crash:
                yield index, on_crash(items[index])
            else:
                raise WorkerCrashError("A worker process ended, perhaps for lack of memory.")


def count_cores() -> int:
    """Return the number of cores that this process may use, also within a container."""
    from joblib import cpu_count

    return cpu_count()


def _call_and_capture(function: Callable[[Any], Any], log_level: int, item: Any) -> _Reply:
    records = SimpleQueue[logging.LogRecord]()
    previous = _package_logger.level, _package_logger.propagate, _package_logger.handlers
    _package_logger.setLevel(log_level)
    _package_logger.propagate, _package_logger.handlers = False, [QueueHandler(records)]
    try:
        with warnings.catch_warnings(
            record=True, action="always", category=ArticulensWarning
        ) as log:
            value = function(item)
            caught = [entry.message for entry in log]
            for warning in caught:
                if not isinstance(warning, ArticulensWarning):
                    _logger.info("%r", warning)
    finally:
        level, _package_logger.propagate, _package_logger.handlers = previous
        _package_logger.setLevel(level)
    messages = [warning.message for warning in caught if isinstance(warning, ArticulensWarning)]
    return _Reply(value, messages, [records.get() for _ in range(records.qsize())])


def _map_on_cores(
    call: Callable[[Any], _Reply], items: Sequence[Any], count: int | None
) -> _Replies:
    """Map in a local pool. The parent deletes the workers' temporary directory with any audio."""
    from joblib import delayed

    # Workers inherit sys.path, where Blender has put a `bpy` that works only after its start-up.
    sys.path.sort(key=lambda entry: Path(entry, "bpy", "ops.py").exists())
    # With one job, joblib would call the function in this process.
    count = max(2, min(count or count_cores(), len(items)))
    _logger.info("Starting %d workers for %d items", count, len(items))
    pending = dict(enumerate(items))
    with create_temporary_directory() as directory:
        create_task = delayed(partial(_call_in_directory, call, directory))

        def run_pending(indices: list[int]) -> _Replies:
            tasks = [create_task(index, pending[index]) for index in indices]
            replies = _create_pool(count)(tasks)
            try:
                for index, reply in replies:
                    del pending[index]
                    yield index, reply
            except BrokenExecutor:
                _logger.info("A worker ended unexpectedly", exc_info=True)
            finally:
                with warnings.catch_warnings(action="ignore"):  # joblib warns of cancelled tasks.
                    replies.close()

        while pending_count := len(pending):
            yield from run_pending(list(pending))
            # A dead worker breaks the whole pool. If no item finished, try the first one alone.
            if len(pending) == pending_count:
                yield from run_pending([index := next(iter(pending))])
                if index in pending:
                    del pending[index]
                    yield index, None


def _create_pool(worker_count: int) -> Any:
    from joblib import Parallel

    return Parallel(
        worker_count,
        backend="loky",
        return_as="generator_unordered",
        initializer=_initialize_worker,
        initargs=(_get_liveness_pipe()[0],),
    )


@cache
def _get_liveness_pipe() -> tuple[Any, Any]:
    """Return a pipe whose write end this process alone holds, so its exit gives readers EOF."""
    return multiprocessing.Pipe(duplex=False)


def _initialize_worker(liveness_pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the parent ends the workers.
    threading.Thread(target=_exit_with_parent, args=(liveness_pipe,), daemon=True).start()


def _exit_with_parent(liveness_pipe: Any) -> None:
    """Block until the parent has ended, then delete this worker's temporary files and exit."""
    with suppress(EOFError, OSError):
        liveness_pipe.recv_bytes()
    for directory in list(_worker_directories):
        shutil.rmtree(directory, ignore_errors=True)
    remove_active_temporary_files()
    os._exit(1)


def _call_in_directory(
    call: Callable[[Any], _Reply], directory: str, index: int, item: Any
) -> tuple[int, _Reply]:
    """Call with `directory` as the default directory for temporary files."""
    _worker_directories.add(directory)
    previous_directory, tempfile.tempdir = tempfile.tempdir, directory
    try:
        return index, call(item)
    finally:
        tempfile.tempdir = previous_directory


def _map_on_cluster(call: Callable[[Any], _Reply], items: Sequence[Any], address: str) -> _Replies:
    """Map on a Dask cluster, whose scheduler gives a dead worker's items to the others."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError("`cluster` needs Dask. Install articulens[cluster].") from error
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address}. Check the address.", address=address
        ) from error
    with client:
        indices = {f"articulens-{client.id}-{index}": index for index in range(len(items))}
        futures = client.map(partial(_call_on_one_thread, call), items, key=list(indices))
        for future in as_completed(futures, loop=client.loop):
            try:
                reply = future.result()
            except KilledWorker:
                reply = None
            yield indices[future.key], reply
            future.release()


def _call_on_one_thread(call: Callable[[Any], _Reply], item: Any) -> _Reply:
    """Call on the same thread each time: Dask has several, and bpy must stay on one."""
    return _get_single_thread().submit(call, item).result()


@cache
def _get_single_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1)
