"""The examples in docstrings, run in a temporary directory that contains `examples/`."""

import doctest
import importlib
import shutil
from pathlib import Path

import pytest

PROJECT_DIRECTORY = Path(__file__).parents[1]
PACKAGE_NAMES = ("addon", "api", "cli", "core", "training")


def collect_doctest_modules():
    """Yield a test parameter for each module that has examples, without importing the module."""
    for package_name in PACKAGE_NAMES:
        for path in sorted((PROJECT_DIRECTORY / package_name).rglob("*.py")):
            lines = path.read_text(encoding="utf-8").splitlines()
            if examples := [line for line in lines if line.lstrip().startswith(">>> ")]:
                parts = path.relative_to(PROJECT_DIRECTORY).with_suffix("").parts
                needs_blender = package_name == "addon" or any("bpy" in line for line in examples)
                yield pytest.param(
                    ".".join(("articulens", *parts)).removesuffix(".__init__"),
                    marks=[pytest.mark.blender] if needs_blender else [],
                )


@pytest.mark.parametrize("module_name", list(collect_doctest_modules()))
def test_docstring_examples_pass(module_name, examples, tmp_path, monkeypatch, request):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    if request.node.get_closest_marker("blender"):
        import bpy

        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    results = doctest.testmod(importlib.import_module(module_name), verbose=False)
    assert results.attempted > 0
    assert results.failed == 0
