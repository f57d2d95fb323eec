import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from articulens.core.base.errors import OutputError
from articulens.core.base.manifest import (
    MANIFEST_NAME,
    OutputState,
    get_output_state,
    protect_output,
    record_output,
)


@pytest.mark.parametrize("edited_name", ["frame_000001.png", "notes.txt"])
def test_a_directory_with_an_edited_or_added_file_is_kept(tmp_path, edited_name):
    (output := tmp_path / "frames").mkdir()
    with protect_output(output):
        (output / "frame_000001.png").write_text("frame")
    (output / ".DS_Store").touch()
    assert get_output_state(output) is OutputState.UNCHANGED
    (output / edited_name).write_text("drawn")
    with pytest.raises(OutputError, match="has changed"), protect_output(output):
        pass


def test_an_interrupted_write_can_be_repeated(tmp_path):
    with pytest.raises(KeyboardInterrupt), protect_output(output := tmp_path / "a.mp4"):
        output.write_text("video")
        raise KeyboardInterrupt
    assert get_output_state(output) is OutputState.UNCHANGED


def test_concurrent_entries_follow_a_torn_line_whole(tmp_path):
    (tmp_path / MANIFEST_NAME).write_text('["torn.mp4", "ab')
    outputs = [tmp_path / f"鱼 {index}.mp4" for index in range(40)]
    for output in outputs:
        output.touch()
    with ThreadPoolExecutor(8) as executor:
        list(executor.map(record_output, outputs))
    assert set(map(get_output_state, outputs)) == {OutputState.UNCHANGED}
    assert all(map(json.loads, (tmp_path / MANIFEST_NAME).read_text().splitlines()[1:]))


@pytest.mark.parametrize("replace_before_exit", [False, True])
def test_a_process_killed_around_the_rename_leaves_a_known_output(tmp_path, replace_before_exit):
    with protect_output(output := tmp_path / "a.mp4"):
        output.write_text("old")
    code = f"""
import os, pathlib, sys
from articulens.core.base import files, manifest
pathlib.Path.replace = lambda *paths: ({replace_before_exit} and os.replace(*paths), os._exit(0))
output = pathlib.Path(sys.argv[1])
with manifest.protect_output(output), files.write_atomically(output) as path:
    path.write_text("new")
"""
    subprocess.run([sys.executable, "-c", code, output], check=True)
    assert output.read_text() == ("new" if replace_before_exit else "old")
    assert get_output_state(output) is OutputState.UNCHANGED


def test_a_replaced_manifest_is_read_again(tmp_path):
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / MANIFEST_NAME).unlink(missing_ok=True)
        with protect_output(tmp_path / name):
            (tmp_path / name).write_text(name)
        assert get_output_state(tmp_path / name) is OutputState.UNCHANGED
    assert get_output_state(tmp_path / "a.mp4") is OutputState.UNRECORDED
