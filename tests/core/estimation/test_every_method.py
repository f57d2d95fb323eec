import numpy as np
import pytest

from articulens.core.base.choices import MethodName
from articulens.core.base.errors import InputError
from articulens.core.estimation.model_files import read_model, save_model
from articulens.core.estimation.registry import SHIPPED_MODEL_DIRECTORY, load_estimator


@pytest.mark.parametrize("frequency_hz", [440, 1000])
@pytest.mark.parametrize("name", list(MethodName))
def test_a_beep_leaves_the_mouth_at_rest(name, frequency_hz):
    beep = 0.3 * np.sin(2 * np.pi * frequency_hz * np.arange(8000) / 16000)
    samples = np.pad(beep, 8000) + np.random.default_rng(0).normal(0, 3e-4, 24000)
    track = load_estimator(name).estimate(samples.astype(np.float32), None)
    assert not track.phones and track["La"].max() < 0.05


@pytest.mark.parametrize(
    "damage",
    [lambda a: None, lambda a: a[:-1], lambda a: a * np.nan],
    ids=["missing", "truncated", "NaN"],
)
@pytest.mark.parametrize(("name", "array"), [("net", "join.weight"), ("ann", "input_mean")])
def test_a_damaged_model_is_refused_when_it_is_opened(name, array, damage, tmp_path):
    _, arrays = read_model(SHIPPED_MODEL_DIRECTORY / f"{name}.npz")
    damaged = {**arrays, array: damage(arrays[array])}
    save_model(tmp_path / "model.npz", name, {k: v for k, v in damaged.items() if v is not None})
    with pytest.raises(InputError, match="not a whole Articulens model"):
        load_estimator(None, tmp_path / "model.npz")
