import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from articulens.core.base.errors import InputError
from articulens.core.phonetics.inventory import LANGUAGE_DIRECTORY, find_phone, load_languages


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_language_has_twelve_visemes_or_more(language):
    assert len({phone.viseme for phone in load_languages()[language].phones.values()}) >= 12


def test_a_phone_is_sought_in_its_own_language_first():
    assert (find_phone("p", "en").spelling, find_phone("p", "zh").spelling) == ("P", "b")
    assert find_phone("θ", "zh").language == "en"
    with pytest.raises(InputError, match="ʘ"):
        find_phone("ʘ", "en")


def test_the_manuals_new_language_needs_only_its_file(tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "phonetics.md").read_text(encoding="utf-8")
    shutil.copytree(LANGUAGE_DIRECTORY, tmp_path, dirs_exist_ok=True)
    (tmp_path / "es.toml").write_text(manual.split("```toml")[1].split("```")[0], encoding="utf-8")
    program = f"""
from pathlib import Path
from articulens.core.phonetics import demonstration, inventory
inventory.LANGUAGE_DIRECTORY = Path({str(tmp_path)!r})
track = demonstration.demonstrate("mamá, cama", "es")
assert [phone.text for phone in track.phones] == list("mamakama")
assert track["La"].min() < 0 and track["La"].max() > 0.5
"""
    subprocess.run([sys.executable, "-X", "utf8", "-c", program], check=True)
