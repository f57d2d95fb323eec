"""Builds the scene description of a lesson."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..anatomy.parts import PARTS
from ..animation.keyframes import Keyframes, compute_keyframes
from ..base.options import ClipOptions, KeyOptions
from ..base.sizes import SIZES, parse_size
from ..base.timing import DEFAULT_VIDEO_FPS, count_frames, frames_to_seconds
from ..base.track import Track
from ..ema.unmeasured import add_inferred_jaw, get_unmeasured_parts
from ..timeline.lessons import Lesson
from .columns import Column, build_columns
from .description import HeadDescription, HeadLayout, SceneDescription
from .geometry import get_part_geometry
from .layout import layout_frame
from .part_styles import HEAD_ROLES, LEGEND_PART, apply_style_options, resolve_part_style
from .styles import DEFAULT_STYLE, PartStyle, Style, load_style
from .styles.style import TRANSPARENT
from .view_layout import resolve_view

DEFAULT_SIZE = SIZES["wide"]
_FIRST_FRAME = 1


def to_exact_fps(fps: float) -> Fraction:
    """Return `fps` as a fraction, with 29.97 and similar values as their NTSC rates."""
    nominal_fps = round(fps)
    if nominal_fps != fps and math.isclose(nominal_fps / 1.001, fps, abs_tol=0.005):
        return Fraction(1000 * nominal_fps, 1001)
    return Fraction(fps).limit_denominator(1000)


def keyframe_track(track: Track, fps: float, options: KeyOptions) -> dict[str, Keyframes]:
    """Return the keyframes that animate a head with `track` at `fps`."""
    return compute_keyframes(add_inferred_jaw(track).channels, fps, options)


def build_scene(lesson: Lesson, options: ClipOptions) -> SceneDescription:
    """Describe `lesson` in the view, style, size and frame rate that `options` request."""
    fps = get_fps(options)
    tracks = [clip.track for clip in lesson.clips]
    scene = describe_columns(
        build_columns(lesson.clips, options),
        [keyframe_track(track, float(fps), options) for track in tracks],
        count_frames(tracks[0].duration, float(fps)),
        options,
    )
    delay = frames_to_seconds(scene.start_frame - scene.frames.start, float(fps))
    audio_clips = tuple(
        replace(
            clip,
            start=clip.start + delay,
            audible_range=(clip.audible_range[0] + delay, clip.audible_range[1] + delay),
        )
        for clip in lesson.audio_clips
    )
    return replace(scene, audio_clips=audio_clips)


def get_fps(options: ClipOptions) -> Fraction:
    """Return the frame rate that `options` request."""
    return to_exact_fps(options.fps or DEFAULT_VIDEO_FPS)


def describe_columns(
    columns: Sequence[Column],
    keyframes: Sequence[Mapping[str, Keyframes]],
    frame_count: int,
    options: ClipOptions,
) -> SceneDescription:
    """Describe a silent scene with a head for each of `columns`, animated by its `keyframes`."""
    width, height = parse_size(options.size) if options.size else DEFAULT_SIZE
    style = apply_style_options(load_style(DEFAULT_STYLE), options)
    layout = layout_frame(columns, options, width / height, resolve_view(options), style)
    heads = tuple(
        HeadDescription(_resolve_part_styles(style, column.clip.source.track, head), head_keyframes)
        for column, head, head_keyframes in zip(columns, layout.heads, keyframes, strict=True)
    )
    legend_colors = (head.part_styles[LEGEND_PART].line for head in heads)
    start_frame = _FIRST_FRAME if options.start_frame is None else options.start_frame
    views = layout.heads[0].views.transforms
    return SceneDescription(
        size=(width, height),
        fps=get_fps(options),
        frames=range(min(_FIRST_FRAME, start_frame), start_frame + frame_count),
        start_frame=start_frame,
        background=TRANSPARENT if options.transparent else style.palette["background"],
        role_colors={**style.palette, **dict(zip(HEAD_ROLES, legend_colors, strict=False))},
        parts={name: get_part_geometry(name) for name, part in PARTS.items() if part.view in views},
        heads=heads,
        layout=layout,
    )


def _resolve_part_styles(style: Style, track: Track, layout: HeadLayout) -> dict[str, PartStyle]:
    unmeasured_parts = get_unmeasured_parts(track)
    return {
        name: resolve_part_style(
            name,
            base_style,
            style.palette,
            is_highlighted=name in style.highlights,
            is_unmeasured=name in unmeasured_parts,
            overlay_tint=layout.overlay_tint,
        )
        for name, base_style in style.part_styles.items()
    }
