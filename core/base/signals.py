"""Defers the signals that stop the process."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .tasks import STOP_SIGNALS


@contextmanager
def defer_stop_signals() -> Iterator[None]:
    """Deliver Ctrl-C and other stop signals after the block, for code that cannot unwind."""
    received: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in STOP_SIGNALS
        if is_main_thread and callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
