import numpy as np
import pytest

import articulens
from articulens.core.audio.buffer import Audio
from articulens.core.base.channels import DRD_CHANNELS, LIP_CLOSURE_THRESHOLD
from articulens.core.base.errors import InputError
from articulens.core.base.tasks import run_task
from articulens.core.ema.drd import DrdUnits
from articulens.core.ema.replay import measure_ema_file

pytestmark = pytest.mark.filterwarnings("ignore::articulens.core.base.errors.ArticulensWarning")

KNOWN_AXES_TOML = 'forward = "x"\nup = "z"\n'


def measure_file(path):
    return run_task(measure_ema_file(path))


def write_noise_audio(path, is_loud):
    """Write a WAV file beside `path`, with noise in the frames where `is_loud` is true."""
    noise = np.random.default_rng(0).normal(0, 0.1, 160 * len(is_loud)) * np.repeat(is_loud, 160)
    with path.with_suffix(".wav").open("wb") as file:
        Audio(noise, 16000).write_wav(file)
    return path


@pytest.fixture
def open_mouth_recording(compute_sensor_positions, synthesize_channels):
    """The speaker waits with the mouth open, and closes it twice in the speech."""
    channels = synthesize_channels(np.maximum(np.arange(150) / 100, 0.75))
    return channels, compute_sensor_positions(channels)


def test_silence_is_no_rest_pose_unless_it_was_instructed(save_coils, open_mouth_recording):
    channels, coils = open_mouth_recording
    path = write_noise_audio(save_coils(coils), (np.arange(150) > 75) & (channels["La"] > 0.15))
    track = measure_file(path).track
    assert (track["La"][channels["La"] < 0.02] <= LIP_CLOSURE_THRESHOLD).all()
    assert (track["La"][channels["La"] > 0.15] > LIP_CLOSURE_THRESHOLD).all()
    np.testing.assert_allclose(track["TB_y"], channels["TB_y"], atol=0.03)

    save_coils(coils, "instructed_rest = true")
    assert measure_file(path).track["La"][:60] == pytest.approx(0, abs=1e-6)


def test_measured_movement_is_not_clamped_at_zero(save_coils, coils):
    coils["tongue_body"][90:120, 2] += 20 * np.hanning(30)
    path = write_noise_audio(save_coils(coils, "instructed_rest = true"), np.arange(150) > 50)
    assert articulens.analyze(path)["TB_y"].max() > 0.2


def test_an_instructed_pose_without_silence_is_calibrated_with_a_warning(save_coils, coils):
    path = write_noise_audio(save_coils(coils, "instructed_rest = true"), np.ones(150))
    assert "no silence for a rest pose" in measure_file(path).warnings[0]


def test_lips_stay_apart_if_the_audio_has_no_closure(save_coils, coils):
    measured = measure_file(write_noise_audio(save_coils(coils), np.arange(150) > 5))
    assert measured.track["La"].min() > LIP_CLOSURE_THRESHOLD
    assert "no lip closure" in measured.warnings[0]


def test_a_palate_trace_keeps_a_low_tongue_low(save_coils, coils, tmp_path):
    contacts = np.array([coils[role][0] for role in ("tongue_tip", "tongue_body", "tongue_back")])
    ends = [2 * contacts[0] - contacts[1], *contacts, 2 * contacts[2] - contacts[1]]
    np.savetxt(tmp_path / "palate.txt", np.add(ends, (0, 0, 6)))
    assert measure_file(save_coils(coils)).track["TB_y"].max() == pytest.approx(0, abs=0.01)
    traced = measure_file(save_coils(coils, 'palate = "palate.txt"'))
    assert traced.track["TB_y"].max() * traced.units.tongue_mm == pytest.approx(-6, abs=1)
    with pytest.raises(InputError, match=r"palate trace .* does not lie over its tongue"):
        measure_file(save_coils(coils, 'palate = "palate.txt"\npalate_unit = "cm"'))


