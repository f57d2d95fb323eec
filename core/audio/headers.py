"""Facts about a file's structure that FFmpeg does not report, read from its headers."""

import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

_ADPCM_FORMAT_TAGS = (0x0002, 0x0011)
_MATROSKA_SEGMENT_ID = b"\x18\x53\x80\x67"
_MAX_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
_OGG_END_OF_STREAM_FLAG = 4
_ZERO_FILL = bytes(512)
"""The end of a file that an interrupted copy allocated and never wrote."""
_PLACEHOLDER_MARGIN_BYTES = 1 << 20
"""A program that writes a WAV to a pipe declares a length this near to 2 or 4 GiB."""


def is_wav(file: BinaryIO) -> bool:
    """Return True if `file` is a WAV in any byte order, RF64 included."""
    return bool(re.fullmatch(rb"(RIFF|RIFX|RF64|BW64)....WAVE", _read_at(file, 0, 12), re.DOTALL))


def is_big_endian_wav(file: BinaryIO) -> bool:
    """Return True if `file` is a RIFX WAV, whose samples FFmpeg takes for little-endian."""
    return _read_at(file, 0, 4) == b"RIFX"


def is_adpcm_wav(file: BinaryIO) -> bool:
    """Return True if the WAV `file` holds Microsoft or IMA ADPCM, as voice recorders write."""
    chunks = _iterate_chunks(file, "<")
    start = next((start for name, start, _ in chunks if name == b"fmt "), 0)
    return int.from_bytes(_read_at(file, start, 2), "little") in _ADPCM_FORMAT_TAGS


def is_wav_length_understated(file: BinaryIO) -> bool:
    """Return True if a WAV's samples continue past the length that its header declares."""
    end = _find_wav_data_end(file)
    return end is not None and not re.fullmatch(rb"|[A-Za-z_][\w ]{2}", _read_at(file, end, 3))


def is_wide_little_endian_aiff(file: BinaryIO) -> bool:
    """Return True for an AIFF-C of type `sowt` that is not 16-bit, which FFmpeg reads as 16."""
    if _read_at(file, 8, 4) != b"AIFC":
        return False
    for name, start, _ in _iterate_chunks(file, ">"):
        if name == b"COMM":
            fields = _read_at(file, start, 22)
            return fields[18:] == b"sowt" and not 8 < int.from_bytes(fields[6:8]) <= 16
    return False


def is_index_missing(file: BinaryIO) -> bool:
    """Return True if an M4A, MP4 or MOV ends before its index (the `moov` box) does."""
    return _read_at(file, 4, 4) == b"ftyp" and not any(
        name == b"moov" and end <= _get_size(file) for name, end in _iterate_mp4_boxes(file)
    )


def has_mp3_frame_count(file: BinaryIO) -> bool:
    """Return True if an MP3 declares its length. Otherwise FFmpeg estimates it from the size."""
    offset = 0
    while (tag := _read_at(file, offset, 10)).startswith(b"ID3"):
        offset += 10 + sum(byte << 7 * index for index, byte in enumerate(tag[:5:-1]))
    return bool(re.search(b"Xing|Info|VBRI", _read_at(file, offset, 64)))


def is_container_truncated(file: BinaryIO) -> bool:
    """Return True if a WAV, AVI, MP4, Ogg or Matroska `file` ends inside one of its structures."""
    size, signature = _get_size(file), _read_at(file, 0, 12)
    if is_wav(file):
        # The pad byte after an odd number of bytes is often omitted.
        return (_find_wav_data_end(file) or 0) > size + 1
    if signature[8:] == b"AVI ":
        length = int.from_bytes(signature[4:8], "little")
        return not _is_placeholder_length(length) and length > size
    if signature[4:8] == b"ftyp":
        return any(name == b"mdat" and end > size for name, end in _iterate_mp4_boxes(file))
    if signature.startswith(b"OggS"):
        return _is_last_ogg_page_incomplete(file)
    if signature.startswith(b"\x1a\x45\xdf\xa3"):
        return _is_last_matroska_element_incomplete(file)
    return False


def _get_size(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def _read_at(file: BinaryIO, offset: int, byte_count: int) -> bytes:
    file.seek(min(offset, _get_size(file)))
    return file.read(byte_count)


def _iterate_chunks(file: BinaryIO, byte_order: str) -> Iterator[tuple[bytes, int, int]]:
    """Yield the name, payload offset and payload length of each chunk of a WAV or AIFF."""
    offset = 12
    while len(header := _read_at(file, offset, 8)) == 8:
        name, length = struct.unpack(f"{byte_order}4sI", header)
        yield name, offset + 8, length
        offset += 8 + length + length % 2


def _find_wav_data_end(file: BinaryIO) -> int | None:
    """Return the offset after a WAV's `data` chunk, or None if the header declares no length."""
    long_length = None
    for name, start, length in _iterate_chunks(file, ">" if is_big_endian_wav(file) else "<"):
        if name == b"ds64":
            long_length = int.from_bytes(_read_at(file, start + 8, 8), "little")
        elif name == b"data":
            if long_length is None and _is_placeholder_length(length):
                return None
            length = length if long_length is None else long_length
            return start + length + length % 2
    return None


def _is_placeholder_length(length: int) -> bool:
    return any(abs(length - limit) < _PLACEHOLDER_MARGIN_BYTES for limit in (1 << 31, 1 << 32))


def _iterate_mp4_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield the name and end offset of each top-level box."""
    offset = 0
    while len(header := _read_at(file, offset, 16)) == 16:
        length, name, long_length = struct.unpack(">I4sQ", header)
        # A length of 1 stands for the 64-bit length, and 0 for the rest of the file.
        offset += (long_length if length == 1 else length) or _get_size(file) - offset
        yield name, offset


def _is_last_ogg_page_incomplete(file: BinaryIO) -> bool:
    # The end-of-stream flag alone is no evidence, because some voice recorders never set it.
    tail = _read_at(file, max(0, _get_size(file) - _MAX_OGG_PAGE_BYTES), _MAX_OGG_PAGE_BYTES)
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    if page.endswith(_ZERO_FILL) and not page[5] & _OGG_END_OF_STREAM_FLAG:
        return True
    table_end = 27 + page[26]
    return len(page) < table_end + sum(page[27:table_end])


def _is_last_matroska_element_incomplete(file: BinaryIO) -> bool:
    offset = 0
    while header := _read_at(file, offset, 12):
        id_width = _get_ebml_width(header)
        if id_width > 4:
            return False
        size_width = _get_ebml_width(header[id_width:])
        unknown_size = (1 << 7 * size_width) - 1
        size = int.from_bytes(header[id_width:][:size_width]) & unknown_size
        # A live recording leaves the size of a segment or cluster unknown. Its children follow.
        offset += id_width + size_width + (0 if size == unknown_size else size)
        if header.startswith(_MATROSKA_SEGMENT_ID) and size != unknown_size:
            break
    return offset > _get_size(file)


def _get_ebml_width(field: bytes) -> int:
    """Return the number of bytes of the variable-length integer at the start of `field`."""
    return 9 - int.from_bytes(field[:1]).bit_length()
