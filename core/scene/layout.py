"""The layout of a frame: headings, then heads, then captions and signals. Lengths: frame units."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..base.box import Box
from ..base.choices import View
from ..base.options import ClipOptions
from ..base.timing import SPEECH_RATE, frames_to_seconds
from ..timeline.clips import Clip
from .callouts import layout_callouts, measure_callout_margin, select_named_parts
from .columns import Column
from .description import FrameLayout, HeadLayout
from .overlays import OverlayInstance, OverlayShape, create_rectangle
from .part_styles import HEAD_ROLES, select_overlay_tint
from .signals import get_signal_height, layout_signals
from .styles import Style
from .text import layout_text, measure_text
from .view_layout import layout_views

_MARGIN = 0.04
_GAP = 0.022
_HEADING_SIZE = 0.044
_MAX_HEADING_LENGTH = 80
_MAX_SIGNAL_WIDTH, _MAX_INLINE_SIGNAL_WIDTH = 1.5, 1.0
_LOUDSPEAKER_ICON = OverlayShape(
    (
        np.array([[0, 0.2], [0.2, 0.2], [0.48, -0.04], [0.48, 0.76], [0.2, 0.52], [0, 0.52]]),
        np.array([[0.62, 0.12], [0.72, 0.36], [0.62, 0.6], [0.7, 0.65], [0.82, 0.36], [0.7, 0.07]]),
    )
)


def get_frame_box(aspect_ratio: float) -> Box:
    """Return the bounds of a frame whose width is `aspect_ratio` times its height."""
    right, top = max(aspect_ratio, 1) / 2, max(1 / aspect_ratio, 1) / 2
    return Box(-right, -top, right, top)


def layout_frame(
    columns: Sequence[Column], options: ClipOptions, aspect_ratio: float, view: str, style: Style
) -> FrameLayout:
    """Lay out a head in `view` for each of one or two `columns`, with its text and signals."""
    frame = get_frame_box(aspect_ratio)
    # Opaque 3D surfaces would hide each other.
    is_overlaid = options.overlay and len(columns) > 1 and view != View.THREE_D
    visible_parts = [name for name, part_style in style.part_styles.items() if part_style.visible]
    named_parts = select_named_parts(view, options.part_names, visible_parts)
    callout_margin_mm = measure_callout_margin(named_parts)

    cells = _split_frame(frame, len(columns), is_stacked=aspect_ratio < 1 and not is_overlaid)
    footers = [_Footer(column, cell, options) for column, cell in zip(columns, cells, strict=True)]
    footer_height = max(footer.height for footer in footers)
    header_height = _MARGIN + _HEADING_SIZE if any(column.heading for column in columns) else 0
    inset = _GAP * bool(header_height or footer_height)

    heads, overlays = [], []
    for index, (column, cell, footer) in enumerate(zip(columns, cells, footers, strict=True)):
        if is_overlaid:
            # Above a shared viewport a heading would seem to name a view, so it becomes a legend.
            baseline = cell.bottom + (footer_height or _GAP)
            viewport = replace(frame, bottom=baseline + _HEADING_SIZE + _GAP, top=frame.top - inset)
        else:
            baseline = cell.top - (header_height or inset)
            viewport = replace(cell, bottom=cell.bottom + (footer_height or inset), top=baseline)
        viewport = _inset_sides(viewport, inset)
        views = layout_views(view, viewport.width / viewport.height, callout_margin_mm)
        is_on_top = is_overlaid and index > 0
        if is_on_top:
            heads.append(HeadLayout(viewport, views, overlay_tint=select_overlay_tint(style)))
        else:
            heads.append(HeadLayout(viewport, views, layout_callouts(named_parts, views)))

        # Text stays close to a head that does not fill its viewport.
        head_height = viewport.width * views.bounds.height / views.bounds.width
        slack = 0 if view == View.THREE_D else max(0, viewport.height - head_height) / 2
        instances = list(footer.layout_overlays(cell.bottom + slack, footer_height))
        baseline += slack if is_overlaid else -slack
        heading_box = replace(_inset_sides(cell, _MARGIN), bottom=baseline)
        instances += _layout_heading(
            column, heading_box, HEAD_ROLES[index] if is_overlaid else None
        )
        overlays += (
            replace(instance, role=HEAD_ROLES[index])
            if is_on_top and instance.role == "accent"
            else instance
            for instance in instances
        )
    return FrameLayout(tuple(heads), tuple(overlays), callout_margin_mm)


def _inset_sides(box: Box, inset: float) -> Box:
    return replace(box, left=box.left + inset, right=box.right - inset)


def _split_frame(frame: Box, cell_count: int, is_stacked: bool) -> list[Box]:
    x, y = frame.center
    if cell_count == 1:
        return [frame]
    if is_stacked:
        return [replace(frame, bottom=y), replace(frame, top=y)]
    return [replace(frame, right=x), replace(frame, left=x)]


def _layout_heading(column: Column, box: Box, legend_role: str | None) -> Iterator[OverlayInstance]:
    """Place the heading, a legend line in `legend_role`, and a loudspeaker while it is audible."""
    if not column.heading:
        return
    heading = " ".join(column.heading.split())[:_MAX_HEADING_LENGTH]
    size = min(_HEADING_SIZE, box.width / (measure_text(heading) + 4))
    width = size * measure_text(heading)
    x, y = box.center[0] - width / 2, box.bottom + 0.3 * _HEADING_SIZE
    yield from layout_text(heading, "text", x, y, size)
    if legend_role:
        legend = Box(x - 1.6 * size, y + 0.27 * size, x - 0.4 * size, y + 0.41 * size)
        yield create_rectangle(legend, legend_role)
    audible_passes, passes = column.clip.audible_passes, column.clip.time_map.iterate_passes()
    for is_audible, (first_frame, positions) in zip(audible_passes, passes, strict=True):
        if is_audible and not all(audible_passes):
            start, end = map(frames_to_seconds, (first_frame, first_frame + len(positions)))
            icon_x = x + width + 0.45 * size
            yield OverlayInstance(_LOUDSPEAKER_ICON, "accent", icon_x, y, size, size, start, end)


class _Footer:
    """A column's caption above its signals, or beside them if the caption is short."""

    def __init__(self, column: Column, cell: Box, options: ClipOptions) -> None:
        self._column, self._box = column, _inset_sides(cell, _MARGIN)
        self._audio = column.clip.source.audio if options.waveform else None
        self._pitch = _get_pitch(column.clip.source) if options.pitch else None
        self._signal_height = get_signal_height(self._audio, self._pitch)
        self._caption_width = self._caption_height = 0.0
        if caption := column.caption:
            size = caption.fit_font_size(self._box.width)
            self._caption_width, self._caption_height = caption.width * size, caption.height * size
        self._is_inline = self._box.width > 0.7 and 0 < self._caption_width < 0.4 * self._box.width

    @property
    def height(self) -> float:
        rows = [height + _GAP for height in (self._caption_height, self._signal_height) if height]
        return _MARGIN + (max if self._is_inline else sum)(rows) if rows else 0

    def layout_overlays(self, base: float, height: float) -> Iterator[OverlayInstance]:
        """Place the caption and the signals between `base` and `base + height`."""
        box, time_map = self._box, self._column.clip.time_map
        x, bottom, top = box.center[0], base + _MARGIN, base + height - _GAP
        if self._is_inline and self._signal_height:
            half_width = min(box.width, self._caption_width + _MAX_INLINE_SIGNAL_WIDTH) / 2
            caption_box = Box(x - half_width, bottom, x - half_width + self._caption_width, top)
            padding = (caption_box.height - self._signal_height) / 2
            left = caption_box.right + 3 * _GAP
            signal_box = Box(left, bottom + padding, x + half_width, top - padding)
        else:
            half_width = min(box.width, _MAX_SIGNAL_WIDTH) / 2
            caption_box = replace(box, bottom=top - self._caption_height, top=top)
            signal_box = Box(x - half_width, bottom, x + half_width, bottom + self._signal_height)
        if caption := self._column.caption:
            yield from caption.layout_overlays(caption_box, time_map)
        if self._signal_height:
            yield from layout_signals(signal_box, time_map, self._audio, self._pitch)


def _get_pitch(clip: Clip) -> np.ndarray | None:
    if "pitch" in clip.track.channels:
        return np.nan_to_num(clip.track["pitch"])
    from ..features.pitch import estimate_pitch

    return clip.audio and estimate_pitch(clip.audio.resampled(SPEECH_RATE).samples)
