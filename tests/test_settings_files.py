from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pytest

from bioner.errors import BionerError
from bioner.settings_files import load_settings
from tests.support.records import save


@dataclass(frozen=True)
class Part:
    name: str
    files: tuple[Path, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)

    def __post_init__(self):
        if self.name == "twice":
            raise ValueError("that name is taken")


@dataclass(frozen=True)
class Settings:
    part: tuple[Part, ...] = ()
    rules: tuple[Literal["this", "that"], ...] | None = None
    rate: float = 0.5
    rounds: int | None = None
    start: Path | None = None


def test_values_take_their_declared_kinds(tmp_path):
    path = save(tmp_path / "a.toml", 'rules = "this"\nrate = 2\nstart = "s"\n[part]\nname = "a"\nfiles = "f"')
    assert load_settings(path, Settings) == Settings(
        (Part("a", (tmp_path / "f",)),), ("this",), 2, None, tmp_path / "s"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("round = 3", "unknown key round; did you mean rounds?"),
        ('[[part]]\nname = "a"\ncolour = 1', "unknown key part.colour; the keys are files, labels, name"),
        ("rounds = 1.5", "rounds is 1.5, but must be a whole number"),
        ("rounds = true", "rounds is True, but must be a whole number"),
        ("rate = -1", "rate is -1, but must be 0 or more"),
        ("rate = nan", "rate is nan, but must be 0 or more"),
        ('rules = ["other"]', "rules is 'other', but must be one of that, this"),
        ("part = 3", "part is 3, but must be a table"),
        ("start = 3", "start is 3, but must be a path"),
        ('[[part]]\nname = "a"\nfiles = ["f", 2]', "part.files is 2, but must be a path"),
        ('[[part]]\nname = "a"\nlabels = { A = 1 }', "part.labels has a value that must be text"),
        ('[[part]]\nfiles = "f"', "the key part.name is missing; add it"),
        ('[[part]]\nname = "twice"', "that name is taken"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, message):
    path = save(tmp_path / "a.toml", content)
    with pytest.raises(BionerError) as error:
        load_settings(path, Settings)
    assert str(error.value) == f"{path}: {message}"
