"""Measures a process from its start to its exit. This needs Linux or macOS."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ARTICULENS = Path(sys.executable).with_name("articulens")

_RSS_UNITS_PER_MIB = 1 << (20 if sys.platform == "darwin" else 10)


@dataclass(frozen=True, order=True)
class ResourceUsage:
    """The wall time, the mean number of busy cores, and the peak memory of the largest process."""

    seconds: float
    cores: float
    mebibytes: int


def measure_command(*command: object, run_count: int = 1) -> ResourceUsage:
    """Run `command` `run_count` times, and return the usage of the fastest run."""
    return min(_run_process([str(argument) for argument in command]) for _ in range(run_count))


def measure_python(code: str, *arguments: object, run_count: int = 1) -> ResourceUsage:
    """Measure a Python process that runs `code` with `arguments`."""
    return measure_command(sys.executable, "-c", code, *arguments, run_count=run_count)


def _run_process(command: list[str]) -> ResourceUsage:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    cores = (usage.ru_utime + usage.ru_stime) / seconds
    return ResourceUsage(seconds, cores, usage.ru_maxrss // _RSS_UNITS_PER_MIB)
