"""Timeline markers for the phones, with a question mark after those of low confidence."""

from typing import Any

from bpy.types import Scene

from ...core.base.timing import seconds_to_frames
from ...core.phonetics.corrections import get_confidence_suffix, spell_phone
from ...core.timeline.lessons import RetimedClip
from ..blender.stored_keys import MARKERS_KEY
from .animation import AnimationRange

_NAME_SUFFIX = "\N{NO-BREAK SPACE}"
"""Identifies the phone markers. A marker cannot have custom properties in every version."""


def set_phone_markers(scene: Scene, retimed: RetimedClip, animation_range: AnimationRange) -> None:
    """Replace the phone markers of `scene`, and keep the user's own markers."""
    markers, track = scene.timeline_markers, retimed.source.track
    for marker in _get_phone_markers(scene):
        markers.remove(marker)
    indices_and_frames = []
    for index, start in _list_phone_starts(retimed):
        phone = track.phones[index]
        frame = animation_range.start + round(seconds_to_frames(start, animation_range.fps))
        name = spell_phone(phone.text, track.language) + get_confidence_suffix(phone)
        markers.new(name + _NAME_SUFFIX, frame=frame).select = False
        indices_and_frames += [index, frame]
    scene[MARKERS_KEY] = indices_and_frames


def find_moved_markers(scene: Scene, retimed: RetimedClip) -> dict[int, int]:
    """Return phone index -> frame for the markers of `retimed` that the user has dragged."""
    markers, original_frames = _get_phone_markers(scene), list(scene.get(MARKERS_KEY, ()))[1::2]
    # The stored indices are invalid after reopening a trimmed lesson, which has fewer phones.
    indices = [index for index, _ in _list_phone_starts(retimed)]
    if not len(markers) == len(original_frames) == len(indices):
        return {}  # After a deletion, the markers cannot be matched with the phones.
    rows = zip(markers, indices, original_frames, strict=True)
    return {index: marker.frame for marker, index, frame in rows if marker.frame != frame}


def _list_phone_starts(retimed: RetimedClip) -> list[tuple[int, float]]:
    """Return the index and the lesson time in seconds of each occurrence of a phone."""
    spans = ((phone.start, phone.end) for phone in retimed.source.track.phones)
    return [(index, start) for index, start, _ in retimed.time_map.retime_spans(spans)]


def _get_phone_markers(scene: Scene) -> list[Any]:
    return [marker for marker in scene.timeline_markers if marker.name.endswith(_NAME_SUFFIX)]
