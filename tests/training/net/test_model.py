import numpy as np
import pytest

from articulens.core.estimation.network import ConvolutionalNetwork
from articulens.core.features.log_mel import MEL_BAND_COUNT


def test_the_numpy_network_matches_the_torch_network():
    torch = pytest.importorskip("torch", reason="the train extra is not installed")
    from articulens.training.net.model import TorchCnn

    torch.manual_seed(0)
    model, log_mel = (
        TorchCnn(phone_count=7, channel_count=3, teacher_width=2),
        torch.randn(1, 120, MEL_BAND_COUNT),
    )
    model(log_mel)  # Update the batch normalization statistics.
    network = ConvolutionalNetwork(
        {name: array.astype(np.float32) for name, array in model.export_layers().items()}
    )
    hidden = network.compute_hidden(log_mel[0].numpy())
    for name, expected in zip(("phones", "channels"), model(log_mel), strict=False):
        assert network.compute_output(name, hidden, 120) == pytest.approx(
            expected[0].detach(), abs=0.005
        )
