"""The wheel's contents, and the agreement of the project's metadata with its source."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT_DIRECTORY = Path(__file__).parents[1]
PACKAGE_NAMES = ("addon", "api", "cli", "core", "training")
BLENDER_MODULES = {"bmesh", "bpy", "bpy_extras", "idprop", "mathutils"}


def read_toml(file_name):
    return tomllib.loads((PROJECT_DIRECTORY / file_name).read_text(encoding="utf-8"))


def list_package_files():
    """Return the path of each file of the package, relative to the project directory."""
    paths = [path for name in PACKAGE_NAMES for path in (PROJECT_DIRECTORY / name).rglob("*")]
    return {"__init__.py"} | {
        path.relative_to(PROJECT_DIRECTORY).as_posix()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def find_imported_modules():
    """Return the top-level names of the third-party modules that the package imports."""
    names = set()
    for path in filter(lambda path: path.endswith(".py"), list_package_files()):
        for node in ast.walk(ast.parse((PROJECT_DIRECTORY / path).read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module.partition(".")[0])
    return names - sys.stdlib_module_names


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The project's wheel, built from a copy because setuptools writes into the source tree."""
    directory = tmp_path_factory.mktemp("wheel")
    ignore = shutil.ignore_patterns(".*", "build", "dist", "wheels", "*.egg-info")
    shutil.copytree(PROJECT_DIRECTORY, directory / "source", ignore=ignore)
    command = ["pip", "wheel", "--quiet", "--no-deps", f"--wheel-dir={directory}"]
    subprocess.run([sys.executable, "-m", *command, directory / "source"], check=True)
    with zipfile.ZipFile(next(directory.glob("*.whl"))) as archive:
        yield archive


def test_wheel_contains_exactly_the_package_files(wheel):
    names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert names == {f"articulens/{path}" for path in list_package_files()}


def test_wheel_contains_the_font_license_and_training_data_credits(wheel):
    license_names = [name for name in wheel.namelist() if ".dist-info/licenses/" in name]
    licenses = "".join(wheel.read(name).decode() for name in license_names)
    for expected in ("GNU GENERAL PUBLIC LICENSE", "SIL OPEN FONT LICENSE", "LibriSpeech", "gcin"):
        assert expected in licenses


def test_declared_dependencies_match_the_imports():
    project = read_toml("pyproject.toml")["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    declared = {Requirement(line).name for line in project["dependencies"] + extras}
    # A module that is not installed here is assumed to have its distribution's name.
    distributions = packages_distributions() | {name: ["bpy"] for name in BLENDER_MODULES}
    distributions["distributed"] = ["dask"]
    imported = {
        canonicalize_name(distributions.get(name, [name])[0]) for name in find_imported_modules()
    }
    assert imported == declared


def test_extension_and_package_have_the_same_version():
    version = read_toml("pyproject.toml")["project"]["version"]
    assert read_toml("blender_manifest.toml")["version"] == version


def test_default_python_version_has_bpy():
    python_version = (PROJECT_DIRECTORY / ".python-version").read_text().strip()
    assert re.fullmatch(r"3\.\d+", python_version)
    environment = {
        "python_version": python_version,
        "sys_platform": "linux",
        "platform_machine": "x86_64",
    }
    requirements = map(Requirement, read_toml("pyproject.toml")["project"]["dependencies"])
    assert any(r.name == "bpy" and r.marker.evaluate(environment) for r in requirements)
