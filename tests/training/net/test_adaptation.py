from dataclasses import replace

import numpy as np
import pytest

from articulens.core.audio.decoding import read_audio
from articulens.core.base.timing import SPEECH_RATE
from articulens.core.estimation import net
from articulens.core.estimation.registry import load_estimator
from articulens.training.net.adaptation import adapt_output_layer


def test_adaptation_changes_only_the_measured_channels(examples):
    shipped = load_estimator()
    trained, unseen = (
        read_audio(examples / name, SPEECH_RATE).samples
        for name in ("amiable.wav", "young-man.wav")
    )
    track = shipped.estimate(trained, None)
    wider = track["Lw"] + 0.2
    wider[100:120] = np.nan
    adapted = net.load_cnn_estimator(
        adapt_output_layer([(trained, replace(track, channels={"Lw": wider}))] * 10)
    )
    before, after = shipped.estimate(unseen, None), adapted.estimate(unseen, None)
    assert (after["Lw"] - before["Lw"])[50:250].mean() == pytest.approx(0.2, abs=0.06)
    assert after["TB_y"] == pytest.approx(before["TB_y"], abs=1e-4)
