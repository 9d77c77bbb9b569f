"""Mappings, projects and materials are read and refused alike."""

import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading.mappings import load_mapping
from mixlife.models.life import Project
from mixlife.models.physics import read_materials

FILES = [
    (load_mapping, "header_row = 2", "header_row"),
    (Project.read, "cover_mm = 75", "cover_mm"),
    (read_materials, "[cement]\ngypsum = 6", "gypsum"),
]


@pytest.mark.parametrize(("reader", "text", "key"), FILES)
def test_the_version_the_syntax_and_the_keys_are_checked(write, reader, text, key):
    assert reader(write(f"version = 1\n{text}", "a.toml")) == reader(write(text, "b.toml"))
    mistakes = {
        f"version = 2\n{text}": "c.toml has version 2",
        f"{text} mm": "c.toml is not valid TOML",
        text.replace(key, key + "s"): f"Did you mean {key}",
    }
    for mistake, message in mistakes.items():
        with pytest.raises(MixlifeError, match=message):
            reader(write(mistake, "c.toml"))
