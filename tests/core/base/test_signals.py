import os
import subprocess
import sys

import pytest

# The audit hook interrupts each module import that Blender's start-up runs.
INTERRUPTED_IMPORT = """
import signal, sys
from articulens.api.backends import require_blender
from articulens.core.base.messages import Message

def interrupt(event, arguments):
    if is_interrupting and event == "import" and arguments[0].startswith(("bpy.", "_bpy", "bl_")):
        signal.raise_signal(signal.SIGINT)

is_interrupting = True
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
try:
    require_blender(Message("A .blend file"))
except KeyboardInterrupt:
    is_interrupting = False
    sys.exit(3)
"""


@pytest.mark.blender
@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signals")
def test_ctrl_c_during_blenders_start_up_is_raised_after_it():
    result = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], capture_output=True)
    assert (result.returncode, result.stderr) == (3, b"")
