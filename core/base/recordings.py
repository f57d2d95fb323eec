"""Recognition of recordings by suffix and by file signature, without a decoder."""

import re
from contextlib import suppress
from pathlib import Path

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus"),
    *(".caf", ".amr", ".3gp", ".wma", ".au", ".sph", ".aifc", ".w64", ".rf64"),
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".mpg")
RECORDING_SUFFIXES = AUDIO_SUFFIXES + VIDEO_SUFFIXES
EMA_SUFFIXES = (".pos", ".mat", ".ema", ".est", ".txy", ".npz")

_SIGNATURE = re.compile(
    rb"""
    (RIF[FX]|RF64|BW64)....(WAVE|AVI\ ) | riff\x2e\x91 | FORM....AIF[FC] | fLaC | OggS\0
    | caff\0 | \#!AMR | \.snd\0 | NIST_1A | FLV\x01 | ID3[\x02-\x04]
    | \0...(ftyp|moov|mdat|wide)   # MP4 and QuickTime
    | \x1a\x45\xdf\xa3             # Matroska and WebM
    | \x30\x26\xb2\x75             # ASF
    | \0\0\x01\xba                 # MPEG program stream
    | \xff[\xe2\xe3\xf0-\xfd]      # MPEG audio and ADTS, but not the UTF-16 mark FF FE
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGNATURE_BYTE_COUNT = 12


def has_recording_signature(path: Path) -> bool:
    """Return True if `path` is a readable file that starts like an audio or video container."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_SIGNATURE.match(file.read(_SIGNATURE_BYTE_COUNT)))
    return False
