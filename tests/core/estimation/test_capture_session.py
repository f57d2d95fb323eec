from unittest.mock import Mock

import numpy as np
import pytest

from articulens.core.audio.buffer import Audio
from articulens.core.base.track import Track
from articulens.core.estimation.capture_session import CaptureSession


@pytest.fixture
def blocks():
    return [Audio(np.full(1600, index, np.float32), 16000) for index in range(30)]


@pytest.fixture
def live():
    return Mock(frames=0, feed=Mock(return_value=Track.at_rest(0)))


def create_microphone(available_blocks, unread_blocks=()):
    read_block = Mock(side_effect=[*available_blocks, None])
    return Mock(read_block=read_block, close=Mock(return_value=unread_blocks))


def test_a_late_poll_skips_ahead_and_the_recording_loses_nothing(blocks, live):
    session = CaptureSession(create_microphone(blocks), live, keep_audio=True)
    session.poll()
    assert np.array_equal(session.close().samples, np.arange(30).repeat(1600))
    assert live.feed.call_args.args[0][0] == 29
    assert live.feed.call_count <= 5


@pytest.mark.parametrize(("max_seconds", "block_count"), [(np.inf, 30), (0.45, 5), (1.45, 15)])
def test_the_recording_includes_unread_blocks_up_to_max_seconds(
    blocks, live, max_seconds, block_count
):
    session = CaptureSession(create_microphone(blocks[:10], blocks[10:]), live, True, max_seconds)
    session.poll()
    assert np.array_equal(session.close().samples, np.arange(block_count).repeat(1600))
