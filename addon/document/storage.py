"""The clip and options that a rig stores, so that a saved lesson can be corrected and retimed.

The file holds only the frames, phones and audio that play. The rest of the recording and the
directory of the second recording stay in `session.py`, so a trim is reversible until reopening.
"""

import io
import json
from dataclasses import asdict, astuple, replace
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...core.audio.buffer import Audio
from ...core.audio.decoding import decode_audio, read_audio
from ...core.base.errors import require_version
from ...core.base.options import ClipOptions, LessonOptions
from ...core.base.timing import frames_to_seconds
from ...core.base.track import Label, Track
from ...core.timeline.lessons import RetimedClip
from ...core.timeline.time_map import TimeMap
from ..blender.privacy import get_file_name
from ..blender.stored_keys import LESSON_KEY
from ..rig import Rig, find_rigs
from .animation import create_no_speech_error, get_sound_strips, get_source_path
from .session import get_session_value, store_session_value
from .stored_clips import (
    Extent,
    StoredClip,
    compute_envelope,
    get_played_frames,
    pad_audio,
    pad_channel,
    synthesize_envelope_noise,
)

FORMAT_VERSION = 2
"""Version 1 held whole recordings and absolute paths, and had no "extent" or "envelope"."""


def store_clip(rig: Rig, retimed: RetimedClip, with_sound: bool) -> None:
    """Store the part of `retimed` that plays, in place of the rig's clip and options.

    `with_sound` is False where the audio is already in the rig's strip or in the first rig.
    """
    source, frames = retimed.source, get_played_frames(retimed.time_map)
    audio = source.audio if with_sound else None
    is_voice_missing = audio is not None and not any(retimed.audible_passes)
    stored: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "name": source.name,
        "wav": b"",
        "silent": source.audio is None,
        "positions": retimed.time_map.positions.astype(np.float64),
        "heard": json.dumps(retimed.audible_passes),
    }
    if audio and is_voice_missing:
        stored["envelope"] = compute_envelope(audio.cut_frames(frames.start, frames.stop))
    elif audio:
        audio.cut_frames(frames.start, frames.stop).write_wav(wav := io.BytesIO())
        stored["wav"] = wav.getvalue()
    rig.collection[LESSON_KEY] = stored
    extent = source.extent if isinstance(source, StoredClip) else Extent()
    _store_track(rig, source.track, audio, extent)


def store_track(rig: Rig, track: Track) -> None:
    """Replace the track of the stored clip. `track` has the length of the loaded one."""
    upgrade_lesson(rig)
    clip = _get_session_clip(rig)
    _store_track(rig, track, clip and clip.audio, clip.extent if clip else _read_extent(rig))


def store_options(rig: Rig, options: ClipOptions, second: Rig | None) -> None:
    """Store the lesson options and the language of `options`, and the link to `second`."""
    values = {spec.name: getattr(options, spec.name) for spec in LessonOptions.get_specs()}
    compare_path = str(options.compare) if options.compare else None
    # The track holds the corrections, which must not be applied twice.
    values |= {"language": options.language, "correct": None}
    values["compare"] = compare_path and get_file_name(compare_path)
    stored = _get_storage(rig)
    stored["options"], stored["second"] = json.dumps(values), second and second.collection
    stored["compare_key"] = (
        store_session_value(rig.collection, compare_path) if compare_path else ""
    )


def upgrade_lesson(rig: Rig) -> None:
    """Convert a lesson of an earlier format version to the current one."""
    stored = rig.collection.get(LESSON_KEY)
    if stored is None or stored["version"] >= FORMAT_VERSION:
        return
    options = get_stored_options(rig) if "options" in stored else None
    second_collection, audio = stored.get("second"), _load_own_audio(rig)
    is_silent = stored["silent"]
    store_clip(rig, load_stored_clip(rig, audio), with_sound=True)
    if options:
        store_options(rig, options, None)
    _get_storage(rig).update({"second": second_collection, "silent": is_silent})


def has_stored_clip(rig: Rig) -> bool:
    """Return True if speech has been imported into `rig`."""
    return LESSON_KEY in rig.collection


def load_stored_clip(rig: Rig, audio: Audio | None = None) -> RetimedClip:
    """Return the rig's clip with `audio` as its audio. Its source is a `StoredClip`."""
    stored = _get_storage(rig)
    if session_clip := _get_session_clip(rig):
        track, extent = session_clip.track, session_clip.extent
    else:
        extent = _read_extent(rig)
        channels = {
            name: pad_channel(name, np.array(values), extent.first_frame)
            for name, values in stored["channels"].items()
        }
        phones, words = _parse_labels(stored["phones"]), _parse_labels(stored["words"])
        track = Track(channels, phones, words, get_stored_language(rig))
    clip = StoredClip(
        stored["name"],
        track,
        audio,
        source=get_source_path(rig),
        extent=extent,
        controller_uid=rig.controller.session_uid,
    )
    return RetimedClip(clip, get_stored_time_map(rig), tuple(json.loads(stored["heard"])))


def load_stored_clips(scene: Scene, rig: Rig, with_sounds: bool = True) -> list[RetimedClip]:
    """Return the clips of a lesson's first rig and of any second. Decoding audio is slow."""
    second = get_second_rig(scene, rig)
    if not with_sounds:
        return [load_stored_clip(owner) for owner in (rig, second) if owner]
    first = load_stored_clip(rig, _load_own_audio(rig) or _load_strip_audio(scene, rig))
    if second is None:
        return [first]
    shared_audio = None if get_stored_options(rig).compare else first.source.audio
    return [first, load_stored_clip(second, _load_own_audio(second) or shared_audio)]


