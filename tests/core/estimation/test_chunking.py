import threading
import time

import numpy as np

from articulens.core.base.tasks import run_task
from articulens.core.estimation.chunking import HOP_SAMPLES, map_chunks


def test_chunks_tile_the_recording_and_no_thread_outlives_a_step():
    def get_bounds(chunk):
        time.sleep(0.005)
        return chunk.recording_frames.start, chunk.recording_frames.stop

    def record_threads(progress):
        new_threads.update(set(threading.enumerate()) - initial_threads)

    initial_threads, new_threads = set(threading.enumerate()), set()
    samples = np.zeros(28_001 * HOP_SAMPLES, np.float32)
    task = map_chunks(samples, get_bounds, "Analysing")
    starts, stops = zip(*run_task(task, record_threads), strict=True)
    assert (*starts, 28_001) == (0, *stops)
    assert not new_threads
