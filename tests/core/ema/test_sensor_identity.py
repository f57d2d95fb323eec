"""A sensor keeps its number, axes and unit when other sensors are missing or reordered."""

import json

import numpy as np
import pytest
from scipy.io import savemat

import articulens
from articulens.core.base.errors import ArticulensWarning, InputError
from articulens.core.ema.corpus import CorpusDescription
from articulens.core.ema.readers import read_sensor_data
from articulens.core.ema.roles import CoilRole, assign_roles

NDI_PREFIX = ["Wav Time", "MeasID", "WavID"]
QUATERNION = ["Q0", "Qx", "Qy", "Qz"]


def read_table(path, header, row, **description):
    rows = [[time, *row] for time in (0, 0.01)]
    path.write_text("\n".join("\t".join(map(str, line)) for line in [header, *rows]))
    return read_sensor_data(path, CorpusDescription(**description))


def read_numbered_sensor(path, sensors, number):
    name = assign_roles(path, list(sensors.positions), {CoilRole.JAW: number})[CoilRole.JAW]
    return sensors.positions[name][0].tolist()


@pytest.mark.parametrize("numbers", [(1, 3, 4), (4, 1, 3)])
@pytest.mark.parametrize(
    ("names", "id_offset"),
    [
        (["Sensor {} ID", "Sensor {} Status", "X", "Y", "Z", *QUATERNION], 10),
        (["Sensor ID", "Sensor Status", "X{}", "Y{}", "Z{}", *QUATERNION], 10),
        (["Sensor ID", "Sensor Status", "X (mm)", "Y (mm)", "Z (mm)", *QUATERNION], 0),
        (["Sensor ID", "Sensor Status", "X", "Y", "Z"], -1),
        (["Port {}", "State", "Tx", "Ty", "Tz"], 10),
    ],
)
def test_ndi_sensors_are_identified_by_their_numbers(tmp_path, numbers, names, id_offset):
    header = NDI_PREFIX + [name.format(number) for number in numbers for name in names]
    blocks = [[n + id_offset, "OK", n, 10 * n, 100 * n, 1, 0, 0, 0][: len(names)] for n in numbers]
    path = tmp_path / "take.tsv"
    sensors = read_table(path, header, [1, 1, *(cell for block in blocks for cell in block)])
    assert read_numbered_sensor(path, sensors, 3) == [3, 30, 300]
    with pytest.raises(InputError, match="names sensor 2"):
        read_numbered_sensor(path, sensors, 2)


def test_ndi_axes_are_found_by_name(tmp_path):
    header = [*NDI_PREFIX, "Sensor ID", "Sensor Status", "Z", "X", "Y"]
    sensors = read_table(tmp_path / "take.tsv", header, [1, 1, 1, "OK", 3, 1, 2])
    assert sensors.positions["1"][0].tolist() == [1, 2, 3]


def test_numbered_columns_of_a_plain_table_are_identified_by_their_numbers(tmp_path):
    header = ["time", *(f"Ch{number}_{axis}" for number in (2, 5, 1) for axis in "xyz")]
    sensors = read_table(path := tmp_path / "take.tsv", header, range(9))
    assert read_numbered_sensor(path, sensors, 2) == [0, 1, 2]


def test_each_column_is_converted_from_its_own_unit(tmp_path):
    header = ["time", "TT_x (mm)", "TT_y (mm)", "TB_x (cm)", "TB_y (cm)"]
    sensors = read_table(tmp_path / "take.tsv", header, [1, 2, 3, 4])
    assert (sensors.unit, sensors.positions["tb"][0].tolist()) == ("mm", [30, 40, 0])


def test_two_sensors_of_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="two sensors or columns named 'TT_x'"):
        read_table(tmp_path / "take.tsv", ["time", "TT_x", "TT_y", "TT_x", "TT_y"], range(4))


@pytest.mark.parametrize(
    ("names", "cause"), [(["UL", "LL"], "2 names .* 3 sensors"), (["UL", "TT", "tt"], "named 'TT'")]
)
def test_an_archive_needs_one_distinct_name_for_each_sensor(tmp_path, names, cause):
    np.savez(tmp_path / "take.npz", positions=np.ones((5, 3, 3)), coils=names)
    with pytest.raises(InputError, match=cause):
        read_sensor_data(tmp_path / "take.npz", CorpusDescription())


def test_an_empty_mview_signal_keeps_its_number(tmp_path):
    signals = {"a": np.ones((5, 3)), "b": np.empty((0, 0)), "c": np.full((5, 3), 3.0)}
    dtype = [(field, object) for field in ("NAME", "SRATE", "SIGNAL")]
    structs = np.array([(name, 100.0, signal) for name, signal in signals.items()], dtype)
    savemat(path := tmp_path / "take.mat", {"take": structs[None]})
    assert read_numbered_sensor(path, read_sensor_data(path, CorpusDescription()), 3) == [3, 3, 3]


def test_a_headerless_pos_file_takes_the_described_rate(tmp_path):
    (path := tmp_path / "take.pos").write_bytes(np.ones((5, 12, 7), "<f4").tobytes())
    assert read_sensor_data(path, CorpusDescription(rate=250)).rate_hz == 250


@pytest.mark.parametrize("allocation", [{"ulip": 0, "llip": 1}, {"ulip": 2, "llip": 2}])
def test_an_impossible_channel_allocation_is_refused(tmp_path, allocation):
    (path := tmp_path / "take.pos").write_bytes(np.ones((5, 12, 7), "<f4").tobytes())
    (tmp_path / "config.json").write_text(json.dumps({"channel_allocation": allocation}))
    with pytest.raises(InputError, match="its own channel between 1 and 12"):
        read_sensor_data(path, CorpusDescription())


@pytest.mark.parametrize(
    ("byte_order", "channel_count", "cause"),
    [("MSB", 4, "ByteOrder is 'MSB'"), ("01", 3, "3 unnamed channels")],
)
def test_an_est_track_of_uncertain_layout_is_refused(tmp_path, byte_order, channel_count, cause):
    lines = ["EST_File Track", "DataType binary", f"ByteOrder {byte_order}", "NumFrames 2"]
    lines += [f"NumChannels {channel_count}", "EST_Header_End\n"]
    body = np.ones((2, 1 + channel_count), "<f4").tobytes()
    (path := tmp_path / "take.ema").write_bytes("\n".join(lines).encode() + body)
    description = CorpusDescription(columns=("time", "ul_x", "ul_y", "ll_x", "ll_y"))
    with pytest.raises(InputError, match=cause):
        read_sensor_data(path, description)


def test_analysis_warns_about_gaps_and_dead_references_of_its_own_file_only(save_coils, coils):
    coils["tongue_tip"][100:120] = np.nan
    save_coils(coils, name="sibling.npz")
    path = save_coils(coils | {"nose": np.full((150, 3), np.nan)})
    with pytest.warns(ArticulensWarning) as records:
        articulens.analyze(path)
    assert [str(record.message) for record in records] == [
        "take.npz: the coil for nose is dead or lacks an axis, and is omitted.",
        "take.npz: tongue_tip is lost from 1.00 to 1.20 s.",
    ]
