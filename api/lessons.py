"""The public functions that prepare a lesson: splitting a memo and correcting phones."""

from pathlib import Path

from ..core.base.errors import InputError
from ..core.base.files import PathLike
from ..core.base.tasks import run_task
from ..core.base.track import Track
from ..core.batch.planning import check_path
from ..core.batch.splitting import split_memo
from ..core.phonetics.corrections import apply_corrections


def split(memo: PathLike, folder: PathLike | None = None, words: str = "") -> Path:
    """Cut a recording at its pauses into a WAV file for each word.

    Args:
        memo: The recording.
        folder: The output directory. The default is `<stem>-words` beside `memo`.
        words: The captions in order, separated by commas, or the path of a .txt file of them.

    Returns:
        The path of a spreadsheet of the files and words, which `render` takes.

    Raises:
        ArticulensError: `memo` cannot be read or holds no speech, `words` has another number of
            words than `memo`, or a file that the user edited would be replaced.

    >>> split("examples/mandarin/ban.ogg", "words", "ban").name
    'ban-words.csv'
    """
    check_path("memo", memo)
    if folder is not None:
        check_path("folder", folder)
    _check_type("words", words, str)
    return run_task(split_memo(memo, folder, words))


def correct(track: Track, corrections: str) -> Track:
    """Return a copy of `track` with corrected phones or phone boundaries.

    Args:
        track: A track that has phones.
        corrections: Changes such as "1=ʃ; 2:end=0.45". Phones count from 1, and times are seconds.

    Returns:
        The new track, whose movement follows the corrected phones.

    Raises:
        ArticulensError: A correction is malformed, or names a phone that `track` lacks.

    >>> from articulens import analyze
    >>> [phone.text for phone in correct(analyze(text="sip"), "1=SH").phones]
    ['ʃ', 'ɪ', 'p']
    """
    _check_type("track", track, Track)
    _check_type("corrections", corrections, str)
    return apply_corrections(track, corrections)


def _check_type(name: str, value: object, expected_type: type) -> None:
    if not isinstance(value, expected_type):
        raise InputError(
            "`{name}` must be {expected}, got {value!r}.",
            name=name,
            expected=f"a {expected_type.__name__}",
            value=value,
        )