def test_the_tips_origin_is_the_ridge_and_not_the_vault_behind_it(
    save_coils, compute_sensor_positions, synthesize_channels
):
    channels = synthesize_channels(np.arange(150) / 100) | {"TT_z": np.zeros(150)}
    channels["TT_y"][105:135], channels["TT_z"][105:135] = np.outer([0.3, -0.5], np.hanning(30))
    track = measure_file(save_coils(compute_sensor_positions(channels))).track
    assert (track["TT_y"][20], track["TT_z"][20]) == pytest.approx((0, 0), abs=0.03)


def test_the_speakers_other_recordings_calibrate_the_tongue_origin(
    save_coils, coils, compute_sensor_positions, synthesize_channels
):
    low = synthesize_channels(np.arange(150) / 100)
    low["TB_y"] = low["TB_y"] / 2 - 0.3
    path = save_coils(compute_sensor_positions(low), name="F1_low.npz")
    save_coils(coils, name="M1_other_speaker.npz")
    path.with_name("F1_broken.npz").write_bytes(b"PK")
    assert measure_file(path).track["TB_y"].max() == pytest.approx(0, abs=0.02)
    save_coils(coils, name="F1_high.npz")
    assert measure_file(path).track["TB_y"].max() == pytest.approx(-0.3, abs=0.03)


@pytest.mark.parametrize("rate", [60, 145.65, 200, 250, 1250])
def test_any_rate_gives_the_same_track(save_coils, sample_coils, rate):
    expected = measure_file(save_coils(sample_coils(100)[1])).track.to_array()
    actual = measure_file(save_coils(sample_coils(rate)[1], rate=rate)).track.to_array()
    np.testing.assert_allclose(actual[:145], expected[:145], atol=0.015)


def test_tremor_above_15_hz_is_filtered_and_not_aliased(save_coils, sample_coils):
    times, coils = sample_coils(400)
    expected = measure_file(save_coils(coils, rate=400)).track["TT_y"]
    tremor = np.sin(2 * np.pi * 30 * times) + np.sin(2 * np.pi * 103 * times)
    coils["tongue_tip"][:, 2] += tremor * np.hanning(len(times))
    actual = measure_file(save_coils(coils, rate=400)).track["TT_y"]
    np.testing.assert_allclose(actual, expected, atol=0.001)


@pytest.mark.parametrize("dropout", [np.nan, 0, 9999])
def test_short_gaps_are_interpolated_and_long_ones_masked_with_a_warning(
    save_coils, coils, dropout
):
    expected = measure_file(save_coils(coils)).track
    coils["tongue_tip"][[57, 58, 59, *range(100, 120)]] = dropout
    measured = measure_file(save_coils(coils))
    assert np.flatnonzero(np.isnan(measured.track["TT_y"])).tolist() == list(range(100, 120))
    np.testing.assert_allclose(measured.track["TT_y"][:90], expected["TT_y"][:90], atol=0.03)
    assert measured.warnings == ("take.npz: tongue_tip is lost from 1.00 to 1.20 s.",)
    assert np.isnan(articulens.analyze(measured.path)["TT_y"]).sum() == 20
    assert np.isfinite(measured.display_track["TT_y"]).all()


@pytest.mark.parametrize("dead", [None, 0, np.nan, 7])
def test_a_missing_or_dead_coil_is_a_missing_channel(save_coils, coils, dead):
    for role in ("jaw", "left_corner", "right_corner"):
        coils[role][:] = dead
    measured = measure_file(
        save_coils({r: p for r, p in coils.items() if dead or np.isfinite(p).all()})
    )
    assert {c.name for c in DRD_CHANNELS} - measured.track.channels.keys() == {"Jw", "Lw"}


def test_audio_of_another_duration_gives_a_warning(save_coils, coils):
    measured = measure_file(write_noise_audio(save_coils(coils), np.arange(200) > 160))
    assert "audio lasts 2.00 s and the coils 1.50 s" in measured.warnings[0]


