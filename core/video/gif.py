"""Encodes a looping GIF, with one palette for all its frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from av.container import OutputContainer
from av.filter import Graph
from av.filter.context import FilterContext

from .encoder import open_output_container
from .rasterizer import Rasterizer
from .skia_objects import skia

_MAX_FPS = 50
"""Browsers slow down a GIF whose frames last less than 20 ms."""


class GifEncoder:
    """Buffers the frames losslessly in `buffer_path` until the palette is known."""

    def __init__(
        self, path: Path, buffer_path: Path, rasterizer: Rasterizer, fps: Fraction
    ) -> None:
        self._path, self._buffer_path, self._rasterizer = path, buffer_path, rasterizer
        self._frame_stride = -(-fps // _MAX_FPS)
        self._fps = fps / self._frame_stride
        self._frame_count = 0
        self._height, self._width, _ = rasterizer.pixels.shape
        self.buffer = av.open(f"file:{buffer_path}", "w", "mov")
        self._buffer_stream = self._add_stream(self.buffer, "qtrle", "argb")
        self._palette_graph = Graph()
        self._palette_graph.link_nodes(
            self._add_source(self._palette_graph, self._width, self._height, "rgba"),
            self._palette_graph.add("palettegen", "stats_mode=diff"),
            self._palette_graph.add("buffersink"),
        ).configure()

    def encode_frame(self, _: list[skia.IRect]) -> None:
        """Buffer the rasterizer's pixels, unless the frame is dropped to limit the frame rate."""
        index, remainder = divmod(self._frame_count, self._frame_stride)
        self._frame_count += 1
        if not remainder:
            frame = av.VideoFrame.from_ndarray(self._rasterizer.to_rgba(), "rgba")
            frame.pts, frame.time_base = index, 1 / self._fps
            self.buffer.mux(self._buffer_stream.encode(frame))
            self._palette_graph.push(frame)
            with suppress(BlockingIOError):  # Pulling makes the filter consume the frame.
                self._palette_graph.pull()

    def flush(self) -> Iterator[float]:
        """Quantize the buffered frames and write the GIF. Yield the fraction that is done."""
        self.buffer.mux(self._buffer_stream.encode(None))
        self.buffer.close()
        graph, source = self._build_quantizer()
        with (
            av.open(f"file:{self._buffer_path}") as buffer,
            open_output_container(self._path, "gif", {}) as gif,
        ):
            stream = self._add_stream(gif, "gif", "pal8")
            for index, frame in enumerate(buffer.decode(video=0)):
                frame.pts, frame.time_base = index, 1 / self._fps
                source.push(frame)
                for quantized in _pull_frames(graph):
                    gif.mux(stream.encode(quantized))
                yield index * self._frame_stride / self._frame_count
            source.push(None)
            for quantized in [*_pull_frames(graph), None]:
                gif.mux(stream.encode(quantized))

    def _build_quantizer(self) -> tuple[Graph, FilterContext]:
        self._palette_graph.push(None)
        palette = self._palette_graph.vpull()
        graph = Graph()
        frame_source = self._add_source(graph, self._width, self._height, "argb")
        palette_source = self._add_source(graph, palette.width, palette.height, palette.format.name)
        # Dithering would make flat colours flicker.
        quantizer = graph.add("paletteuse", "dither=none:diff_mode=rectangle")
        frame_source.link_to(quantizer, 0, 0)
        palette_source.link_to(quantizer, 0, 1)
        quantizer.link_to(graph.add("buffersink"))
        graph.configure()
        palette_source.push(palette)
        palette_source.push(None)
        return graph, frame_source

    def _add_source(self, graph: Graph, width: int, height: int, format: str) -> FilterContext:
        return graph.add_buffer(width=width, height=height, format=format, time_base=1 / self._fps)

    def _add_stream(self, container: OutputContainer, codec: str, format: str) -> av.VideoStream:
        stream = container.add_stream(codec, self._fps)
        assert isinstance(stream, av.VideoStream)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = self._width, self._height, format
        return stream


@contextmanager
def open_gif_encoder(path: Path, rasterizer: Rasterizer, fps: Fraction) -> Iterator[GifEncoder]:
    """Yield an encoder for `path`, and delete its buffer afterwards."""
    path.touch()
    with TemporaryDirectory() as directory:
        encoder = GifEncoder(path, Path(directory, "frames.mov"), rasterizer, fps)
        with encoder.buffer:
            yield encoder


def _pull_frames(graph: Graph) -> Iterator[av.VideoFrame]:
    with suppress(BlockingIOError, EOFError):
        while True:
            yield graph.vpull()
