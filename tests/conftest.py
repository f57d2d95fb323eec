import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

HAS_BPY = find_spec("bpy") is not None
collect_ignore = [] if HAS_BPY else ["addon"]


def pytest_collection_modifyitems(config, items):
    """Deselect the tests that are marked `blender` on a Python that has no bpy."""
    if not HAS_BPY:
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("blender")])
        items[:] = [item for item in items if not item.get_closest_marker("blender")]


@pytest.fixture(scope="session")
def examples():
    """Return the directory of the example recordings."""
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def fixtures():
    """Return the directory of the test input files."""
    return Path(__file__).parent / "fixtures"


@pytest.fixture(scope="session")
def corpora_directory():
    """Return the directory of the corpora, which are not part of the repository."""
    directory = os.environ.get("ARTICULENS_DATA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("ARTICULENS_DATA names no directory of corpora")
    return Path(directory)


@pytest.fixture(scope="session")
def compute_sensor_positions():
    """Return a function that maps channels to sensor positions by role, (frame_count, 3) each."""
    from articulens.core.anatomy.key_points import compute_front_key_points, compute_side_key_points

    roles = {"LU": "upper_lip", "LD": "lower_lip", "J": "jaw"}
    roles |= {"TT": "tongue_tip", "TB": "tongue_body", "TD": "tongue_back"}

    def compute_positions(channels):
        side, front = compute_side_key_points(channels), compute_front_key_points(channels)
        positions = {role: np.insert(side[point], 1, 0, axis=-1) for point, role in roles.items()}
        for point, role in (("LL", "left_corner"), ("LR", "right_corner")):
            positions[role] = np.insert(front[point], 0, 0, axis=-1)
        return positions

    return compute_positions


@pytest.fixture(scope="session")
def read_video():
    """Return a function that reads a video's RGB frames, fps, and 16 kHz samples or None."""
    import av

    from articulens.core.audio.decoding import read_audio

    def read_video(path):
        with av.open(str(path)) as container:
            frames = np.array(
                [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
            )
            samples = read_audio(path, 16000).samples if container.streams.audio else None
            return frames.astype(int), container.streams.video[0].average_rate, samples

    return read_video
