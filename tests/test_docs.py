"""The manual's examples run, its links resolve, and its reference page matches the source."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from articulens.core.base.channels import CHANNELS

PROJECT_DIRECTORY = Path(__file__).parents[1]
MANUAL_PAGES = sorted(PROJECT_DIRECTORY.glob("docs/*.md"))
# The README's commands install the project and run this suite, so .ci/run runs them instead.
ALL_PAGES = [
    *(PROJECT_DIRECTORY / name for name in ("README.md", "CHANGELOG.md", "examples/README.md")),
    *MANUAL_PAGES,
]
EXAMPLE_PATTERN = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_BLENDER_PATTERN = re.compile(r"import bpy|articulens animate|\.blend\b|--view 3d")
LINK_PATTERN = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
SOURCE_PATH_PATTERN = re.compile(r"`((?:addon|api|cli|core|scripts|tests|training)/[\w/.]*)`")


def read_page(path):
    return path.read_text(encoding="utf-8")


def collect_examples():
    """Yield a test parameter for each `sh` and `python` block of the manual."""
    for page in MANUAL_PAGES:
        for number, (language, code) in enumerate(EXAMPLE_PATTERN.findall(read_page(page)), 1):
            marks = [pytest.mark.blender] if NEEDS_BLENDER_PATTERN.search(code) else []
            if language == "sh" and sys.platform == "win32":
                marks.append(pytest.mark.skip("The example needs a POSIX shell."))
            if "--view 3d" in code and sys.platform != "linux" and "CI" in os.environ:
                marks.append(pytest.mark.skip("Blender's engines need a graphics driver."))
            yield pytest.param(language, code, marks=marks, id=f"{page.stem}-{number}")


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_page(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(("language", "code"), list(collect_examples()))
def test_example_runs(language, code, examples, tmp_path):
    shutil.copytree(examples, tmp_path / "examples")
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    interpreter = ["sh", "-e"] if language == "sh" else [sys.executable]
    process = subprocess.run(
        [*interpreter, "-c", code],
        cwd=tmp_path,
        env=os.environ | {"PATH": search_path, "PYTHONUTF8": "1"},
        capture_output=True,
    )
    assert process.returncode == 0, code + process.stderr.decode()


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_exist(page):
    for target, anchor in LINK_PATTERN.findall(read_page(page)):
        target_path = page.parent / target if target else page
        assert target_path.exists(), target
        if anchor:
            assert anchor in list_anchors(target_path)
    for source_path in SOURCE_PATH_PATTERN.findall(read_page(page)):
        assert (PROJECT_DIRECTORY / source_path).exists(), source_path


def test_the_readme_links_to_every_page():
    targets = {target for target, _ in LINK_PATTERN.findall(read_page(ALL_PAGES[0]))}
    assert {f"docs/{page.name}" for page in MANUAL_PAGES} <= targets


def test_the_reference_page_is_up_to_date():
    script = runpy.run_path(str(PROJECT_DIRECTORY / "scripts" / "build_reference.py"))
    expected = script["format_reference"]()
    assert read_page(script["REFERENCE_PATH"]) == expected, "Run scripts/build_reference.py."


def test_the_reference_lists_the_channels_as_they_are_declared():
    reference = read_page(PROJECT_DIRECTORY / "docs" / "reference.md")
    for channel in CHANNELS.values():
        description = f"| `{channel.name}` | {channel.label} | {channel.unit} |"
        assert (
            f"{description} {channel.rest:g} | {channel.low:g} to {channel.high:g} |" in reference
        )
