"""Time alignment of two tracks that are compared, by dynamic time warping of their movement."""

from collections.abc import Sequence

import numpy as np

from ..base.channels import CHANNELS, MOVEMENT_CHANNELS
from ..base.tasks import Task
from ..base.track import Track
from ..features.dtw import find_warping_path
from ..features.framing import get_context_windows

_STEP_PENALTY = 0.15
_SMOOTHING_RADIUS_FRAMES = 3


def align_tracks(
    tracks: Sequence[Track], frames: Sequence[np.ndarray], speech_ranges: Sequence[tuple[int, int]]
) -> Task[list[list[np.ndarray]]]:
    """Return `positions[leader][index]`: the frames of track `index` while `leader` plays.

    For each of the two `tracks`, `frames` are the frame indices that play, and `speech_ranges` are
    the first and last of them that hold speech.
    """
    speech_tracks = [
        track.cut(first, last + 1)
        for track, (first, last) in zip(tracks, speech_ranges, strict=True)
    ]
    names = [name for name in MOVEMENT_CHANNELS if all(name in track.channels for track in tracks)]
    query, reference = (_normalize_channels(track, names) for track in speech_tracks)
    path = yield from find_warping_path(query, reference, _STEP_PENALTY)
    path += [first for first, _ in speech_ranges]
    return [
        [frames[0], _map_leader_to_follower(path, frames[0], frames[1])],
        [_map_leader_to_follower(path[:, ::-1], frames[1], frames[0]), frames[1]],
    ]


def _normalize_channels(track: Track, names: Sequence[str]) -> np.ndarray:
    """Return the channels `names` as fractions of their ranges, (frame_count, channel_count)."""
    ranges = [CHANNELS[name].high - CHANNELS[name].low for name in names]
    return np.nan_to_num(track.to_array(names) / ranges)


def _map_leader_to_follower(
    path: np.ndarray, leader_frames: np.ndarray, follower_frames: np.ndarray
) -> np.ndarray:
    """Return the follower's frame at each of `leader_frames`. Outside `path` the lag holds."""
    rows = path[:, 0] - path[0, 0]
    path_lags = np.bincount(rows, path[:, 1] - path[:, 0]) / np.bincount(rows)
    lags = np.interp(leader_frames - path[0, 0], np.arange(len(path_lags)), path_lags)
    # The warping path has flat runs and jumps, which would freeze and jerk the movement.
    windows = get_context_windows(lags, _SMOOTHING_RADIUS_FRAMES, _SMOOTHING_RADIUS_FRAMES)
    return (leader_frames + windows.mean(axis=1)).clip(follower_frames[0], follower_frames[-1])
