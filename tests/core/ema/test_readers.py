"""One movement, write_format in each format as its specification describes it."""

import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import articulens
from articulens.core.base.errors import InputError
from articulens.core.ema.files import is_ema_file

NAMES = {"upper_lip": "UL", "lower_lip": "LL", "jaw": "JAW"}
NAMES |= {"tongue_tip": "TT", "tongue_body": "TB", "tongue_back": "TD"}
NUMBERED_COIL_MAP = "[coils]\n" + "".join(f"{role} = {n}\n" for n, role in enumerate(NAMES, 1))
HEADER = [f"{name}_{axis}" for name in NAMES.values() for axis in "xyz"]


def format_rows(rows, separator, header=()):
    lines = [separator.join(f"{cell:.6f}" for cell in row) for row in rows]
    return "\n".join([separator.join(header)] * bool(header) + lines).encode() + b"\n"


def flatten_samples(times, positions):
    return np.column_stack([times, positions.reshape(len(times), -1)])


def encode_ag500(times, positions, channels=12):
    samples = np.zeros((len(times), channels, 7), "<f4")
    samples[:, : len(NAMES), :3] = positions
    return samples.tobytes()


def encode_ag501(times, positions):
    header = b"AG50xDATA_V003\n00000128\nNumberOfChannels=8\nSamplingFrequencyHz=200\n"
    return header.ljust(128, b"\0") + encode_ag500(times, positions, 8)


def encode_mview(times, positions, compressed=True):
    entries = [("AUDIO", 8000.0, np.zeros((12000, 1), np.float32))]
    entries += [(n, 200.0, np.c_[positions[:, i], positions[:, i]]) for i, n in enumerate(NAMES)]
    array = np.array(entries, [(field, object) for field in ("NAME", "SRATE", "SIGNAL")])
    savemat(file := io.BytesIO(), {"take": array[None]}, do_compression=compressed)
    return file.getvalue()


def encode_est(times, columns, order=None):
    lines = ["EST_File Track", f"DataType {'binary' if order else 'ascii'}"]
    lines += [f"ByteOrder {'10' if order == '>' else '01'}", f"NumFrames {len(times)}"]
    lines += [f"NumChannels {len(columns)}", "EqualSpace 1", "BreaksPresent true"]
    lines += [f"Channel_{index} {name}" for index, name in enumerate(columns)]
    rows = np.column_stack([times, np.ones(len(times)), *columns.values()])
    body = rows.astype(f"{order}f4").tobytes() if order else format_rows(rows, " ")
    return "\n".join([*lines, "EST_Header_End\n"]).encode() + body


def encode_mocha(times, positions, order):
    columns = {
        f"{name}_{axis}": positions[:, index, offset] * scale
        for axis, offset, scale in (("x", 0, -100), ("y", 2, 100))
        for index, name in enumerate(("ul", "ll", "li", "tt", "tb", "td"))
    }
    return encode_est(times, columns, order)


def encode_mngu0(times, positions):
    columns = {}
    for index, name in enumerate(("upperlip", "lowerlip", "jaw", "T1", "T2", "T3")):
        forward, left, up = positions[:, index].T / 10
        columns |= {f"{name}_px": left, f"{name}_py": -forward, f"{name}_pz": up}
        columns |= {f"{name}_{other}": times for other in ("ox", "oy", "oz", "rms")}
    return encode_est(times, columns, "<")


def encode_xrmb(times, positions):
    pellets = positions[:, [0, 1, 3, 4, 4, 5, 2, 2]][..., [0, 2]] * 1000
    pellets[:3] = 1_000_000
    return format_rows(flatten_samples(times * 1e6, pellets), "\t")


def encode_ndi(times, positions, ok_state, lost_state, named=False):
    sensor = ["Port", "State", "Q0", "Qx", "Qy", "Qz", "Tx", "Ty", "Tz"]
    sensor = sensor if named else ["Sensor ID", "Sensor Status", "X", "Y", "Z", *sensor[2:6]]
    lines = [["Wav Time", "MeasID", "WavID", *sensor * len(NAMES)]]
    for row, (time, sensors) in enumerate(zip(times, positions, strict=True)):
        lines.append([time, row, row])
        for number, position in enumerate(sensors):
            state, position = (lost_state, position + 20) if row == 30 else (ok_state, position)
            values = [1, 0, 0, 0, *position] if named else [*position, 1, 0, 0, 0]
            lines[-1] += [number, state, *values]
    return "\r\n".join("\t".join(map(str, line)) for line in lines).encode()


def encode_csv(times, positions):
    return format_rows(flatten_samples(times, positions), ",", ["time", *HEADER])


def encode_spreadsheet(times, positions):
    header = ["Time (ms)", *(f"{name.replace('_', ' ').lower()} (cm)" for name in HEADER)]
    table = format_rows(flatten_samples(times * 1000, positions / 10), ";", header).replace(
        b".", b","
    )
    return "\ufeffSession 3;;\r\n\r\n".encode() + table.replace(b"\n", b"\r\n") + b";;\r\n"


def encode_sagittal(times, positions, axes):
    header = [f"{name}_{axis}" for name in NAMES.values() for axis in axes]
    return format_rows(flatten_samples(times, positions[..., [0, 2]]), "\t", ["time", *header])


def encode_npz(times, positions):
    np.savez(file := io.BytesIO(), positions=positions, coils=list(NAMES), time=times)
    return file.getvalue()


