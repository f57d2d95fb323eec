import numpy as np
import pytest

import articulens
from articulens.core.audio.buffer import Audio


@pytest.fixture(scope="session")
def synthesize_source(tmp_path_factory):
    """Return a function that writes a track of some words with a hum, and returns its path."""
    directory = tmp_path_factory.mktemp("sources")

    def synthesize(words, speaker="teacher", name=None):
        track = articulens.analyze(text=words, language="en")
        path = directory / speaker / f"{name or words}.json"
        articulens.write_track(track, path)
        times = np.arange(len(track) * 160) / 16000
        is_speech = (times > track.phones[0].start) & (times < track.phones[-1].end)
        with path.with_suffix(".wav").open("wb") as file:
            Audio((np.sin(times * 1000) * is_speech).astype(np.float32) / 2, 16000).write_wav(file)
        return str(path)

    return synthesize