def get_stored_phones(rig: Rig) -> tuple[Label, ...]:
    """Return the available phones, with their times in the recording."""
    clip = _get_session_clip(rig)
    return clip.track.phones if clip else _parse_labels(_get_storage(rig)["phones"])


def get_stored_language(rig: Rig) -> str | None:
    """Return the language code of the stored track, or None if it is unknown."""
    return _get_storage(rig)["language"] or None


def get_stored_time_map(rig: Rig) -> TimeMap:
    """Return the map from the lesson's frames to the recording's."""
    return TimeMap(np.array(_get_storage(rig)["positions"]))


def get_stored_options(rig: Rig) -> ClipOptions:
    """Return the lesson's options. After reopening, `compare` is only a file name."""
    stored = _get_storage(rig)
    values = json.loads(stored.get("options", "{}"))
    if compare_path := get_session_value(rig.collection, stored.get("compare_key")):
        values["compare"] = compare_path
    return replace(ClipOptions(), **values)


def get_second_rig(scene: Scene, rig: Rig) -> Rig | None:
    """Return the rig that `rig` is compared with, or None."""
    collection = rig.collection.get(LESSON_KEY, {}).get("second")
    return collection and next((r for r in find_rigs(scene) if r.collection == collection), None)


def get_lesson_rigs(scene: Scene, first: Rig) -> list[Rig]:
    """Return the first rig of a lesson, followed by its second rig if it has one."""
    return [first, *filter(None, [get_second_rig(scene, first)])]


def get_first_rig(scene: Scene, rig: Rig) -> Rig:
    """Return the first rig of the lesson that `rig` belongs to."""
    for other in find_rigs(scene):
        if other.collection.get(LESSON_KEY, {}).get("second") == rig.collection:
            return other
    return rig


def _store_track(rig: Rig, track: Track, audio: Audio | None, available: Extent) -> None:
    """Store the frames and labels that play, and keep all that is `available` in the session."""
    stored, frames = _get_storage(rig), get_played_frames(get_stored_time_map(rig))
    start, end = frames_to_seconds(frames.start), frames_to_seconds(frames.stop)
    if frames == range(len(track)):
        start, end = -np.inf, np.inf
    stored["channels"] = {
        name: values[frames.start : frames.stop].astype(np.float32)
        for name, values in track.channels.items()
    }
    stored["language"] = track.language or ""
    for key, labels in (("phones", track.phones), ("words", track.words)):
        rows = [astuple(label) for label in labels if label.end > start and label.start < end]
        stored[key] = json.dumps(rows, default=float)
    extent = Extent(
        first_frame=frames.start,
        first_phone_index=available.first_phone_index + sum(p.end <= start for p in track.phones),
        is_end_missing=available.is_end_missing or frames.stop < len(track),
        is_voice_missing="envelope" in stored,
    )
    stored["extent"], stored["clip_key"] = json.dumps(asdict(extent), default=int), ""
    if extent != available or frames.stop < len(track):
        # Decode now, since the source file may be moved or replaced.
        audio = audio and Audio(audio.samples, audio.rate)
        clip = StoredClip(stored["name"], track, audio, extent=available, controller_uid=0)
        byte_count = sum(values.nbytes for values in track.channels.values())
        byte_count += audio.samples.nbytes if audio else 0
        stored["clip_key"] = store_session_value(rig.collection, clip, byte_count)


def _get_storage(rig: Rig) -> Any:
    if not has_stored_clip(rig):
        raise create_no_speech_error(rig)
    stored = rig.collection[LESSON_KEY]
    require_version(rig.collection.name, stored["version"], FORMAT_VERSION)
    return stored


def _get_session_clip(rig: Rig) -> StoredClip | None:
    return get_session_value(rig.collection, _get_storage(rig).get("clip_key"))


def _read_extent(rig: Rig) -> Extent:
    return Extent(**json.loads(_get_storage(rig).get("extent", "{}")))


@lru_cache(maxsize=8)
def _parse_labels(text: str) -> tuple[Label, ...]:
    """Parse stored labels. The cache is for the panel, which reads them at every redraw."""
    return tuple(Label(*row) for row in json.loads(text))


def _load_own_audio(rig: Rig) -> Audio | None:
    if (clip := _get_session_clip(rig)) and clip.audio:
        return clip.audio
    stored = _get_storage(rig)
    if "envelope" in stored:
        audio = synthesize_envelope_noise(np.array(stored["envelope"]))
    elif wav := stored["wav"]:
        audio = decode_audio(io.BytesIO(wav), rig.collection.name)
    else:
        return None
    return pad_audio(audio, _read_extent(rig).first_frame)


def _load_strip_audio(scene: Scene, rig: Rig) -> Audio | None:
    strip: Any = next(iter(get_sound_strips(scene, rig)), None)
    if strip is None or _get_storage(rig)["silent"]:
        return None
    if packed_file := strip.sound.packed_file:
        return decode_audio(io.BytesIO(packed_file.data), strip.name)
    return read_audio(bpy.path.abspath(strip.sound.filepath))
