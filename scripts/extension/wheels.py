"""Selects and downloads the wheels that an extension zip bundles."""

import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import click
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version

PROJECT_DIRECTORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class TargetPlatform:
    """A platform of Blender's, with the Python versions of its official builds."""

    sys_platform: str
    wheel_tags: tuple[str, ...]
    python_versions: tuple[str, ...] = ("3.11", "3.13")


PLATFORMS = {
    "linux-x64": TargetPlatform("linux", ("manylinux_2_28_x86_64", "manylinux2014_x86_64")),
    "windows-x64": TargetPlatform("win32", ("win_amd64",)),
    "macos-arm64": TargetPlatform("darwin", ("macosx_14_0_arm64",)),
    # Blender 5 has no build for Intel Macs.
    "macos-x64": TargetPlatform("darwin", ("macosx_14_0_x86_64",), python_versions=("3.11",)),
}

_UNBUNDLED_DISTRIBUTIONS = frozenset(
    {
        # Blender provides these.
        *("bpy", "numpy"),
        # Only the command and training import these.
        *("click", "joblib", "matplotlib", "rich", "scikit-learn", "scipy"),
        # Bundled wheels declare these as dependencies, but never import them.
        *("importlib-metadata", "importlib-resources", "lazy-importer", "pybind11", "zipp"),
    }
)

_EXTENSION_PINS = (
    # Blender 4.5 on Windows loads MSVCP140.dll 14.29, on which importing Skia 144 crashes.
    "skia-python==138.0; sys_platform == 'win32' and python_version == '3.11'",
)


def select_requirements(platform: str, python_version: str) -> list[str]:
    """Return the requirements of the extension on `platform`, without environment markers.

    pip would evaluate the markers for the machine that builds, not for the target.
    """
    pyproject = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))
    environment = {
        "sys_platform": PLATFORMS[platform].sys_platform,
        "python_version": python_version,
    }
    return [
        f"{requirement.name}{requirement.specifier}"
        for requirement in map(
            Requirement, (*pyproject["project"]["dependencies"], *_EXTENSION_PINS)
        )
        if requirement.name not in _UNBUNDLED_DISTRIBUTIONS
        and (requirement.marker is None or requirement.marker.evaluate(environment))
    ]


def download_wheels(platform: str, python_version: str, cache_directory: Path) -> list[Path]:
    """Return the wheels for one Python, downloading them if the requirements have changed."""
    directory = cache_directory / f"{platform}-{python_version}"
    requirements = "\n".join(select_requirements(platform, python_version))
    requirements_path = directory / "requirements.txt"
    if not requirements_path.exists() or requirements_path.read_text() != requirements:
        shutil.rmtree(directory, ignore_errors=True)
        run_python(
            *("-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--dest={directory}"),
            f"--python-version={python_version}",
            *(f"--platform={tag}" for tag in PLATFORMS[platform].wheel_tags),
            *requirements.splitlines(),
        )
        requirements_path.write_text(requirements)
    return [
        wheel
        for wheel in sorted(directory.glob("*.whl"))
        if parse_wheel_filename(wheel.name)[0] not in _UNBUNDLED_DISTRIBUTIONS
    ]


def collect_wheels(
    platform: str, python_versions: Iterable[str], cache_directory: Path
) -> list[Path]:
    """Return the wheels of one zip for all `python_versions`, without duplicates.

    Blender installs the newest wheel whose tags match its Python, and ignores Requires-Python.
    So of a pure Python distribution, only the release for the oldest Python is included.
    """
    wheels: dict[str, Path] = {}
    for python_version in sorted(python_versions, key=Version):
        for wheel in download_wheels(platform, python_version, cache_directory):
            name, _, _, tags = parse_wheel_filename(wheel.name)
            is_pure_python = all(tag.abi == "none" for tag in tags)
            wheels.setdefault(name if is_pure_python else wheel.name, wheel)
    return sorted(wheels.values(), key=lambda wheel: wheel.name)


def run_python(*arguments: str) -> None:
    """Run this Python with `arguments`, and raise a `ClickException` if the process fails."""
    if exit_code := subprocess.run([sys.executable, *arguments], check=False).returncode:
        raise click.ClickException(f"`python {' '.join(arguments)}` exited with code {exit_code}.")
