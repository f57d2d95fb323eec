"""Sound strips with a packed WAV, which is sample-accurate and is saved in the .blend."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene, Sound, Strip

from ...core.audio.buffer import Audio
from ...core.base.errors import InputError, OutputError
from ...core.base.timing import count_frames
from .fcurves import get_fcurves
from .frame_rates import get_frame_rate
from .privacy import clear_sound_directory
from .transactions import REMOVED_NAME, call_on_commit, remove_datablocks
from .versions import (
    get_strip_duration,
    get_strip_origin,
    get_strip_range,
    reload_strip,
    set_strip_duration,
)

_SEQUENCER_CHANNELS = range(1, 129)
_PLACEHOLDER_FILE_NAME = "articulens-speech.wav"


def get_strips(scene: Scene) -> list[Any]:
    """Return the top-level sequencer strips of `scene`, without those that await deletion."""
    strips = scene.sequence_editor.strips if scene.sequence_editor else ()
    return [strip for strip in strips if not strip.name.startswith(REMOVED_NAME)]


def add_sound_strip(scene: Scene, name: str, audio: Audio, frame: int) -> Any:
    """Add a strip that plays `audio` from `frame`, on a free sequencer channel."""
    editor = scene.sequence_editor or scene.sequence_editor_create()
    used = {strip.channel for strip in editor.strips}
    free = (n for n in _SEQUENCER_CHANNELS if n not in used and not editor.channels[n].mute)
    if (channel := next(free, None)) is None:
        raise InputError("Every sequencer channel is in use. Free one for the audio.")
    strip = _create_strip(editor, name, _create_packed_sound(name, audio), channel, frame)
    extend_strip(strip, count_frames(audio.duration, float(get_frame_rate(scene))))
    return strip


def extend_strip(strip: Strip, frame_count: int) -> None:
    """Extend `strip` to `frame_count` if Blender's rounding has cut off the end of its audio."""
    if frame_count - get_strip_duration(strip) in (1, 2):
        set_strip_duration(strip, frame_count)


def is_strip_unedited(scene: Scene, strip: Any, frames: range) -> bool:
    """Return True if `strip` plays its whole sound unchanged over `frames`."""
    start, stop = get_strip_range(strip)
    is_animated = any(f.data_path.startswith(strip.path_from_id()) for f in get_fcurves(scene))
    return (
        start == get_strip_origin(strip) == frames.start
        and stop >= frames.stop - 1
        and (strip.volume, strip.pan, strip.sound_offset) == (1, 0, 0)
        and not (is_animated or strip.mute or strip.modifiers or strip.retiming_keys)
    )


def recreate_strip(scene: Any, strip: Any) -> None:
    """Replace an unedited `strip` with an equal one that stores no directory."""
    name, sound, channel = strip.name, strip.sound, strip.channel
    start, stop = get_strip_range(strip)
    scene.sequence_editor.strips.remove(strip)
    new_strip = _create_strip(scene.sequence_editor, name, sound, channel, start)
    set_strip_duration(new_strip, stop - start)


def remove_strip(scene: Scene, strip: Any) -> None:
    """Delete a sound strip at commit, and its sound if nothing else uses it."""
    strip.mute, strip.name = True, REMOVED_NAME
    if strip.sound and strip.sound.users == 1:
        remove_datablocks([strip.sound])
    call_on_commit(partial(_delete_strip, scene, strip.name))


def _delete_strip(scene: Any, name: str) -> None:
    strips = scene.sequence_editor.strips
    sound = strips[name].sound
    strips.remove(strips[name])
    # The last strip of a sound that the user has cut into several.
    if sound and not sound.users:
        remove_datablocks([sound])


def _create_strip(editor: Any, name: str, sound: Sound, channel: int, frame: int) -> Any:
    # A strip saves the directory that it was created from, and Python cannot change it later.
    strip = editor.strips.new_sound(name, _PLACEHOLDER_FILE_NAME, channel, frame)
    placeholder, strip.sound = strip.sound, sound
    bpy.data.sounds.remove(placeholder)
    reload_strip(strip)
    return strip


def _create_packed_sound(name: str, audio: Audio) -> Sound:
    try:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, f"{bpy.path.clean_name(name)[:63]}-speech.wav")
            with path.open("wb") as file:
                audio.write_wav(file)
            sound = bpy.data.sounds.load(str(path))
            sound.pack()
    except OSError as error:
        raise OutputError(
            "Cannot write the audio of {name} to the temporary folder: {reason}.",
            name=name,
            reason=error.strerror,
        ) from error
    clear_sound_directory(sound)
    sound.name = name
    return sound
