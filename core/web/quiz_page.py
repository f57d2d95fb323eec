"""The identification test as one web page that needs no network and no other file."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.files import read_text, write_atomically
from .quiz_rounds import QuizRound, assign_speaker_aliases

_TEMPLATE_DIRECTORY = Path(__file__).parent
_SCRIPT_NAMES = ("quiz_csv.js", "quiz_storage.js", "quiz_page.js")
_CHECKSUM_MODULUS = 65521


def write_quiz_page(path: Path, rounds: Sequence[tuple[QuizRound, Mapping[str, Path]]]) -> None:
    """Write the page to `path`. Each round comes with the MP4 files to embed, by label."""
    aliases = assign_speaker_aliases(quiz_round for quiz_round, _ in rounds)
    with write_atomically(path) as temporary_path:
        round_data = [
            {
                "group": quiz_round.group,
                "speaker": aliases[quiz_round.speaker],
                "speakerChecksum": _compute_checksum(quiz_round.speaker),
                "labels": list(videos),
                "videos": [base64.b64encode(v.read_bytes()).decode() for v in videos.values()],
            }
            for quiz_round, videos in rounds
        ]
        test = {"id": zlib.crc32(json.dumps(round_data).encode()), "rounds": round_data}
        # Escaping "<" prevents a label from closing the script element.
        scripts = [f"const test = {json.dumps(test)};".replace("<", "\\u003c")]
        scripts += [read_text(_TEMPLATE_DIRECTORY / name) for name in _SCRIPT_NAMES]
        template = read_text(_TEMPLATE_DIRECTORY / "quiz_page.html")
        page = template.replace("/* script */", "\n".join(scripts))
        temporary_path.write_text(page, encoding="utf-8")


def _compute_checksum(speaker: str) -> int:
    """Return 16 bits by which the page recognises `speaker` in answers from version 0.1."""
    return int.from_bytes(speaker.encode(errors="replace")) % _CHECKSUM_MODULUS