def test_a_small_speaker_has_the_same_features_and_is_drawn_true_to_the_millimetre(
    save_coils, coils
):
    full_size = measure_file(save_coils(coils))
    small = measure_file(save_coils({role: 0.7 * positions for role, positions in coils.items()}))
    np.testing.assert_allclose(small.track["TB_y"], full_size.track["TB_y"], atol=1e-6)
    np.testing.assert_allclose(
        small.display_track["TB_y"], 0.7 * full_size.display_track["TB_y"], atol=1e-6
    )
    assert np.ptp(full_size.display_track["TB_y"]) == pytest.approx(0.6, abs=0.01)
    assert full_size.units.tongue_mm == pytest.approx(DrdUnits().tongue_mm, rel=0.05)


@pytest.mark.parametrize(("factor", "unit"), [(0.1, "cm"), (0.001, "m"), (100, "0.01 mm")])
def test_a_wrong_unit_is_refused_and_the_right_one_suggested(save_coils, coils, factor, unit):
    expected = measure_file(save_coils(coils)).track.to_array()
    scaled = {role: positions * factor for role, positions in coils.items()}
    with pytest.raises(InputError, match=f'unit is wrong. Set unit = "{unit}"'):
        measure_file(save_coils(scaled))
    actual = measure_file(save_coils(scaled, f'unit = "{unit}"')).track.to_array()
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("upper_lip", "lower_lip"),
        ("tongue_tip", "tongue_back"),
        ("tongue_tip", "tongue_body"),
        ("tongue_body", "tongue_back"),
        ("lower_lip", "jaw"),
        ("lower_lip", "tongue_tip"),
        ("upper_lip", "tongue_body"),
        ("jaw", "tongue_tip"),
        ("left_corner", "tongue_tip"),
        ("left_corner", "upper_lip"),
        ("left_corner", "lower_lip"),
        ("left_corner", "jaw"),
    ],
)
def test_swapped_coils_are_refused(save_coils, coils, first, second):
    coils[first], coils[second] = coils[second], coils[first]
    with pytest.raises(InputError, match=f"({first}|{second}).* Correct the coil map"):
        measure_file(save_coils(coils))


def test_wrong_axes_are_refused(save_coils, coils):
    with pytest.raises(InputError, match=r"is not in front of .* `forward` and `up`"):
        measure_file(save_coils(coils, KNOWN_AXES_TOML.replace('"x"', '"-x"')))


def test_a_tongue_alone_needs_its_axes(save_coils, coils):
    tongue = {role: positions for role, positions in coils.items() if "tongue" in role}
    with pytest.raises(InputError, match="which way the speaker faces"):
        measure_file(save_coils(tongue))
    actual = measure_file(save_coils(tongue, KNOWN_AXES_TOML)).track
    np.testing.assert_allclose(
        actual["TD_y"], measure_file(save_coils(coils)).track["TD_y"], atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "channels", "closed_seconds", "open_seconds"),
    [
        ("formats/carstens-ag501/0023.pos", 10, [1.64, 1.87], [1.75, 2.4]),
        ("formats/mview-hprc/F01_B01_S01_R01_N.mat", 11, [0.3, 1.68], [0.1, 1.4]),
        ("formats/mview-hprc/M01_B01_S01_R01_N.mat", 11, [0.32, 1.62], [0.1, 1.33]),
        ("formats/mocha-ascii/fsew0_001.ema", 10, [1.85], [0.46, 0.85]),
        ("formats/xrmb/jw11_tp005.txy", 10, [], [0.85, 1.05, 1.3]),
    ],
)
def test_real_files_close_the_lips_where_the_speaker_does(
    corpora_directory, name, channels, closed_seconds, open_seconds
):
    measured = measure_file(corpora_directory / "ema" / name)
    closed = measured.display_track["La"] <= LIP_CLOSURE_THRESHOLD
    assert len(measured.track.channels) == channels
    assert measured.audio.duration == pytest.approx(measured.track.duration, abs=0.3)
    assert all(closed[round(100 * second)] for second in closed_seconds)
    assert not any(closed[round(100 * second)] for second in open_seconds)
