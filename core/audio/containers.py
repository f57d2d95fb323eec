"""Opening of audio and video files for reading, on PyAV 18 and 19."""

import errno
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer

from .headers import is_adpcm_wav, is_wav, is_wav_length_understated

_MIN_WAV_PACKET_BYTES, _WAV_PACKET_BYTES = 1024, 32768
# PyAV 18 raises on tags that are not UTF-8 by default. PyAV 19 never does, and has no such keyword.
_TAG_KEYWORDS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def open_container(file: BinaryIO, **options: str) -> InputContainer:
    """Open `file` by its content, passing the demuxer `options` to FFmpeg."""
    # Without the whitelist, a playlist named .wav would open other files.
    options |= {"protocol_whitelist": "none", "max_probe_packets": "1"}
    # PyAV 19 warns of options that the demuxer does not use.
    if is_wav(file):
        # An ADPCM decoder drops the rest of a packet after an invalid block, with no error.
        packet_bytes = _MIN_WAV_PACKET_BYTES if is_adpcm_wav(file) else _WAV_PACKET_BYTES
        options["max_size"] = str(packet_bytes)
        options["ignore_length"] = str(int(is_wav_length_understated(file)))
    file.seek(0)

    def seek_file(offset: int, whence: int) -> int:
        # A damaged length leads to an invalid offset, which FFmpeg handles if given an error code.
        try:
            return file.seek(offset, whence)
        except (OSError, ValueError):
            return -errno.EINVAL

    # A file object with no `name` keeps FFmpeg from guessing the format from the suffix.
    unnamed_file: Any = SimpleNamespace(read=file.read, seek=seek_file, tell=file.tell)
    container = av.open(unnamed_file, "r", container_options=options, **_TAG_KEYWORDS)
    return cast(InputContainer, container)