FORMATS = {
    "ag500.pos": (encode_ag500, NUMBERED_COIL_MAP),
    "ag501.pos": (encode_ag501, NUMBERED_COIL_MAP),
    "F01_B01_S01_R01_N.mat": (encode_mview, None),
    "usctimit_ema_m1_001_005.mat": (lambda *coils: encode_mview(*coils, compressed=False), None),
    "fsew0_001.ema": (lambda *coils: encode_mocha(*coils, "<"), None),
    "msak0_001.ema": (lambda *coils: encode_mocha(*coils, ">"), None),
    "fsew0_002.ema": (lambda *coils: encode_mocha(*coils, None), None),
    "mngu0_s1_0001.ema": (encode_mngu0, None),
    "tp005.txy": (encode_xrmb, None),
    "wave.tsv": (lambda *coils: encode_ndi(*coils, "OK", "Out of Volume"), NUMBERED_COIL_MAP),
    "old-wave.tsv": (lambda *coils: encode_ndi(*coils, 55, 183), NUMBERED_COIL_MAP),
    "named-wave.tsv": (
        lambda *coils: encode_ndi(*coils, "OK", "BAD_FIT", named=True),
        NUMBERED_COIL_MAP,
    ),
    "plain.csv": (encode_csv, None),
    "spreadsheet.CSV": (encode_spreadsheet, None),
    "xz.txt": (lambda *coils: encode_sagittal(*coils, "xz"), 'forward = "x"\nup = "z"'),
    "yz.txt": (lambda *coils: encode_sagittal(*coils, "yz"), None),
    "stacked.npz": (encode_npz, None),
}


@pytest.fixture(scope="module")
def coil_samples(sample_coils):
    times, coils = sample_coils(200)
    return times, np.stack([coils[role] for role in NAMES], axis=1)


@pytest.fixture(scope="module")
def write_format(coil_samples, tmp_path_factory):
    """Provide a function that writes the format `name` to a new directory."""

    def write(name, samples=None):
        writer, toml = FORMATS[name]
        path = tmp_path_factory.mktemp("format") / name
        path.write_bytes(writer(*(array[samples or slice(None)] for array in coil_samples)))
        if toml:
            path.with_name("corpus.toml").write_text(toml)
        return path

    return write


@pytest.fixture(scope="module")
def expected_track(write_format):
    return articulens.analyze(write_format("stacked.npz"))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_track(write_format, expected_track, name):
    track = articulens.analyze(write_format(name))
    assert len(track.channels) == 10
    np.testing.assert_allclose(track.to_array(), expected_track.to_array(), atol=1e-3)


@pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")
@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_gives_a_track_or_an_input_error(write_format, name):
    path = write_format(name, slice(100, 140))
    content = path.read_bytes()
    offsets = st.integers(0, 400) | st.integers(0, len(content))
    replacement = st.sampled_from([b"", b"\n", b"-", b"9e99", b"\xff" * 4, b"\0" * 4]) | st.binary()

    @settings(max_examples=25)
    @given(offsets, replacement, st.sampled_from([None, 0, 1, len(content)]))
    def check_damaged_file(offset, replacement, removed_count):
        path.write_bytes(
            content[:offset]
            + replacement
            + content[offset + (len(replacement) if removed_count is None else removed_count) :]
        )
        try:
            track = articulens.analyze(path)
        except InputError as error:
            assert name in str(error)
        else:
            assert all(np.isfinite(values).any() for values in track.channels.values())

    check_damaged_file()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ag501.pos", "whole samples of 8 channels"),
        ("F01_B01_S01_R01_N.mat", "not a complete MATLAB file"),
        ("fsew0_001.ema", "300 frames that its header declares"),
        ("tp005.txy", r"line \d+: there are \d+ numbers"),
        ("stacked.npz", "not an archive"),
    ],
)
def test_a_truncated_file_is_refused_with_the_cause(write_format, name, cause):
    path = write_format(name)
    path.write_bytes(path.read_bytes()[:-101])
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        articulens.analyze(path)


def test_numbered_sensors_need_a_coil_map_or_ema2wavs_config(write_format, expected_track):
    path = write_format("ag501.pos")
    path.with_name("corpus.toml").unlink()
    with pytest.raises(InputError, match="which of its sensors"):
        articulens.analyze(path)
    channels = {name: number for number, name in enumerate(NAMES.values(), 1)}
    path.with_name("config.json").write_text(json.dumps({"channel_allocation": channels}))
    np.testing.assert_allclose(articulens.analyze(path)["La"], expected_track["La"], atol=1e-3)


def test_a_coil_that_lacks_a_column_is_left_out_and_not_flattened(write_format):
    path = write_format("plain.csv")
    path.write_text(path.read_text().replace("TD_z", "notes"))
    assert articulens.analyze(path).channels.keys().isdisjoint({"TD_y", "TD_z"})


def test_pickles_in_an_archive_are_never_opened(tmp_path):
    class PicklePayload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "take.npz", positions=np.array([PicklePayload()]))
    with pytest.raises(InputError, match="not an archive of plain arrays"):
        articulens.analyze(tmp_path / "take.npz")
    assert not (tmp_path / "ran").exists()


def test_a_saved_track_is_not_taken_for_coils(expected_track, tmp_path):
    articulens.write_track(expected_track, tmp_path / "track.csv")
    assert not is_ema_file(tmp_path / "track.csv")
