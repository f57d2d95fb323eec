"""Frames as JSON lines, for a program that reads them as a stream."""

import json

from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Track


def format_json_lines(track: Track, first_frame: int) -> str:
    """Return a JSON line for each frame: `time` in seconds, the channels, `phone` (IPA or null)."""
    phones: list[str | None] = [None] * len(track)
    for phone in track.phones:
        for frame in range(len(track))[
            round(seconds_to_frames(phone.start)) : round(seconds_to_frames(phone.end))
        ]:
            phones[frame] = phone.text
    rows = track.to_array(track.channels).astype(float).round(4).tolist()
    frames = (
        {
            "time": frames_to_seconds(frame),
            **dict(zip(track.channels, row, strict=True)),
            "phone": phone,
        }
        for frame, (row, phone) in enumerate(zip(rows, phones, strict=True), first_frame)
    )
    return "".join(json.dumps(frame, separators=(",", ":")) + "\n" for frame in frames)
