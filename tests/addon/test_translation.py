"""Every text of the interface and every message template has a Simplified Chinese translation."""

import ast
import re
import tomllib
from functools import cache
from pathlib import Path
from string import Formatter

import bpy
import pytest

import articulens
from articulens.addon.blender import translation
from articulens.addon.blender.translation import load_catalogs, load_translations, translate_message
from articulens.core.base.messages import Message

ROOT = Path(articulens.__file__).parent
PROPER_NAMES = {
    *("Articulens", "ARKit", "VRM", "Oculus", "Rhubarb", "EEVEE", "Cycles", "Workbench"),
    *("TextGrid", "ARPAbet"),
}
LAYOUT_KEYWORDS = ("text", "placeholder", "heading")
TEXT_FUNCTIONS = ("Progress", "poll_message_set", "pgettext_iface", "pgettext_rpt", "pgettext_tip")


@cache
def list_nodes():
    """Return (path, AST node) for all code whose messages can reach the panel."""
    paths = [path for name in ("core", "api", "addon") for path in (ROOT / name).rglob("*.py")]
    trees = [(path.relative_to(ROOT), ast.parse(path.read_bytes())) for path in paths]
    return [(path, node) for path, tree in trees for node in ast.walk(tree)]


def get_name(node):
    return getattr(node, "attr", getattr(node, "id", ""))


def list_calls(function_names):
    calls = ((path, node) for path, node in list_nodes() if isinstance(node, ast.Call))
    return [(path, call) for path, call in calls if get_name(call.func) in function_names]


@cache
def list_message_calls():
    """Return the calls of `Message`, `warn_user` and every subclass of the errors and warnings."""
    names = {"Message", "warn_user", "ArticulensError", "ArticulensWarning"}
    classes = [node for _, node in list_nodes() if isinstance(node, ast.ClassDef)]
    while subclasses := {c.name for c in classes if names & set(map(get_name, c.bases))} - names:
        names |= subclasses
    return [(path, call) for path, call in list_calls(names) if call.args]


def list_literals(node):
    """Return the strings that the expression `node` can evaluate to, where they are literals."""
    if isinstance(node, ast.IfExp):
        return list_literals(node.body) + list_literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def list_placeholders(template):
    return {field[1:] for field in Formatter().parse(template) if field[1] is not None}


def iterate_declared_texts(addon):
    """Yield the labels, tooltips and enum items of the registered classes."""
    for cls in (c for module in addon.import_ui_modules() for c in getattr(module, "CLASSES", ())):
        yield getattr(cls, "bl_label", "")
        if issubclass(cls, bpy.types.Operator):
            yield getattr(cls, "bl_description", cls.__doc__) or ""
        for base in (base for base in cls.__mro__ if base.__module__.startswith("articulens")):
            for declaration in base.__annotations__.values():
                keywords = getattr(declaration, "keywords", {})
                yield from (keywords.get(key, "") for key in ("name", "description"))
                if not callable(items := keywords.get("items", ())):
                    yield from (item[1] for item in items if item)


def iterate_literal_texts():
    """Yield the message templates, and the literals for a layout or a progress bar."""
    for _, call in (*list_message_calls(), *list_calls(TEXT_FUNCTIONS)):
        yield from list_literals(call.args[0])
    for path, node in list_nodes():
        if "ui" in path.parts and isinstance(node, ast.keyword) and node.arg in LAYOUT_KEYWORDS:
            yield from list_literals(node.value)


@pytest.fixture
def chinese_interface(monkeypatch):
    """Replace the look-up, since the bpy from PyPI cannot select a language."""
    translations = load_translations("zh_HANS")
    monkeypatch.setattr(translation, "pgettext_rpt", lambda text: translations.get(text, text))


def test_no_template_is_built_from_its_arguments():
    formatted = [
        f"{path}:{call.lineno}"
        for path, call in list_message_calls()
        if any(isinstance(node, ast.JoinedStr | ast.BinOp) for node in ast.walk(call.args[0]))
        or get_name(getattr(call.args[0], "func", None)) in ("format", "join", "str")
    ]
    assert len(list_message_calls()) > 150
    assert not formatted, "\n".join(formatted)


def test_every_template_is_given_exactly_its_arguments():
    mismatches = []
    for path, call in list_message_calls():
        keywords, templates = {k.arg for k in call.keywords}, list_literals(call.args[0])
        fields = [name for template in templates for name, *_ in list_placeholders(template)]
        names = {re.split(r"[.\[]", field)[0] for field in fields}
        if templates and None not in keywords and names != keywords:
            mismatches.append(f"{path}:{call.lineno}")
    assert not mismatches, "\n".join(mismatches)


def test_every_text_has_a_translation(addon):
    candidates = *iterate_declared_texts(addon), *iterate_literal_texts()
    texts = {text for text in candidates if re.search("[a-z]{2}", re.sub("{.*?}", "", text or ""))}
    missing = sorted(texts - PROPER_NAMES - load_translations("zh_HANS").keys())
    assert len(texts) > 400
    assert not missing, "\n".join(f'"{text}" = ""' for text in missing)


def test_every_translation_is_used(addon):
    used = {text for _, node in list_nodes() for text in list_literals(node)}
    used |= set(iterate_declared_texts(addon))
    # Presets and languages take their labels from data files.
    for path in (path for suffix in ("toml", "json") for path in ROOT.glob(f"core/**/*.{suffix}")):
        used |= set(re.findall(r'[=:] *"([^"\n]+)"', path.read_text(encoding="utf-8")))
    unused = sorted(load_translations("zh_HANS").keys() - used)
    assert not unused, "\n".join(unused)


def test_every_translation_has_the_placeholders_of_its_template():
    for path in (ROOT / "addon/blender/translations").glob("*/*.toml"):
        for template, translated in tomllib.loads(path.read_text(encoding="utf-8")).items():
            assert translated, (path.name, template)
            assert list_placeholders(translated) == list_placeholders(template), path.name


def test_labels_and_buttons_both_find_their_translation():
    contexts = bpy.app.translations.contexts
    for context in (contexts.default or "*", contexts.operator_default):
        assert load_catalogs()["zh_HANS"][context, "Import Speech"] == "导入语音"


@pytest.mark.parametrize("name", ["Play", "{0} 100%", "C:\\a.wav", "渣"])
def test_a_translated_message_keeps_the_users_own_names(chinese_interface, name):
    assert translate_message(Message("Saved {path}", path=name)) == f"已保存 {name}"


def test_an_english_interface_keeps_a_message_as_it_is():
    assert translate_message(Message("Saved {path}", path="{a}.mp4")) == "Saved {a}.mp4"


def test_the_panel_names_an_empty_recording_in_chinese(chinese_interface, scene, tmp_path):
    (empty := tmp_path / "memo.wav").touch()
    with pytest.raises(RuntimeError, match=r"memo\.wav 是空文件"):
        bpy.ops.articulens.import_speech(filepath=str(empty))
