"""Compares `render` with Blender's fastest engine, on the same scene at 720p."""

import timeit
from pathlib import Path

import av
import numpy as np

from ..core.scene.display_list import Polygon
from ..core.video.skia_objects import create_path, skia
from ..training.evaluation.report import Cell, ReportTable
from .inputs import SpeechInput
from .processes import ARTICULENS, measure_command, measure_python

_WORKBENCH_FRAME_COUNT = 30
_WORKBENCH_SCRIPT = """
import sys, time
from pathlib import Path
import bpy

blend, frames, result = sys.argv[1:]
bpy.ops.wm.open_mainfile(filepath=blend)
scene = bpy.context.scene
scene.render.engine, scene.display.render_aa = "BLENDER_WORKBENCH", "FXAA"
scene.frame_start = scene.frame_end // 2
scene.frame_end = scene.frame_start + int(frames) - 1
bpy.ops.render.render()
start = time.perf_counter()
bpy.ops.render.render(animation=True)
Path(result).write_text(str(time.perf_counter() - start))
"""


def compare_with_workbench(speech: SpeechInput, directory: Path) -> ReportTable:
    """Time whole commands, and Workbench's Render Animation alone with its shaders compiled."""
    video, blend, timing = (directory / f"scene.{suffix}" for suffix in ("mp4", "blend", "txt"))
    measure_command(ARTICULENS, "render", speech.audio_path, "-o", blend)
    measure_python(_WORKBENCH_SCRIPT, blend, _WORKBENCH_FRAME_COUNT, timing)
    workbench_fps = _WORKBENCH_FRAME_COUNT / float(timing.read_text())

    caption = speech.transcript_path.read_text(encoding="utf-8").lower()
    jobs = {
        "a recording": [speech.audio_path],
        "a recording, with captions": [speech.audio_path, "--caption", caption],
        "a saved scene": [blend],
    }
    rows: list[dict[str, Cell]] = [
        {"job": "Workbench", "frames/s": workbench_fps, "x Workbench": 1}
    ]
    for job, arguments in jobs.items():
        usage = measure_command(ARTICULENS, "render", *arguments, "-o", video, run_count=2)
        with av.open(video) as container:
            fps = container.streams.video[0].frames / usage.seconds
        rows.append(
            {
                "job": job,
                "frames/s": fps,
                "x Workbench": fps / workbench_fps,
                **vars(usage),
                "MB per minute": video.stat().st_size / 1e6 * 60 / speech.seconds,
            }
        )
    return ReportTable("video", f"Video of {speech.seconds:.0f} s of speech at 720p", rows)


def compare_path_construction() -> ReportTable:
    """Time a Skia path of 150 points, from its serialized form and through the public API."""
    points = np.random.default_rng(0).random((150, 2), np.float32)
    methods = {
        "serialized": lambda: create_path(Polygon(points, (len(points),), (0, 0, 0, 1))),
        "addPoly": lambda: skia.Path().addPoly(list(map(tuple, points.tolist())), True),
    }
    rows = [
        {"method": name, "microseconds": 1000 * min(timeit.repeat(function, number=1000))}
        for name, function in methods.items()
    ]
    return ReportTable("paths", "Building a path", rows)
