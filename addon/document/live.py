"""Posing of a rig from the microphone, and keyframing of the recording."""

from bpy.types import Scene

from ...core.audio.buffer import Audio
from ...core.audio.microphone import Microphone
from ...core.base.channels import CHANNELS
from ...core.base.options import AnalysisOptions, ClipOptions
from ...core.base.tasks import Task
from ...core.estimation.analysis import analyze_audio
from ...core.estimation.capture_session import CaptureSession
from ...core.estimation.live import Live
from ...core.timeline.clips import Clip
from ..rig import Rig, unbake_rig
from .importing import apply_clip

_CLIP_NAME = "Take"


def start_capture(
    options: AnalysisOptions, device: str | None, keep_audio: bool, max_seconds: float
) -> CaptureSession:
    """Open the microphone `device`, or else the default one, and analyse it with `options`."""
    live = Live(options.method, options.model, options.language)
    return CaptureSession(Microphone(device), live, keep_audio, max_seconds)


def apply_live_pose(rig: Rig, pose: dict[str, float]) -> None:
    """Set `rig`'s channels to `pose`. Its keyframes stay, and apply at the next frame change."""
    unbake_rig(rig)
    for name, channel in CHANNELS.items():
        rig.controller[name] = pose.get(name, channel.rest)
    rig.controller.update_tag(refresh={"OBJECT"})


def clear_live_pose(rig: Rig) -> None:
    """Return `rig` to its keyframes, or to the rest pose where it has none."""
    for name, channel in CHANNELS.items():
        rig.controller[name] = channel.rest
    rig.controller.update_tag(refresh={"OBJECT", "TIME"})


def apply_recording(scene: Scene, audio: Audio, options: ClipOptions, rig: Rig | None) -> Task[Rig]:
    """Analyse `audio` as a file is analysed, and animate `rig` with it."""
    track = yield from analyze_audio(audio, options)
    return (yield from apply_clip(scene, Clip(_CLIP_NAME, track, audio), options, rig))
