"""Ratios to a baseline that is timed in the same run, so that they transfer between machines."""

import shutil
from itertools import cycle, islice
from pathlib import Path

from ..core.base.choices import MethodName
from ..training.evaluation.report import ReportTable
from .inputs import SpeechInput
from .processes import ARTICULENS, measure_command, measure_python

# The recogniser of Rhubarb Lip Sync's fastest mode.
_PHONE_LOOP_SCRIPT = """
import sys, wave
import pocketsphinx
phones = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
decoder = pocketsphinx.Decoder(allphone=phones, lm=None, lw=0.8, beam=1e-20, pbeam=1e-20)
with wave.open(sys.argv[1]) as wav:
    while samples := wav.readframes(10 * wav.getframerate()):
        decoder.start_utt()
        decoder.process_raw(samples, full_utt=True)
        decoder.end_utt()
        list(decoder.seg() or ())
"""
_REGISTER_SCRIPT = """
import sys, time, pathlib, bpy
start = time.perf_counter()
import articulens
articulens.register()
pathlib.Path(sys.argv[1]).write_text(str(time.perf_counter() - start))
"""


def compare_with_pocketsphinx(speech: SpeechInput, directory: Path) -> ReportTable:
    """Time each method and PocketSphinx's phone loop on `speech`."""
    baseline = measure_python(_PHONE_LOOP_SCRIPT, speech.audio_path)
    command = ARTICULENS, "analyze", speech.audio_path, "-o", directory / "track.csv"
    usages = {name: measure_command(*command, "--method", name, run_count=2) for name in MethodName}
    rows = [
        {
            "method": name,
            **vars(usage),
            "x real time": speech.seconds / usage.seconds,
            "x PocketSphinx": baseline.seconds / usage.seconds,
        }
        for name, usage in {"PocketSphinx's phone loop": baseline, **usages}.items()
    ]
    return ReportTable("analysis_ratio", f"Analysis of {speech.seconds / 60:.0f} minutes", rows)


def measure_startup(word: SpeechInput, directory: Path) -> ReportTable:
    """Time short commands, relative to importing NumPy."""
    # Blender is running before a user enables an add-on, so its own start-up is excluded.
    measure_python(_REGISTER_SCRIPT, result_path := directory / "register.txt", run_count=2)
    baseline = measure_python("import numpy", run_count=9).seconds
    track = directory / "word.csv"
    commands = {
        "--help": ["--help"],
        "a word to CSV": ["analyze", word.audio_path, "-o", track],
        "a word's track to MP4": ["render", track, "-o", directory / "word.mp4"],
    }
    seconds = {"import numpy": baseline, "enabling the add-on": float(result_path.read_text())}
    for job, arguments in commands.items():
        seconds[job] = measure_command(ARTICULENS, *arguments, run_count=9).seconds
    rows = [{"job": job, "seconds": s, "x numpy": s / baseline} for job, s in seconds.items()]
    return ReportTable("start_up", "Start-up", rows)


def measure_corpora(word_directory: Path, directory: Path) -> ReportTable:
    """Time the analysis of 1,000 and of 10,000 copies of the words."""
    rows = []
    for file_count in (1000, 10_000):
        corpus, tracks = directory / f"corpus-{file_count}", directory / f"tracks-{file_count}"
        corpus.mkdir()
        for index, word in enumerate(islice(cycle(sorted(word_directory.iterdir())), file_count)):
            shutil.copy(word, corpus / f"{index}.wav")
        usage = measure_command(ARTICULENS, "analyze", corpus, "-o", tracks)
        rows.append({"tracks": len(list(tracks.glob("*.csv"))), **vars(usage)})
    return ReportTable("corpus", "A corpus of words", rows)


def measure_video_batch(word_directory: Path, speech: SpeechInput, directory: Path) -> ReportTable:
    """Time forty short videos, relative to one video of the same total length."""
    single = measure_command(ARTICULENS, "render", speech.audio_path, "-o", directory / "one.mp4")
    batch = measure_command(ARTICULENS, "render", word_directory, "-o", directory / "forty")
    usages = {f"one video of {speech.seconds:.0f} s": single, "forty words": batch}
    rows = [
        {"job": job, **vars(usage), "x one video": usage.seconds / single.seconds}
        for job, usage in usages.items()
    ]
    return ReportTable("batch", "A batch of short videos", rows)
