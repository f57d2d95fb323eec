"""Mouth shapes as Rhubarb Lip Sync 1.14 writes them, for 2D programs that read its files."""

import json
from pathlib import Path
from xml.sax.saxutils import escape

from ..animation.visemes import compute_mouth_cues
from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label, Track

_DEFAULT_DAT_FPS = 24
_PRESTON_BLAIR_NAMES = dict(
    zip("ABCDEFGHX", ["MBP", "etc", "E", "AI", "O", "U", "FV", "L", "rest"], strict=True)
)


def write_tsv(track: Track, path: Path) -> None:
    """Write the start in seconds and the shape of each cue, separated by a tab."""
    rows = [f"{cue.start:.2f}\t{cue.text}" for cue in compute_mouth_cues(track)]
    _write_lines(path, *rows, f"{track.duration:.2f}\tX")


def write_xml(track: Track, path: Path, sound_file: str = "") -> None:
    """Write Rhubarb's XML. `sound_file` is the name of the recording."""
    _write_lines(
        path,
        '<?xml version="1.0" encoding="utf-8"?>',
        "<rhubarbResult>",
        "  <metadata>",
        f"    <soundFile>{escape(''.join(filter(str.isprintable, sound_file)))}</soundFile>",
        f"    <duration>{track.duration:.2f}</duration>",
        "  </metadata>",
        "  <mouthCues>",
        *(
            f'    <mouthCue start="{cue.start:.2f}" end="{cue.end:.2f}">{cue.text}</mouthCue>'
            for cue in compute_mouth_cues(track)
        ),
        "  </mouthCues>",
        "</rhubarbResult>",
    )


def write_json(track: Track, path: Path, sound_file: str = "") -> None:
    """Write Rhubarb's JSON. `sound_file` is the name of the recording."""
    # The layout is Rhubarb's, since some importers parse it with regular expressions.
    _write_lines(
        path,
        "{",
        '  "metadata": {',
        f'    "soundFile": {json.dumps(sound_file)},',
        f'    "duration": {track.duration:.2f}',
        "  },",
        '  "mouthCues": [',
        ",\n".join(
            f'    {{ "start": {cue.start:.2f}, "end": {cue.end:.2f}, "value": "{cue.text}" }}'
            for cue in compute_mouth_cues(track)
        ),
        "  ]",
        "}",
    )


def write_dat(track: Track, path: Path, fps: float | None = None) -> None:
    """Write a Moho switch file with the shapes A to H and X, at `fps` or 24."""
    switches = _compute_switches(compute_mouth_cues(track), fps or _DEFAULT_DAT_FPS)
    _write_lines(
        path,
        "MohoSwitch1",
        *(f"{frame_number} {shape}" for frame_number, shape in switches.items()),
    )


def write_preston_blair_dat(track: Track, path: Path, fps: float | None = None) -> None:
    """Write a Moho switch file with Preston Blair's shape names, at `fps` or 24."""
    switches = _compute_switches(compute_mouth_cues(track), fps or _DEFAULT_DAT_FPS).items()
    _write_lines(
        path,
        "MohoSwitch1",
        *(f"{frame_number} {_PRESTON_BLAIR_NAMES[shape]}" for frame_number, shape in switches),
    )


def _compute_switches(cues: list[Label], fps: float) -> dict[int, str]:
    """Return the shape that starts on each frame. Closed lips win a tie, else the first cue."""

    def get_frame_number(seconds: float) -> int:
        return 1 + int(frames_to_seconds(fps * round(seconds_to_frames(seconds))))

    shapes: dict[int, str] = {}
    for cue in cues:
        first = get_frame_number(cue.start)
        if first not in shapes or cue.text == "A":
            shapes[first] = cue.text
        elif get_frame_number(cue.end) > first + 1:
            # Rhubarb drops this cue, which shows the wrong shape for its whole duration.
            shapes[first + 1] = cue.text
    return shapes | {max(get_frame_number(cues[-1].end), max(shapes) + 1): "X"}


def _write_lines(path: Path, *lines: str) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
