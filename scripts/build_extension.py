"""Build the Blender extension: one zip for each platform, with its libraries and notices."""

import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

import click
from extension.notices import NOTICES_FILE_NAME, write_notices
from extension.wheels import PLATFORMS, PROJECT_DIRECTORY, collect_wheels, run_python

SOURCE_PATHS = ("__init__.py", "LICENSE", NOTICES_FILE_NAME, "addon", "api", "core")
EXCLUDED_SOURCE_PATHS = ("api/training.py", "core/batch/worker_pools.py")
"""Modules that import libraries or packages which the extension does not bundle."""
MAX_ZIP_SIZE_MB = 200
"""The limit of Blender's extensions platform."""


def format_manifest(platform: str, wheels: Iterable[Path]) -> str:
    """Return the text of `blender_manifest.toml` with `platform` and `wheels` added."""
    wheel_lines = "".join(f'  "./wheels/{wheel.name}",\n' for wheel in wheels)
    template = (PROJECT_DIRECTORY / "blender_manifest.toml").read_text(encoding="utf-8")
    return f'platforms = ["{platform}"]\nwheels = [\n{wheel_lines}]\n{template}'


def build_zip(platform: str, wheels: Sequence[Path], output_directory: Path) -> Path:
    """Build and validate the extension for `platform`, and return the path of its zip."""
    builder = str(_find_extension_builder())
    manifest = format_manifest(platform, wheels)
    zip_path = output_directory / f"articulens-{tomllib.loads(manifest)['version']}-{platform}.zip"
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        staging_directory = Path(temporary_directory)
        _copy_sources(staging_directory)
        (staging_directory / "wheels").mkdir()
        for wheel in wheels:
            shutil.copy(wheel, staging_directory / "wheels")
        write_notices(wheels, staging_directory)
        (staging_directory / "blender_manifest.toml").write_text(manifest, encoding="utf-8")
        run_python(
            builder, "build", f"--source-dir={staging_directory}", f"--output-filepath={zip_path}"
        )
    run_python(builder, "validate", str(zip_path))
    if (size_mb := zip_path.stat().st_size / 1e6) > MAX_ZIP_SIZE_MB:
        raise click.ClickException(
            f"{zip_path} has {size_mb:.0f} MB, over the limit of {MAX_ZIP_SIZE_MB} MB. "
            "Build it for fewer --python versions."
        )
    return zip_path


def _copy_sources(staging_directory: Path) -> None:
    for path in SOURCE_PATHS:
        copy = shutil.copytree if (PROJECT_DIRECTORY / path).is_dir() else shutil.copy
        copy(PROJECT_DIRECTORY / path, staging_directory / path)
    for path in EXCLUDED_SOURCE_PATHS:
        (staging_directory / path).unlink()


def _find_extension_builder() -> Path:
    """Return Blender's script that builds and validates extensions, which bpy includes."""
    bpy_spec = find_spec("bpy")
    if bpy_spec is None or bpy_spec.origin is None:
        raise click.ClickException("Building needs bpy. Run this script with Python 3.13 or 3.11.")
    return next(Path(bpy_spec.origin).parent.glob("**/bl_pkg/cli/blender_ext.py"))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option(
    "--platform",
    "platforms",
    type=click.Choice(list(PLATFORMS)),
    multiple=True,
    default=list(PLATFORMS),
    help="The platform of a zip. Repeat it for several.",
)
@click.option(
    "--python",
    "python_versions",
    multiple=True,
    show_default="those of the official builds",
    help="Blender's Python version, such as 3.14 for a Linux distribution's Blender.",
)
@click.option(
    "--output", "output_directory", type=Path, default="dist", help="The directory for the zips."
)
@click.option(
    "--cache",
    "cache_directory",
    type=Path,
    default=PROJECT_DIRECTORY / "wheels",
    envvar="ARTICULENS_WHEELS",
    show_default="wheels",
    help="The directory for downloaded wheels. Delete it to get newer releases.",
)
def main(
    platforms: Sequence[str],
    python_versions: Sequence[str],
    output_directory: Path,
    cache_directory: Path,
) -> None:
    """Build one zip for each of `platforms`, and print its path."""
    for platform in platforms:
        versions = python_versions or PLATFORMS[platform].python_versions
        wheels = collect_wheels(platform, versions, cache_directory)
        click.echo(build_zip(platform, wheels, output_directory))


if __name__ == "__main__":
    main()
