"""The process that records a microphone for `microphone.Microphone`.

It is run by its path and imports nothing from Articulens, whose package name differs in Blender.
It writes messages to standard output, and exits when standard input is closed.

Linux uses FFmpeg's ALSA input, since PortAudio is not bundled there. macOS uses PortAudio, since
FFmpeg's AVFoundation input drops unread buffers and waits for ever without permission. Windows uses
PortAudio for the system's default device, which DirectShow does not identify, and DirectShow for
named devices.
"""

import os
import platform
import signal
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from queue import Queue, SimpleQueue
from threading import Thread

import av
import numpy as np
from av.error import FFmpegError

MESSAGE_HEADER = struct.Struct("<II")
"""The sample rate in Hz and the payload's size in bytes.

The payload is mono float32 samples. With a rate of 0 it is the cause of an error, in UTF-8.
"""

_BLOCKS_PER_SECOND = 100
_MAX_QUEUED_BLOCKS = 300 * _BLOCKS_PER_SECOND
_DIRECTSHOW_BUFFER_MS = 20
_PORTAUDIO_BLOCK_SAMPLES = 512

Blocks = Iterator[tuple[np.ndarray, int]]
"""Float32 samples, (sample_count, channel_count), with their rate in Hz."""


def list_microphones() -> dict[str, str]:
    """Return the description of each audio input device by its name."""
    driver = {"win32": "dshow", "darwin": "avfoundation"}.get(sys.platform, "alsa")
    if driver == "alsa":
        _configure_alsa()
    try:
        devices = av.enumerate_input_devices(driver)
    except FFmpegError:
        return {}
    # ALSA reports no media types. In DirectShow that marks a virtual camera that is not running.
    return {
        device.name: device.description
        for device in devices
        if (device.name != "null" if driver == "alsa" else "audio" in device.media_types)
    }


def read_device_blocks(device: str | None) -> Blocks:
    """Yield the audio of `device`, a name or a description, or else of the system's default."""
    if sys.platform == "darwin":
        name = list_microphones().get(device, device) if device not in (None, "default") else None
        return _skip_leading_silence(_read_portaudio_blocks(name))
    if sys.platform == "win32":
        if device is None:
            return _read_portaudio_blocks(None)
        buffer_option = {"audio_buffer_size": str(_DIRECTSHOW_BUFFER_MS)}
        return _read_ffmpeg_blocks("dshow", f"audio={device}", buffer_option)
    _configure_alsa()
    return _read_ffmpeg_blocks("alsa", device or "default", {})


def _read_portaudio_blocks(name: str | None) -> Blocks:
    import sounddevice

    # A callback has an unbounded queue behind it; a blocking read has only PortAudio's buffer.
    blocks = SimpleQueue[np.ndarray]()
    with sounddevice.InputStream(
        device=name,
        channels=min(sounddevice.query_devices(name, "input")["max_input_channels"], 2),
        dtype="float32",
        blocksize=_PORTAUDIO_BLOCK_SAMPLES,
        latency="low",
        callback=lambda samples, *_: blocks.put(samples.copy()),
    ) as stream:
        while True:
            yield blocks.get(), round(stream.samplerate)


def _skip_leading_silence(blocks: Blocks) -> Blocks:
    """Drop the zeros that macOS delivers without permission, so that the parent times out."""
    for samples, rate in blocks:
        if samples.any():
            yield samples, rate
            yield from blocks


def _read_ffmpeg_blocks(driver: str, url: str, options: dict[str, str]) -> Blocks:
    # By default FFmpeg buffers several seconds while it probes the stream.
    options = {"analyzeduration": "1", "max_probe_packets": "1", **options}
    converter = av.AudioResampler("flt", threads=1)
    with av.open(url, "r", driver, container_options=options) as container:
        codec, data = container.streams.audio[0].codec_context, b""
        # ALSA's packets are as short as the device allows, and every block has a fixed cost.
        min_byte_count = max((codec.bit_rate or 0) // (8 * _BLOCKS_PER_SECOND), 1)
        for packet in container.demux(audio=0):
            data += bytes(packet)
            if len(data) >= min_byte_count:
                for frame in codec.decode(av.Packet(data)):
                    for block in converter.resample(frame):
                        yield block.to_ndarray().reshape(block.samples, -1), block.sample_rate
                data = b""


def _configure_alsa() -> None:
    """Point PyAV's bundled ALSA at the system's configuration and plug-ins."""
    os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
    library_directories = [f"lib/{platform.machine()}-linux-gnu", "lib64", "lib"]
    plugin_directories = [Path("/usr", name, "alsa-lib") for name in library_directories]
    os.environ.setdefault("ALSA_PLUGIN_DIR", str(max(plugin_directories, key=Path.is_dir)))


def main() -> None:
    """Record the device that the first argument names. An empty name means the default."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The queue keeps the device drained while the parent is too busy to read the pipe.
    messages = Queue[tuple[int, bytes] | None](_MAX_QUEUED_BLOCKS)

    def record_device() -> None:
        try:
            for samples, rate in read_device_blocks(sys.argv[1] or None):
                messages.put((rate, samples.mean(axis=1).astype(np.float32).tobytes()))
        except Exception as error:
            cause = getattr(error, "strerror", None) or str(error)
            messages.put((0, cause.encode(errors="replace")))
        messages.put(None)

    def wait_for_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        messages.put(None)

    # On Windows a pending read of standard input can block the loading of a DLL, so load first.
    if sys.platform == "win32":
        import sounddevice  # noqa: F401
    for target in (record_device, wait_for_parent):
        Thread(target=target, daemon=True).start()
    try:
        for rate, payload in iter(messages.get, None):
            sys.stdout.buffer.write(MESSAGE_HEADER.pack(rate, len(payload)) + payload)
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # A normal exit could wait for a thread that is blocked in the driver.


if __name__ == "__main__":
    main()
