"""A recipe's [linker] table: what the alias table and the ranker learn from. docs/linking.md lists its keys."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class LinkerRecipe:
    terminologies: Path
    # Corpora whose ids people gave. Where two have the same document and type, the first one's labels count.
    gold: tuple[Path, ...] = ()
    # Another system's output.
    machine: tuple[Path, ...] = ()
    # Unlabelled text, which the model tags and the terminologies link.
    text: tuple[Path, ...] = ()
    # A table of corrections, whose ids replace all that the text says about those names.
    fixes: Path | None = None
    # Corpora whose documents must teach nothing.
    held_out: tuple[Path, ...] = ()
    held_out_ids: Path | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
