"""A microphone that is recorded by a subprocess and polled without blocking.

The caller needs no thread or callback, which Blender does not support between an operator's ticks.
No audio is lost while the caller is busy, and a driver that hangs cannot freeze the caller.
"""

import logging
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import IO, cast

import numpy as np

from ..base.errors import InputError
from ..base.messages import Message
from . import microphone_worker
from .buffer import Audio
from .capture import convert_to_mono

_logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
"""The longest wait for the first block, and between two blocks."""
_FLUSH_TIMEOUT_SECONDS = 2
_POLL_INTERVAL_SECONDS = 0.005


class Microphone:
    """A recording of `device`, or else of the system's default. It runs until `close`."""

    def __init__(self, device: str | None = None) -> None:
        self._name = device or Message("default")
        self._process = subprocess.Popen(
            [sys.executable, "-P", microphone_worker.__file__, device or ""],
            # Blender adds the extension's wheels to `sys.path` at run time.
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if _logger.isEnabledFor(logging.DEBUG) else subprocess.DEVNULL,
            bufsize=0,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._last_block_time = time.monotonic()

    def read_block(self) -> Audio | None:
        """Return the oldest unread block, of about 10 ms, or None if there is none yet.

        Raise `InputError` if the device failed, or sent nothing for `_TIMEOUT_SECONDS`.
        """
        if _is_readable(self._output):
            self._last_block_time = time.monotonic()
            return self._read_message()
        if time.monotonic() - self._last_block_time < _TIMEOUT_SECONDS:
            return None
        remedy = Message("Check that it is plugged in and that this program may use it.")
        if sys.platform == "darwin":
            remedy = Message(
                "Allow this program in System Settings > Privacy & Security > Microphone. Blender "
                "can be allowed only from version 5.1."
            )
        raise InputError(
            "The {device} microphone sent no audio for {seconds} s. {remedy}",
            device=self._name,
            seconds=_TIMEOUT_SECONDS,
            remedy=remedy,
        )

    def close(self) -> list[Audio]:
        """Stop recording, and return the blocks that were not yet read."""
        if self._input.closed:
            return []
        blocks = []
        self._input.close()
        deadline = time.monotonic() + _FLUSH_TIMEOUT_SECONDS
        try:
            with suppress(InputError):  # The end of the pipe.
                while time.monotonic() < deadline:
                    if block := self.read_block():
                        blocks.append(block)
                    else:
                        time.sleep(_POLL_INTERVAL_SECONDS)
        finally:
            self._process.kill()
            self._process.wait()
            self._output.close()
        return blocks

    def _read_message(self) -> Audio:
        header = microphone_worker.MESSAGE_HEADER
        rate, byte_count = header.unpack(self._read_bytes(header.size))
        payload = self._read_bytes(byte_count)
        if not rate:
            raise self._create_error(payload.decode())
        return Audio(convert_to_mono(np.frombuffer(payload, np.float32)), rate)

    def _read_bytes(self, byte_count: int) -> bytes:
        data = b""
        while len(data) < byte_count:
            if not (new_data := self._output.read(byte_count - len(data))):
                raise self._create_error(Message("the recording ended"))
            data += new_data
        return data

    def _create_error(self, reason: str) -> InputError:
        return InputError(
            "Cannot record from the {device} microphone ({reason}). Check that it is plugged in "
            "and that this program may use it, or choose another.",
            device=self._name,
            reason=reason,
        )


def read_microphone_blocks(device: str | None = None) -> Iterator[Audio]:
    """Yield the audio of `device`, or else of the system's default, and wait for each block."""
    with closing(Microphone(device)) as microphone:
        while True:
            if block := microphone.read_block():
                yield block
            else:
                time.sleep(_POLL_INTERVAL_SECONDS)


def _is_readable(pipe: IO[bytes]) -> bool:
    """Return True if `pipe` has data or was closed by its writer."""
    if sys.platform == "win32":
        # `select` takes only sockets there, and `os.set_blocking` needs Python 3.12.
        import _winapi
        import msvcrt

        try:
            return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()))[0])
        except BrokenPipeError:
            return True
    return bool(select.select([pipe], [], [], 0)[0])
