from dataclasses import fields, replace

import numpy as np
import pytest

from articulens.core.audio.decoding import read_audio
from articulens.core.base.track import Track
from articulens.core.estimation.ann import CONTEXT_FRAMES, TimeDelayRnn, stack_context
from articulens.core.estimation.model_files import save_model
from articulens.core.estimation.registry import load_estimator
from articulens.core.features.cepstra import compute_cepstra
from articulens.training.ann.backpropagation import compute_gradient, initialize_rnn
from articulens.training.ann.fit import fit_ann


@pytest.mark.parametrize("name", [field.name for field in fields(TimeDelayRnn)])
def test_the_gradient_matches_finite_differences(name):
    rng = np.random.default_rng(0)
    net, features = initialize_rnn(13, 2, rng), rng.normal(size=(15, 3, 13))
    targets = rng.normal(size=(15, 3, 2))
    direction = rng.normal(size=getattr(net, name).shape)

    def compute_loss(step):
        moved = replace(net, **{name: getattr(net, name) + step * direction})
        inputs = stack_context(features)
        errors = (
            moved.compute_outputs(inputs, stack_context(moved.compute_hidden(inputs))) - targets
        )
        return (errors[CONTEXT_FRAMES:-CONTEXT_FRAMES] ** 2).sum() / 2

    derivative = (getattr(compute_gradient(net, features, targets), name) * direction).sum()
    assert derivative == pytest.approx((compute_loss(1e-6) - compute_loss(-1e-6)) / 2e-6, rel=1e-4)


def test_a_net_learns_a_channel_with_gaps_and_reaches_its_extremes(examples, tmp_path):
    def load_example(name):
        samples = read_audio(examples / name, 16000).samples
        return samples, np.interp(compute_cepstra(samples)[:, -1], [-6, 0], [0, 0.8])

    samples, opening = load_example("amiable.wav")
    opening[50:60] = np.nan
    save_model(tmp_path / "net.npz", "ann", fit_ann([(samples, Track({"La": opening}))]))
    samples, opening = load_example("young-man.wav")
    track = load_estimator(model=tmp_path / "net.npz").estimate(samples, None)
    assert list(track.channels) == ["La"]
    assert np.corrcoef(track["La"], opening)[0, 1] > 0.8
    assert 0.7 < track["La"].max() <= 0.8001
