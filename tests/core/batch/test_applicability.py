import pytest

from articulens.core.base.errors import InputError
from articulens.core.base.options import ClipOptions
from articulens.core.base.output_formats import OUTPUT_SUFFIXES
from articulens.core.batch.planning import plan_jobs

SUFFIXES = OUTPUT_SUFFIXES | {"csv": ".csv", "rhubarb-dat": ".dat"}


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_plan(sources, format, keywords):
    return plan_jobs(sources.split(), "out", SUFFIXES, format, ClipOptions.from_keywords(keywords))


@pytest.mark.parametrize(
    ("sources", "format", "keywords"),
    [
        ("a.json", "mp4", {"method": "net"}),
        ("a.wav", "mp4", {"method": "gmm", "text": "ship"}),
        ("a.json", "csv", {"language": "en"}),
        ("a.wav b.wav", "mp4", {"pace": 1}),
        ("a.wav", "csv", {"corpus": "mocha"}),
        ("a.wav", "csv", {"tier": "phones"}),
        ("a.wav", "csv", {"fps": 24}),
        ("a.wav", "mp4", {"time": 0}),
        ("a.wav", "png", {"quality": "standard"}),
        ("a.wav", "mp4", {"overlay": True}),
        ("a.wav", "mp4", {"hear": "both", "compare_text": "ship"}),
        ("a.wav", "mp4", {"scene": "Scene"}),
        ("a.wav", "mp4", {"angle": "above", "view": "side"}),
        ("a.wav", "sheet", {"repeat": True}),
        ("a.blend", "mp4", {"thin": 0}),
        ("a.wav", "mp4", {"label": "Ann"}),
        ("a.wav", "png", {"part_names": "en", "view": "3d"}),
        ("a.json", "mp4", {"waveform": True}),
        ("a.wav", "mp4", {"highlight": "velum", "view": "front"}),
    ],
)
def test_an_explicit_option_that_applies_to_no_job_is_refused(sources, format, keywords):
    with pytest.raises(InputError, match=f"`{next(iter(keywords))}` .* applies only to"):
        create_plan(sources, format, keywords)
    assert plan_jobs(sources.split(), "out", SUFFIXES, format, ClipOptions(**keywords)).jobs


@pytest.mark.parametrize(
    ("sources", "format", "keywords"),
    [
        ("a.wav", "mp4", {"method": "net", "text": "ship", "overlay": False}),
        ("a.json", "mp4", {"method": "gmm", "compare": "b.wav", "hear": "first"}),
        ("a.pos", "mp4", {"model": "m.npz", "estimate": True, "overlay": True, "corpus": "mocha"}),
        ("", "png", {"text": "ship", "pace": 0.5, "time": 0.1, "speed": 0.5}),
        ("a.wav", "rhubarb-dat", {"fps": 24}),
        ("a.wav", "mp4", {"highlight": "tongue", "view": "front"}),
        ("a.blend", "mp4", {"speed": 1, "overlay": True, "scene": "Scene"}),
    ],
)
def test_an_option_that_applies_stays_explicit(sources, format, keywords):
    [job] = create_plan(sources, format, keywords).jobs
    assert job.options.explicit_names == keywords.keys()


def test_a_waveform_applies_to_a_track_with_a_recording_beside_it(tmp_path):
    (tmp_path / "a.wav").touch()
    assert create_plan("a.json", "mp4", {"waveform": True}).jobs


def test_a_mixed_batch_accepts_an_option_that_applies_to_some_sources():
    jobs = create_plan("a.json b.wav c.json", "mp4", {"method": "gmm"}).jobs
    assert [job.options.explicit_names for job in jobs] == [set(), {"method"}, set()]
