"""Writes a directory of numbered images."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from ..base.errors import OutputError
from .rasterizer import Rasterizer
from .skia_objects import skia
from .stills import encode_png


class PngFrameEncoder:
    """Writes each frame of a rasterizer to `directory` as frame_000001.png and so on."""

    def __init__(self, directory: Path, rasterizer: Rasterizer) -> None:
        self._directory, self._rasterizer = directory, rasterizer
        self._frame_count, self._png = 0, b""

    def encode_frame(self, dirty_regions: list[skia.IRect]) -> None:
        """Write the rasterizer's pixels. An unchanged frame is not compressed again."""
        if dirty_regions:
            self._png = encode_png(self._rasterizer.to_rgba())
        self._frame_count += 1
        (self._directory / f"frame_{self._frame_count:06}.png").write_bytes(self._png)

    def flush(self) -> Iterator[float]:
        """Report completion, since no frame is buffered."""
        yield 1


@contextmanager
def replace_images(directory: Path, stale_pattern: str) -> Iterator[Path]:
    """Yield a temporary directory, whose files move into `directory` if the block succeeds.

    Files that match `stale_pattern`, such as the frames of a longer video, are deleted then.
    """
    did_exist, temporary_directory = directory.exists(), None
    try:
        directory.mkdir(parents=True, exist_ok=True)
        # It lies inside, since `directory` may be a mount point or the only writable location.
        temporary_directory = Path(mkdtemp(prefix=".articulens-", dir=directory))
        yield temporary_directory
        for old_image in list(directory.glob(stale_pattern)):
            old_image.unlink()
        for image in list(temporary_directory.iterdir()):
            image.replace(directory / image.name)
    except OSError as error:
        reason = error.strerror or str(error)
        raise OutputError(
            "Cannot write {path}: {reason}.", path=directory, reason=reason
        ) from error
    finally:
        if temporary_directory:
            shutil.rmtree(temporary_directory, ignore_errors=True)
        if not did_exist:
            with suppress(OSError):  # It stays unless it is empty.
                directory.rmdir()
