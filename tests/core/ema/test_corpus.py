import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import articulens
from articulens.core.base.errors import InputError
from articulens.core.ema.corpus import (
    PRESET_PATHS,
    CorpusDescription,
    Speaker,
    find_corpus_description,
)


@pytest.mark.parametrize(
    ("name", "speaker", "sex", "unit"),
    [
        ("DPMNE01.npz", "DP", "M", "0.01 mm"),
        ("CXYFIA10.npz", "CXY", "F", "0.01 mm"),
        ("F01_B01_S01_R01_N.mat", "F01", "F", None),
        ("usctimit_ema_m1_001_005.mat", "m1", "M", None),
        ("fsew0_001.ema", "fsew0", "F", "0.01 mm"),
        ("mngu0_s1_0001.ema", "mngu0", None, "cm"),
        ("JW11/tp005.txy", "JW11", None, "um"),
        ("M2_ai.csv", "M2", "M", None),
        ("anna/pos/0023.pos", "anna", None, None),
    ],
)
def test_a_files_name_gives_its_preset_and_speaker(tmp_path, name, speaker, sex, unit):
    corpus = find_corpus_description(tmp_path / name)
    assert (corpus.identify_speaker(tmp_path / name), corpus.unit) == (
        Speaker(speaker, sex, None),
        unit,
    )


def test_a_corpus_file_above_the_speakers_extends_a_preset(tmp_path):
    lines = ['preset = "xrmb"', "jaw_length_mm = 100", 'speakers.anna = { sex = "f" }']
    (tmp_path / "corpus.toml").write_text("\r\n".join(lines), encoding="utf-8-sig")
    corpus = find_corpus_description(path := tmp_path / "anna" / "tp005.txy")
    assert (corpus.identify_speaker(path), corpus.unit) == (Speaker("anna", "F", 100), "um")


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("unit = mm", "is not valid TOML .*line 1"),
        ('units = "mm"', "unknown key 'units'"),
        ('unit = "inch"', '`unit` must be one of "m", "cm".* got .inch.'),
        ('up = "z"', "`forward` and `up` together"),
        ("rate = true", "`rate` must be a number from 10 to 5000"),
        ("missing = nan", "`missing` must be a number"),
        ('names = "("', "`names` must be a regular expression"),
        ('preset = "timit"', '`preset` must be one of "haskins"'),
        ("speakers.anna.age = 3", "`speakers` must be a table such as"),
        ("jaw_length_mm = 9.5", "from 40 to 160"),
        ("coils.tip = 1", "sensor names or numbers for upper_lip"),
        ("coils.jaw = 30", "names sensor 30, but .* has only"),
        ("coils = { jaw = 1, upper_lip = 1 }", "two roles"),
        ('[coils]\njaw = 3\nunit = "cm"', "`unit` .* above the"),
    ],
)
def test_an_invalid_corpus_file_is_refused_with_the_cause(save_coils, coils, toml, cause):
    with pytest.raises(InputError, match=cause):
        articulens.analyze(save_coils(coils, toml))


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(InputError, match=", ".join(PRESET_PATHS)):
        find_corpus_description(Path("take.pos"), "timit")


words = st.sampled_from(
    ["x", "-y", "z", "mm", "us", "jaw", "", "(", ".", "\0", "(?P<sex>.)", "xrmb"]
)
scalars = words | st.integers(-1, 300) | st.booleans() | st.just(1e300)
values = scalars.map(json.dumps) | st.lists(scalars, max_size=3).map(json.dumps)
values |= st.builds("{{ {} = {} }}".format, st.sampled_from(["jaw", "a", "a.sex"]), values)


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(CorpusDescription.__struct_fields__), values, max_size=2))
def test_any_corpus_file_gives_a_track_or_an_input_error(save_coils, coils, keys):
    path = save_coils(coils, "\n".join(f"{key} = {value}" for key, value in keys.items()))
    with suppress(InputError):
        assert articulens.analyze(path).channels
