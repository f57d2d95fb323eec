"""The `articulens stream` command."""

import os
import stat
import sys
from contextlib import suppress
from typing import Any

import click

from ..core.base.options import AnalysisOptions
from .flags import add_option_flags

_ANALYSIS_OPTION_NAMES = ("method", "model", "language")


@click.command("stream")
@click.argument("pipe", type=click.File("rb"), required=False)
@add_option_flags(AnalysisOptions, only=_ANALYSIS_OPTION_NAMES)
@click.option("--rate", type=int, metavar="HZ", help="Read raw 16-bit mono samples at this rate.")
@click.option("--device", metavar="NAME", help="A microphone; by default the system's choice.")
@click.option("--list-devices", is_flag=True, help="List the microphones, and exit.")
def command(
    pipe: Any, rate: int | None, device: str | None, list_devices: bool, **options: Any
) -> None:
    """Print the movement of live speech, a JSON line for every 10 ms.

    It reads WAV from PIPE or from standard input. With nothing piped in, it records from the
    microphone until Ctrl-C.
    """
    from ..core.audio.capture import read_pipe_blocks
    from ..core.audio.microphone import read_microphone_blocks
    from ..core.audio.microphone_worker import list_microphones
    from ..core.estimation.live import Live
    from ..core.formats.track_lines import format_json_lines

    if list_devices:
        if any(value is not None for value in (pipe, rate, device, *options.values())):
            raise click.UsageError("--list-devices takes no other flag and no PIPE.")
        lines = [f"{name}\t{description}" for name, description in list_microphones().items()]
        click.echo("\n".join(lines) or "No microphone was found.", err=not lines)
        return
    if not (pipe or device or stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)):
        pipe = sys.stdin.buffer
    if (device if pipe else rate) is not None:
        raise click.UsageError("--device is for a microphone, and --rate for a pipe.")
    live = Live(**options)

    def print_frames(track: Any) -> None:
        click.echo(format_json_lines(track, live.frames - len(track)), nl=False)

    with suppress(KeyboardInterrupt):
        blocks = (
            read_pipe_blocks(pipe, rate, live.get_missing_seconds)
            if pipe
            else read_microphone_blocks(device)
        )
        for block in blocks:
            if track := live.feed(block.samples, block.rate):
                print_frames(track)
    print_frames(live.close())
