"""The public `quiz` function: the identification test."""

from collections.abc import Iterable
from pathlib import Path

from ..core.base.choices import MethodName, View
from ..core.base.files import PathLike
from ..core.base.options import ClipOptions
from ..core.base.tasks import run_task
from .keywords import document_options, select_options


@document_options
def quiz(
    sources: Iterable[PathLike],
    folder: PathLike,
    groups: Iterable[str] = (),
    *,
    method: MethodName | str | None = None,
    model: PathLike | None = None,
    language: str | None = None,
    corpus: PathLike | None = None,
    pace: float | None = None,
    view: View | str | None = None,
    style: PathLike | None = None,
    size: str | None = None,
    speed: float | None = None,
) -> Path:
    """Write an offline web page on which a class names sounds from silent clips.

    Args:
        sources: Directories of one speaker's recordings, or recordings, each named after its
            label. With none, the labels are synthesised by rule.
        folder: The directory for index.html and the clips.
        groups: Comma-separated labels to tell apart. By default those of the first paper.

    Returns:
        The path of the page.

    Raises:
        ArticulensError: A label has no recording, an option is invalid, or `folder` holds files
            that would be lost.

    >>> quiz(["examples/mandarin"], "test", groups=["yi,wu,yu"], size="320x180").name
    'index.html'
    """
    options = ClipOptions.from_keywords(select_options(locals()))
    from ..core.web.quiz_rounds import plan_rounds
    from .quiz_clips import write_quiz

    return run_task(write_quiz(plan_rounds(sources, groups), Path(folder), options))
