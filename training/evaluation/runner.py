"""The task behind `articulens evaluate`: option validation, choice of study, and output files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.base.choices import MethodName
from ...core.base.errors import InputError, OutputError
from ...core.base.files import PathLike, check_output_not_input, write_atomically
from ...core.base.manifest import check_output_replaceable, record_output
from ...core.base.tasks import Progress, Task
from ...core.estimation.registry import load_estimator
from ..config import TrainingConfig
from ..corpora.ema import load_ema_corpus
from ..corpora.speech import has_speech_corpora
from ..trainers import get_ema_fitter
from .ema_evaluation import cross_validate_method, evaluate_estimator
from .model_card import create_model_card_report
from .report import EvaluationReport

_DEFAULT_PROTOCOL_DIRECTORY = Path("results")
_RESULTS_FILE_NAME = "results.json"

_StudyResult = tuple[EvaluationReport, Mapping[str, bytes]]
"""A report, and its figures as file name -> PNG."""


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    """The options of `articulens.evaluate`, which documents them."""

    method: str | None = None
    model: PathLike | None = None
    corpus: PathLike | None = None
    hold_out: bool = False
    mixtures: int | None = None
    trajectory: bool = False
    protocol: bool = False
    limit: int | None = None

    def reject_options(self, context: str, *names: str) -> None:
        """Raise `InputError` if one of the options `names` is set. `context` says why."""
        for name in names:
            if (value := getattr(self, name)) is not None and value is not False:
                raise InputError(
                    "`{name}` does not apply {context}. Omit it.", name=name, context=context
                )


def run_evaluation(
    directory: Path, options: EvaluationOptions, output: Path | None = None
) -> Task[EvaluationReport]:
    """Evaluate on `directory`. `output` is a .json file, or a directory for results.json."""
    if options.limit is not None and options.limit < 1:
        raise InputError("`limit` must be at least 1, got {value}.", value=options.limit)
    if options.model is not None:
        context = "with `model`, which is scored without training"
        options.reject_options(context, "hold_out", "mixtures", "trajectory", "protocol")
    if options.protocol:
        context = "with `protocol`, which chooses its own folds and forms"
        options.reject_options(context, "hold_out", "trajectory")
        output = output or _DEFAULT_PROTOCOL_DIRECTORY
    if output and _is_json_path(output):
        check_output_not_input(output, [directory / "config.json"])
    evaluate = _evaluate_on_speech if has_speech_corpora(directory) else _evaluate_on_ema
    report, figures = yield from evaluate(directory, options)
    return _write_outputs(output, report, figures) if output else report


def _evaluate_on_ema(directory: Path, options: EvaluationOptions) -> Task[_StudyResult]:
    config = TrainingConfig.from_options(options.method, options.mixtures, options.trajectory)
    # The generator starts after the options are validated, because reading a corpus is slow.
    corpus_task = load_ema_corpus(directory, options.corpus, options.limit)
    if options.protocol:
        from .first_paper import run_first_paper_study, select_mixture_counts  # Loads matplotlib.

        if options.method not in (None, MethodName.GMM):
            raise InputError(
                "`protocol` on EMA is for gmm. Use `hold_out` with the method {method}.",
                method=options.method,
            )
        mixture_counts = select_mixture_counts(options.mixtures)
        return (yield from run_first_paper_study((yield from corpus_task), mixture_counts))
    if options.hold_out or options.trajectory or options.mixtures is not None:
        get_ema_fitter(config.method)
        return (yield from cross_validate_method((yield from corpus_task), config)), {}
    estimator = load_estimator(options.method, options.model)
    corpus = yield from corpus_task
    return (yield from evaluate_estimator(corpus, estimator, config.method, options.model)), {}


def _evaluate_on_speech(data_directory: Path, options: EvaluationOptions) -> Task[_StudyResult]:
    context = "to speech corpora, only to a folder of EMA recordings"
    options.reject_options(context, "corpus", "hold_out", "mixtures", "trajectory")
    yield Progress("Scoring", 0)
    if options.protocol:
        from .second_paper import run_second_paper_study  # Loads matplotlib.

        options.reject_options("with `protocol`, which compares hmm and ann", "method")
        return run_second_paper_study(data_directory, options.limit)
    model = Path(options.model) if options.model else None
    return create_model_card_report(data_directory, options.method, model, options.limit), {}


def _is_json_path(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _write_outputs(
    output: Path, report: EvaluationReport, figures: Mapping[str, bytes]
) -> EvaluationReport:
    """Write the figures and the JSON. Return `report` with a note for each file that was kept."""
    directory = output.parent if _is_json_path(output) else output
    contents, report_json = dict(figures), report.to_json().encode()
    if _is_json_path(output):
        _write_bytes(output, report_json)
    else:
        contents[_RESULTS_FILE_NAME] = report_json
    notes = list(report.notes)
    for name, content in contents.items():
        try:
            check_output_replaceable(path := directory / name)
        except OutputError as error:
            notes.append(str(error))
        else:
            _write_bytes(path, content)
            record_output(path)
    return replace(report, notes=notes)


def _write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
