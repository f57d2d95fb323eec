import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from joblib import parallel_config

import articulens
from articulens.cli import commands
from articulens.core.base.errors import ArticulensError, InputError
from articulens.core.base.track import Track
from articulens.training.evaluation.ema_metrics import score_track
from articulens.training.evaluation.folds import create_leave_one_out_folds, create_paper_folds


def run_command(*arguments):
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def get_rows(report, name):
    return json.loads(report.to_json())[name]


@pytest.fixture
def writable_corpus(ema_directory, tmp_path):
    return shutil.copytree(ema_directory, tmp_path / "lab")


def test_two_commands_train_a_model_and_score_it_on_the_speaker_left_out(ema_directory, tmp_path):
    model = tmp_path / "model.npz"
    output = run_command("train", ema_directory, "-o", model, "--mixtures", 2, "--leave-out", "M2")
    assert "6 recordings" in output and "F1, F2, M1" in output
    table = run_command("evaluate", ema_directory, "--model", model, "-o", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [row["speaker"] for row in scores["speakers"]] == ["M2", "all"]
    assert [row["channel"] for row in scores["channels"][:5]] == [
        "Lw",
        "La",
        "LU_z",
        "LD_z",
        "TT_y",
    ]
    assert scores["speakers"][0]["r"] > 0.75
    assert f"| M2      | {scores['speakers'][0]['r']:.3f} |" in table


@pytest.mark.parametrize(
    "options", [{"mixtures": 2}, {"mixtures": 1, "trajectory": True}, {"method": "net"}]
)
def test_a_model_moves_the_drawn_head_as_its_speakers_moved(ema_directory, tmp_path, options):
    articulens.train(ema_directory, tmp_path / "model.npz", **options)
    track = articulens.analyze(ema_directory / "F2_0.wav", model=tmp_path / "model.npz")
    drd = articulens.analyze(ema_directory / "F2_0.npz")
    assert np.corrcoef(track["TB_y"], drd["TB_y"])[0, 1] > 0.75
    assert track["TB_y"].mean() == pytest.approx(0.85 * drd["TB_y"].mean(), rel=0.15)
    assert ("Jw" in track.channels) == ("method" in options)


def test_ann_learns_from_coils(ema_directory, tmp_path):
    articulens.train(ema_directory / "F1_0.npz", tmp_path / "model.npz", method="ann")
    report = articulens.evaluate(ema_directory / "F1_0.npz", model=tmp_path / "model.npz")
    assert get_rows(report, "speakers")[0]["r"] > 0.3
    assert "training data are optimistic" in report.notes[-1]


def test_scores_are_r_and_the_error_in_drd_units_and_millimetres(ema_utterances):
    utterance = ema_utterances[0]
    measured, units = utterance.track, utterance.units
    estimate = {"La": measured["La"] + 2 / units.lip_mm, "TT_y": -measured["TT_y"]}
    estimate |= {"Lw": np.full(len(measured), 2.0), "Jw": measured["La"]}
    scores = {score.channel: score for score in score_track(Track(estimate), utterance)}
    assert {name: round(s.r, 6) for name, s in scores.items()} == {"La": 1, "TT_y": -1, "Lw": 0}
    assert scores["La"].rmse_mm == pytest.approx(2)
    assert scores["La"].rmse == pytest.approx(2 / (0.8 * 25), rel=0.05)


def test_the_paper_holds_out_every_man_with_every_woman(ema_utterances):
    folds = create_paper_folds(ema_utterances)
    assert [fold.name for fold in folds] == ["M1 + F1", "M1 + F2", "M2 + F1", "M2 + F2"]
    assert {u.speaker.name for u in folds[1].train} == {"F1", "M2"}
    assert {u.speaker.name for u in folds[1].test} == {"M1", "F2"}
    assert [fold.name for fold in create_paper_folds(ema_utterances[2:])] == ["F2", "M1", "M2"]


def test_a_corpus_of_one_speaker_holds_out_utterances(ema_utterances):
    first, second = ema_utterances[:2]
    folds = [(fold.train, fold.test) for fold in create_leave_one_out_folds([first, second])]
    assert folds == [([second], [first]), ([first], [second])]


def test_holding_out_scores_every_speaker(ema_directory):
    speakers = get_rows(articulens.evaluate(ema_directory, hold_out=True, mixtures=1), "speakers")
    assert [row["speaker"] for row in speakers] == ["F1", "F2", "M1", "M2", "all"]
    assert all(row["r"] > 0.6 for row in speakers)


def test_the_protocol_reports_both_forms_and_draws_figures_4_and_5(ema_directory, tmp_path):
    with parallel_config("sequential"):
        run_command("evaluate", ema_directory, "--protocol", "--mixtures", 2, "-o", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    means = {(row["form"], row["mixtures"]): row["rmse"] for row in results["protocol"]}
    assert list(means) == [("paper", 1), ("paper", 2), ("trajectory", 1), ("trajectory", 2)]
    assert means["paper", 2] < means["paper", 1]
    assert len(results["folds"]) == 16
    assert all((tmp_path / f"figure-{n}.png").read_bytes()[1:4] == b"PNG" for n in (4, 5))


def test_bad_files_and_gaps_are_left_out_with_a_warning(writable_corpus):
    (writable_corpus / "F1_0.npz").write_bytes(b"PK\3\4")
    (writable_corpus / "F2_0.wav").unlink()
    coils = dict(np.load(writable_corpus / "M1_0.npz"))
    coils["tongue_tip"][100:150] = np.nan
    del coils["tongue_back"]
    np.savez(writable_corpus / "M1_0.npz", **coils)
    *notes, summary = articulens.train(writable_corpus, writable_corpus / "model.npz", mixtures=1)
    for note, cause in zip(notes, ("is damaged", "has no audio", "1.00 to 1.50 s"), strict=True):
        assert cause in note
    assert "6 recordings" in summary
    report = articulens.evaluate(writable_corpus, model=writable_corpus / "model.npz")
    assert all(np.isfinite(row["rmse"]) for row in get_rows(report, "channels"))


def test_an_error_in_every_file_stops_the_training(writable_corpus):
    (writable_corpus / "corpus.toml").write_text('unit = "cm"')
    with pytest.raises(InputError, match="unit is wrong"):
        articulens.train(writable_corpus, writable_corpus / "model.npz")
    assert not (writable_corpus / "model.npz").exists()


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("F1_0.npz", {}, "exists and is not a model"),
        ("model.pkl", {}, "change the suffix"),
        ("model.npz", {"leave_out": ["F9"]}, "no speaker 'F9'"),
        ("model.npz", {"method": "hmm"}, "cannot be trained on coils"),
        ("model.npz", {"method": "ann", "mixtures": 2}, "Only gmm"),
        ("model.npz", {"mixtures": 256}, "use fewer mixtures"),
    ],
)
def test_an_invalid_option_is_refused_with_the_cause(ema_directory, output, options, cause):
    with pytest.raises(ArticulensError, match=cause):
        articulens.train(ema_directory, ema_directory / output, **options)


