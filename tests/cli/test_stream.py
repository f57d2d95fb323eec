import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

from articulens import Live
from articulens.cli import commands
from articulens.core.audio.decoding import read_audio
from articulens.core.base.track import concatenate_tracks

STREAM_COMMAND = [sys.executable, "-c", "from articulens.cli import main; main()", "stream"]


def test_speech_piped_in_real_time_gives_frames_while_it_lasts(examples):
    audio = read_audio(examples / "amiable.wav")
    wav, block_size = (examples / "amiable.wav").read_bytes(), audio.rate // 25
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([*STREAM_COMMAND, "--method", "hmm"], **pipes) as process,
        ThreadPoolExecutor() as pool,
    ):
        # All but the last 160 ms must come while the pipe is still open.
        line_count = audio.frame_count - 16
        early_lines = pool.submit(lambda: [process.stdout.readline() for _ in range(line_count)])
        try:
            for start in range(0, len(wav), block_size):
                process.stdin.write(wav[start : start + block_size])
                process.stdin.flush()
                time.sleep(0.02)
            lines = early_lines.result(timeout=120)
        finally:
            process.stdin.close()
        frames = [json.loads(line) for line in (*lines, *process.stdout)]
    assert process.returncode == 0
    live = Live("hmm")
    expected = concatenate_tracks([live.feed(audio.samples, audio.rate), live.close()])
    assert [frame["time"] for frame in frames] == expected.times.tolist()
    np.testing.assert_allclose([frame["La"] for frame in frames], expected["La"], atol=1e-3)
    assert {frame["phone"] for frame in frames} == {None, *(p.text for p in expected.phones)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "give the rate"), (["--device", "no such device"], "no such device microphone")],
)
def test_unusable_input_gives_a_message_and_no_traceback(arguments, cause):
    command = [*STREAM_COMMAND, "--method", "gmm", *arguments]
    process = subprocess.run(command, input="not sound at all", capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (1, "")
    assert cause in process.stderr
    assert "Traceback" not in process.stderr


def test_list_devices_refuses_other_flags():
    result = CliRunner().invoke(commands, ["stream", "--list-devices", "--method", "gmm"])
    assert result.exit_code == 2 and "takes no other flag" in result.output
