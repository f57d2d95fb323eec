"""The benchmark command."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ..training.evaluation.report import ReportTable
from .features import FEATURES, INTERFACES, measure_feature
from .inputs import DURATIONS_SECONDS, write_speech, write_words
from .live import measure_live_latency
from .ratios import compare_with_pocketsphinx, measure_corpora, measure_startup, measure_video_batch
from .video import compare_path_construction, compare_with_workbench

_COMPARISONS = ("start-up", "pocketsphinx", "workbench", "paths", "batch", "corpus", "live")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice([*_COMPARISONS, *FEATURES]))
@click.option("--size", "sizes", multiple=True, type=click.Choice(list(DURATIONS_SECONDS)))
@click.option("--interface", "interfaces", multiple=True, type=click.Choice(list(INTERFACES)))
def run_benchmarks(
    data: Path, parts: tuple[str, ...], sizes: tuple[str, ...], interfaces: tuple[str, ...]
) -> None:
    """Time PARTS on the dev speakers in DATA/speech: by default all parts, sizes and interfaces."""
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        get_speech = cache(partial(write_speech, data, directory=directory))
        get_words = cache(partial(write_words, data, directory))
        comparisons: dict[str, Callable[[], ReportTable]] = {
            "start-up": lambda: measure_startup(get_speech(1), directory),
            "pocketsphinx": lambda: compare_with_pocketsphinx(get_speech(1200), directory),
            "workbench": lambda: compare_with_workbench(get_speech(30), directory),
            "paths": compare_path_construction,
            "batch": lambda: measure_video_batch(get_words(), get_speech(40), directory),
            "corpus": lambda: measure_corpora(get_words(), directory),
            "live": lambda: measure_live_latency(get_speech(30)),
        }
        for part in parts or [*_COMPARISONS, *FEATURES]:
            if part in comparisons:
                table = comparisons[part]()
            else:
                inputs = {
                    size: get_speech(DURATIONS_SECONDS[size])
                    for size in sizes or DURATIONS_SECONDS
                    if size in (FEATURES[part].sizes or DURATIONS_SECONDS)
                }
                table = measure_feature(part, inputs, interfaces or list(INTERFACES), directory)
            click.echo(table.to_markdown() + "\n")


run_benchmarks()
