"""Measures each feature through the command, Python and the panel's operators."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..training.evaluation.report import Cell, ReportTable
from .inputs import SpeechInput
from .processes import ARTICULENS, ResourceUsage, measure_command, measure_python

OptionValues = Mapping[str, str | float | bool]


@dataclass(frozen=True)
class Feature:
    """An output suffix and the options that select a feature."""

    suffix: str
    options: OptionValues = field(default_factory=dict)
    uses_transcript: bool = False
    uses_saved_track: bool = False
    sizes: Sequence[str] | None = None
    """The input sizes that the feature is used with. None is all."""


FEATURES = {
    "analysis": Feature(".csv"),
    "gmm": Feature(".csv", {"method": "gmm"}),
    "hmm": Feature(".csv", {"method": "hmm"}),
    "ann": Feature(".csv", {"method": "ann"}),
    "alignment": Feature(".csv", uses_transcript=True),
    "video": Feature(".mp4"),
    "track": Feature(".mp4", uses_saved_track=True),
    "captions": Feature(".mp4", {"sounds": "ipa", "waveform": True, "pitch": True}),
    "slow": Feature(".mp4", {"speed": 0.5}),
    "still": Feature(".png", sizes=["word", "minute"]),
    "gif": Feature(".gif", sizes=["word"]),
    "3d": Feature(".mp4", {"view": "3d"}, sizes=["word"]),
}

_PREAMBLE = """
import json, sys
source, output, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
import articulens
"""
_PYTHON_SCRIPT = """
if output.endswith(".csv"):
    articulens.write_track(articulens.analyze(source, **options), output)
else:
    articulens.render(source, output, **options)
"""
_PANEL_SCRIPT = """
import bpy
bpy.context.scene.render.fps = 30
articulens.register()
assert bpy.ops.articulens.import_speech(filepath=source, **options) == {"FINISHED"}
if not output.endswith(".csv"):
    assert bpy.ops.articulens.render_video(filepath=output) == {"FINISHED"}
"""


def _measure_cli(source: Path, output: Path, options: OptionValues) -> ResourceUsage:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    subcommand = "analyze" if output.suffix == ".csv" else "render"
    return measure_command(ARTICULENS, subcommand, source, "-o", output, *flags)


def _measure_script(code: str, source: Path, output: Path, options: OptionValues) -> ResourceUsage:
    return measure_python(_PREAMBLE + code, source, output, json.dumps(options))


INTERFACES = {
    "command": _measure_cli,
    "python": partial(_measure_script, _PYTHON_SCRIPT),
    "panel": partial(_measure_script, _PANEL_SCRIPT),
}


def measure_feature(
    name: str, inputs: Mapping[str, SpeechInput], interfaces: Sequence[str], directory: Path
) -> ReportTable:
    """Measure the feature `name` on each of `inputs` through each of `interfaces`."""
    feature, rows = FEATURES[name], list[Mapping[str, Cell]]()
    for size, speech in inputs.items():
        source, options = speech.audio_path, dict(feature.options)
        if feature.uses_transcript:
            options["text_file"] = str(speech.transcript_path)
        if feature.uses_saved_track:
            _measure_cli(speech.audio_path, source := source.with_suffix(".csv"), {})
        for interface in interfaces:
            output = directory / f"{name}{feature.suffix}"
            usage = INTERFACES[interface](source, output, options)
            output.unlink(missing_ok=True)
            rows.append({"size": size, "interface": interface, **vars(usage)})
    return ReportTable(name, name, rows)
