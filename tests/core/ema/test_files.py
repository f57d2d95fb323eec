from pathlib import Path

import numpy as np
import pytest

import articulens
from articulens.core.audio.buffer import Audio
from articulens.core.ema.files import list_ema_files
from articulens.core.ema.readers.sensors import group_sensor_columns


def test_a_table_with_no_header_is_replayed_where_its_corpus_lists_the_columns(
    tmp_path, coils, save_coils
):
    expected = articulens.analyze(save_coils(coils))
    (directory := tmp_path / "lab").mkdir()
    columns = [f"{role}_{axis}" for role in coils for axis in "xyz"]
    (directory / "corpus.toml").write_text(f"rate = 100\ncolumns = {columns}")
    np.savetxt(directory / "take.txt", np.hstack(list(coils.values())))
    with (directory / "take.wav").open("wb") as file:
        Audio(np.zeros(24000, np.float32), 16000).write_wav(file)

    articulens.save_tracks(directory, directory)
    replayed = articulens.read_track(directory / "take.csv")
    assert replayed.to_array() == pytest.approx(expected.to_array(), abs=1e-3, nan_ok=True)

    (directory / "take.tsv").write_text("0 24000 The boy has a box.")
    assert list_ema_files(directory) == [directory / "take.txt"]


@pytest.mark.parametrize("name", ["tongue_body_{}", "Tongue Body {} (cm)", "tongue_body_{}_mm"])
def test_a_coil_whose_name_ends_in_an_axis_letter_is_read(name):
    names = [*map(name.format, "xyz"), "tongue_body_x_speed"]
    sensors = group_sensor_columns(Path("take.csv"), names, lambda index: np.full(2, index))
    assert [position[0].tolist() for position in sensors.positions.values()] == [[0, 1, 2]]