def test_the_shipped_gmm_follows_measured_speakers(corpora_directory):
    report = articulens.evaluate(corpora_directory / "ema" / "stem-e2va", method="gmm", limit=75)
    assert get_rows(report, "speakers")[-1]["r"] >= 0.44


@pytest.fixture
def speech_directory(tmp_path):
    (tmp_path / "speech" / "words").mkdir(parents=True)
    (tmp_path / "speech" / "words" / "manifest.tsv").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("directory", "options", "name"),
    [
        ("ema_directory", {"protocol": True, "hold_out": True}, "hold_out"),
        ("ema_directory", {"protocol": True, "trajectory": True}, "trajectory"),
        ("ema_directory", {"protocol": True, "mixtures": 64}, "mixtures"),
        ("ema_directory", {"method": "net", "mixtures": 2}, "mixtures"),
        ("ema_directory", {"model": "model.npz", "hold_out": True}, "hold_out"),
        ("speech_directory", {"corpus": "mocha"}, "corpus"),
        ("speech_directory", {"protocol": True, "method": "net"}, "method"),
    ],
)
def test_an_evaluation_option_that_does_not_apply_is_refused(request, directory, options, name):
    with pytest.raises(InputError, match=f"`{name}`"):
        articulens.evaluate(request.getfixturevalue(directory), **options)


@pytest.mark.parametrize("options", [{"corpus": "mocha"}, {"sex": "F"}, {"sex": "woman"}])
def test_a_training_option_that_does_not_apply_is_refused(speech_directory, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        articulens.train(speech_directory, speech_directory / "model.npz", method="gmm", **options)


def test_results_and_models_hold_no_directory_names(writable_corpus, tmp_path):
    directory = writable_corpus.rename(tmp_path / "private-study")
    (directory / "F1_0.npz").write_bytes(b"PK\3\4")
    (directory / "F2_0.wav").write_bytes(b"not audio")
    articulens.train(directory, model := directory / "model.npz", mixtures=1)
    report = articulens.evaluate(directory, tmp_path / "scores.json", model=model)
    results = (tmp_path / "scores.json").read_text()
    assert "F1_0.npz is damaged" in results and "F2_0.wav" in results
    with np.load(model) as arrays:
        assert directory.name not in results + report.to_markdown() + repr(dict(arrays))


def test_evaluation_replaces_only_its_own_unchanged_results(ema_directory, tmp_path):
    recording, results = ema_directory / "F1_0.npz", tmp_path / "results.json"
    for method in ("gmm", "ann"):
        report = articulens.evaluate(recording, tmp_path, method=method)
        assert results.read_text() == report.to_json()
    results.write_text("edited")
    report = articulens.evaluate(recording, tmp_path, method="gmm")
    assert results.read_text() == "edited"
    assert "results.json" in report.notes[-1]
