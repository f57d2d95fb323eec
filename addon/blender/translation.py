"""Interface translations. Each locale is a directory of "English" = "translation" TOML files."""

import tomllib
from pathlib import Path

import bpy
from bpy.app.translations import pgettext_rpt

from ...core.base.messages import Message

_TRANSLATION_DIRECTORY = Path(__file__).with_name("translations")


def load_translations(locale: str, file_pattern: str = "*") -> dict[str, str]:
    """Return English -> translation from the files of `locale` whose stem matches the glob."""
    return {
        english: translation
        for path in sorted(_TRANSLATION_DIRECTORY.glob(f"{locale}/{file_pattern}.toml"))
        for english, translation in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


def load_catalogs() -> dict[str, dict[tuple[str, str], str]]:
    """Return the translations of every locale in the format of `bpy.app.translations`."""
    # Blender looks up the text of an operator's button in a separate context.
    return {
        directory.name: {
            (context, english): translation
            for english, translation in load_translations(directory.name).items()
            for context in ("*", "Operator")
        }
        for directory in _TRANSLATION_DIRECTORY.iterdir()
    }


def translate_message(message: str) -> str:
    """Translate a `Message` into Blender's language. A plain string has no template and stays."""
    return message.translate_with(pgettext_rpt) if isinstance(message, Message) else message


def register() -> None:
    """Register the translations with Blender."""
    bpy.app.translations.register(__name__, load_catalogs())


def unregister() -> None:
    """Unregister the translations."""
    bpy.app.translations.unregister(__name__)
