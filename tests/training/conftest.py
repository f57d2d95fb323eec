import numpy as np
import pytest

from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.base.tasks import run_task
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.estimation.registry import load_estimator
from articulens.training.corpora.ema import load_ema_corpus

SPEAKER_SCALES = {"F1": 0.8, "F2": 0.85, "M1": 0.75, "M2": 0.9}


@pytest.fixture(scope="session")
def ema_directory(tmp_path_factory, examples, compute_sensor_positions):
    """Write a corpus of two women and two men, whose coils follow the estimates of gmm."""
    directory = tmp_path_factory.mktemp("lab")
    for index, name in enumerate(("amiable", "young-man")):
        audio = read_audio(examples / f"{name}.wav", SPEECH_RATE)
        coils = compute_sensor_positions(
            load_estimator("gmm").estimate(audio.samples, None).channels
        )
        del coils["jaw"]
        for speaker, scale in SPEAKER_SCALES.items():
            path = directory / f"{speaker}_{index}.npz"
            np.savez(path, rate=100, **{role: scale * p for role, p in coils.items()})
            with path.with_suffix(".wav").open("wb") as file:
                Audio(scale * audio.samples, SPEECH_RATE).write_wav(file)
    return directory


@pytest.fixture(scope="session")
def ema_utterances(ema_directory):
    return run_task(load_ema_corpus(ema_directory)).utterances
