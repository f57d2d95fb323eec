"""Measures the latency of `articulens stream`, with audio sent in real time."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import numpy as np
import soundfile

from ..core.base.choices import MethodName
from ..core.base.timing import FRAME_RATE, frames_to_seconds
from ..training.evaluation.report import Cell, ReportTable
from .inputs import SpeechInput
from .processes import ARTICULENS


def measure_live_latency(speech: SpeechInput) -> ReportTable:
    """Measure each method's delay from a frame's audio to its line of JSON."""
    samples, rate = soundfile.read(speech.audio_path, dtype="int16")
    rows = [{"method": name, **_measure_stream(samples, rate, name)} for name in MethodName]
    return ReportTable("live", "Live, from a frame's audio to its JSON line", rows)


def _measure_stream(samples: np.ndarray, rate: int, method: str) -> dict[str, Cell]:
    command = [ARTICULENS, "stream", "--method", method, "--rate", str(rate)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert process.stdin and process.stdout
    with ThreadPoolExecutor(1) as executor, process.stdin as pipe:
        # A second of silence first keeps the start-up out of the latency.
        pipe.write(bytes(2 * rate))
        process.stdout.readline()
        future = executor.submit(_record_line_times, process.stdout)
        start = _send_in_real_time(pipe, samples, rate)
    _, _, usage = os.wait4(process.pid, 0)
    frame_count = len(samples) * FRAME_RATE // rate
    line_times = future.result()[FRAME_RATE - 1 :][:frame_count]
    latencies_ms = 1000 * (line_times - start - frames_to_seconds(np.arange(frame_count)))
    cpu_fraction = (usage.ru_utime + usage.ru_stime) / frames_to_seconds(len(samples), rate)
    return {
        "median latency, ms": round(np.median(latencies_ms)),
        "maximum latency, ms": round(latencies_ms.max()),
        "fraction of one core, start-up included": cpu_fraction,
    }


def _send_in_real_time(pipe: IO[bytes], samples: np.ndarray, rate: int) -> float:
    """Send each 10 ms of `samples` once they have elapsed, and return the start time."""
    start, block_size = time.perf_counter(), rate // FRAME_RATE
    for offset in range(0, len(samples), block_size):
        due = start + frames_to_seconds(offset + block_size, rate)
        time.sleep(max(due - time.perf_counter(), 0))
        pipe.write(samples[offset : offset + block_size].tobytes())
    return start


def _record_line_times(stream: IO[bytes]) -> np.ndarray:
    times = []
    while data := stream.read(1 << 16):
        times += [time.perf_counter()] * data.count(b"\n")
    return np.array(times)
