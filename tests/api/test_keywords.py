import inspect

import pytest

import articulens
from articulens.cli import commands
from articulens.core.base.choices import View
from articulens.core.base.options import BatchOptions, CharacterOptions, ClipOptions, split_options

OPTION_NAMES = ClipOptions.get_names() | BatchOptions.get_names() | CharacterOptions.get_names()


@pytest.mark.parametrize(
    ("function_name", "command_name"),
    [("save_tracks", "analyze"), ("render", "render"), ("quiz", "quiz"), ("animate", "animate")],
)
def test_a_function_has_a_documented_keyword_for_each_flag(function_name, command_name):
    function = getattr(articulens, function_name)
    parameters = inspect.signature(function).parameters.values()
    keywords = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    command = commands.get_command(None, command_name)
    flags = {flag.name for flag in command.params if flag.param_type_name == "option"}
    assert keywords == dict.fromkeys(OPTION_NAMES & flags)
    assert all(f" {parameter.name}: " in function.__doc__ for parameter in parameters)


def test_given_keywords_are_explicit_even_at_their_default():
    options, _ = split_options({"speed": 1, "view": "3d", "caption": None})
    assert options.explicit_names == {"speed", "view"}
    assert options.view is View.THREE_D


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"langauge": "en"}, "Did you mean `language`"),
        ({"repeat": "no"}, "`repeat` must be True or False"),
        ({"speed": "0.5"}, "`speed` must be a number"),
        ({"speed": float("nan")}, "`speed` must be between"),
        ({"jobs": 1.5}, "`jobs` must be a whole number"),
        ({"jobs": 2, "cluster": "scheduler"}, "`jobs` .* applies only to"),
        ({"model": 3}, "`model` must be a file path"),
        ({"view": ["side"]}, "`view` must be one of"),
    ],
)
def test_an_invalid_keyword_is_named(keywords, cause):
    with pytest.raises(articulens.ArticulensError, match=cause):
        split_options(keywords)


def test_a_track_in_memory_is_corrected_and_saved(tmp_path):
    track = articulens.analyze(text="sip")
    [path] = articulens.save_tracks(track, tmp_path, "json", correct="1=SH").made
    assert articulens.read_track(path).phones[0].text == "ʃ"
    with pytest.raises(articulens.ArticulensError, match="`method`"):
        articulens.analyze(track, method="gmm")
