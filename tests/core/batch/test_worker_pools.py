import os
import subprocess
import sys
import time

import pytest

from articulens.core.batch.worker_pools import map_in_workers

SLEEPING_BATCH = """
import sys, tempfile, time
from articulens.core.base.files import write_atomically
from articulens.core.batch.worker_pools import map_in_workers

def write_slowly(name):
    tempfile.mkstemp(".wav")
    with write_atomically(name) as path:
        path.touch()
        sys.stdout.write("started\\n")
        sys.stdout.flush()
        time.sleep(60)

list(map_in_workers(write_slowly, ["a.mp4", "b.mp4"], 2))
"""


def test_results_carry_their_index_and_exceptions_propagate():
    assert dict(map_in_workers(int, ["5", "6", "7"], 2)) == {0: 5, 1: 6, 2: 7}
    with pytest.raises(ValueError, match="seven"):
        list(map_in_workers(int, ["seven"], 2))


def test_the_workers_of_a_killed_parent_exit_and_leave_no_files(tmp_path):
    command, environment = [sys.executable, "-c", SLEEPING_BATCH], {"TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | environment, **pipes) as parent:
        assert parent.stdout.readline().strip() == parent.stdout.readline().strip() == b"started"
        parent.kill()
        start_time = time.monotonic()
        parent.stdout.read()  # The pipe stays open while a worker is alive.
    assert time.monotonic() - start_time < 10
    assert not list(tmp_path.iterdir())
