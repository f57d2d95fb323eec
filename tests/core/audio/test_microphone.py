import sys
import threading
import time
from contextlib import closing
from itertools import islice
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest

from articulens.core.audio import microphone, microphone_worker
from articulens.core.audio.decoding import read_audio
from articulens.core.audio.microphone import Microphone, read_microphone_blocks
from articulens.core.audio.microphone_worker import list_microphones, read_device_blocks
from articulens.core.base.errors import InputError


@pytest.fixture
def use_fake_device(tmp_path, monkeypatch):
    """Run the real worker on a generator, given as source code, in place of a device."""

    def install_device(body):
        (path := tmp_path / "worker.py").write_text(
            "import pathlib, time, numpy as np\n"
            "from articulens.core.audio import microphone_worker as worker\n"
            f"def generate_blocks(device):\n    {body}\n"
            "worker.read_device_blocks = generate_blocks\n"
            "worker.main()\n"
        )
        monkeypatch.setattr(microphone_worker, "__file__", str(path))

    return install_device


@pytest.fixture
def simulate_platform(monkeypatch):
    """Return a function that sets the platform, its devices and the blocks of PortAudio."""

    def install_platform(name, devices, blocks=()):
        def open_stream(callback, **_):
            for block in blocks:
                callback(np.array(block, np.float32)[:, None], len(block), None, None)
            stream = MagicMock()
            stream.__enter__.return_value.samplerate = 44100.0
            return stream

        sounddevice = MagicMock()
        sounddevice.InputStream.side_effect = open_stream
        sounddevice.query_devices.return_value = {"max_input_channels": 1}
        infos = [SimpleNamespace(name=n, description=d, media_types=t) for n, d, t in devices]
        fake_av = SimpleNamespace(enumerate_input_devices=lambda _: infos)
        monkeypatch.setitem(sys.modules, "sounddevice", sounddevice)
        monkeypatch.setattr(microphone_worker, "sys", SimpleNamespace(platform=name))
        monkeypatch.setattr(microphone_worker, "av", fake_av)
        return sounddevice.InputStream

    return install_platform


@pytest.mark.skipif(sys.platform != "linux", reason="The virtual device needs ALSA")
def test_a_virtual_device_is_listed_and_recorded(examples, tmp_path, monkeypatch):
    speech = read_audio(examples / "amiable.wav", 48000).samples[:24000]
    np.repeat(speech * 32767, 2).astype("<i2").tofile(tmp_path / "speech.raw")
    (tmp_path / "asound.conf").write_text(
        'pcm.speech { type file; slave.pcm.type null; file "/dev/null"; '
        f'infile "{tmp_path}/speech.raw"; hint.description "A sentence" }}'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "asound.conf"))
    assert list_microphones() == {"speech": "A sentence"}
    with closing(read_microphone_blocks("speech")) as blocks:
        samples = np.concatenate([block.samples for block in islice(blocks, 50)])
    np.testing.assert_allclose(samples, speech, atol=1e-4)


def test_a_caller_that_never_polls_needs_no_thread_and_loses_no_audio(use_fake_device, tmp_path):
    done_path, threads = tmp_path / "done", set(threading.enumerate())
    use_fake_device(
        "yield from ((np.full((480, 2), i, 'f'), 48000) for i in range(500)); "
        "pathlib.Path(device).touch(); time.sleep(600)"
    )
    with closing(Microphone(str(done_path))) as device:
        deadline = time.monotonic() + 60
        while not done_path.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert set(threading.enumerate()) <= threads
        samples = np.concatenate([block.samples for block in device.close()])
    assert np.array_equal(samples, np.arange(500).repeat(480))


def test_a_device_that_never_opens_times_out(use_fake_device, monkeypatch):
    use_fake_device("time.sleep(600); yield")
    monkeypatch.setattr(microphone, "_TIMEOUT_SECONDS", 0.2)
    with pytest.raises(InputError, match=r"USB microphone sent no audio for 0\.2 s"):
        next(read_microphone_blocks("USB"))


def test_windows_lists_no_camera_and_records_the_system_default(simulate_platform):
    devices = [("@sw", "Virtual Camera", []), ("@pnp", "Webcam", ["video"])]
    open_stream = simulate_platform("win32", [*devices, ("@cm", "Headset", ["audio"])], [[0.5]])
    assert list_microphones() == {"@cm": "Headset"}
    assert next(read_device_blocks(None))[1] == 44100
    assert open_stream.call_args.kwargs["device"] is None


@pytest.mark.parametrize(("name", "expected"), [("0", "USB"), ("USB", "USB"), ("default", None)])
def test_macos_takes_listed_names_and_withholds_the_zeros_of_a_denied_device(
    simulate_platform, name, expected
):
    devices = [("0", "USB", ["audio"]), ("0", "Camera", ["video"])]
    open_stream = simulate_platform("darwin", devices, [[0], [0], [0.5], [0]])
    assert [samples.item() for samples, _ in islice(read_device_blocks(name), 2)] == [0.5, 0]
    assert open_stream.call_args.kwargs["device"] == expected
