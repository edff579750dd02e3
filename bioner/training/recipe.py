"""A recipe: the TOML file that says what `bioner train` trains, on what, and how. docs/training.md lists its keys."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from bioner.model.folder import BUNDLED
from bioner.model.settings import Gates, NetworkSettings, Rule
from bioner.settings_files import load_settings
from bioner.training.linker_recipe import LinkerRecipe


@dataclass(frozen=True)
class CorpusRecipe:
    name: str
    train: tuple[Path, ...] = ()
    dev: tuple[Path, ...] = ()
    test: tuple[Path, ...] = ()
    unsplit: tuple[Path, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    types: tuple[str, ...] = ()
    heads: Literal["default", "own", "both"] = "default"
    weight: float = 1.0
    weight_without_mentions: float = 1.0
    min_confidence: float = 0.0
    credit: str = ""
    licence: str = ""

    def __post_init__(self) -> None:
        if bool(self.unsplit) == bool(self.train or self.dev or self.test):
            raise ValueError(f"the corpus {self.name} needs either train, dev and test files, or unsplit ones")


@dataclass(frozen=True)
class SilverRecipe:
    store: Path
    annotator: str = "silver"
    min_confidence: float = 0.0
    mesh: tuple[str, ...] = ()
    credible_folds: int = 0
    max_documents: int = 50_000
    weight: float = 1.0
    credit: str = ""

    def __post_init__(self) -> None:
        if not self.max_documents:
            raise ValueError("silver.max_documents must be above 0")
        if self.credible_folds == 1:
            raise ValueError("silver.credible_folds must be 2 or more, or 0 to keep every sentence")


@dataclass(frozen=True)
class LexiconRecipe:
    files: tuple[Path, ...]
    credit: str = ""


@dataclass(frozen=True)
class ReshapeRecipe:
    word_units: int | None = None
    gates: Gates | None = None
    vectors: Path | None = None


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int = 30
    patience: int = 8
    batch_tokens: int = 1500
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 0.003
    decay: bool = True
    weight_decay: float = 0.05
    clip_norm: float = 5.0
    averaging: float = 0.998
    input_dropout: float = 0.3
    type_dropout: float = 0.15
    output_dropout: float = 0.25
    recurrent_dropout: float = 0.15
    vector_dropout: float = 0.1
    word_dropout: float = 0.04
    lexicon_weight: float = 0.3
    precision: Literal["fp32", "bf16"] = "fp32"
    train_on_dev: bool = False
    temperature: float | None = None
    seed: int = 1

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.endswith(("dropout", "averaging")) and value >= 1:
                raise ValueError(f"training.{name} must be below 1")
            if name in ("epochs", "patience", "batch_tokens", "temperature") and value == 0:
                raise ValueError(f"training.{name} must be above 0")


@dataclass(frozen=True)
class Recipe:
    corpus: tuple[CorpusRecipe, ...] = ()
    silver: tuple[SilverRecipe, ...] = ()
    lexicon: tuple[LexiconRecipe, ...] = ()
    method: Literal["lstm-crf", "feature-crf", "memory"] = "lstm-crf"
    linker: LinkerRecipe | None = None
    title: str = "A bioner model"
    description: str = ""
    vectors: Path | None = None
    vocabulary_size: int = 130_000
    start_from: Path | None = None
    reshape: ReshapeRecipe | None = None
    held_out_ids: Path | None = None
    # None stands for the rules of `start_from`, or for none at all.
    rules: tuple[Rule, ...] | None = None
    keep_types: bool = True
    inner_mentions: bool = True
    network: NetworkSettings = field(default_factory=NetworkSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)

    def __post_init__(self) -> None:
        names = [corpus.name for corpus in self.corpus]
        if self.trains_linker_only:
            return
        if not names and not self.silver:
            raise ValueError("there is nothing to train on: add a [[corpus]] table")
        if len(set(names)) < len(names):
            raise ValueError("two corpora have the same name: give each its own")
        if self.reshape and not self.start_from:
            raise ValueError("[reshape] changes the model of start_from; for a new model, use [network]")
        if not (self.vectors or self.start_from):
            raise ValueError('give either vectors (see `bioner embed`) or start_from (a model folder, or "bundled")')

    @property
    def trains_linker_only(self) -> bool:
        return self.linker is not None and not self.corpus and not self.silver


def read_recipe(path: Path) -> Recipe:
    """Its paths are relative to it, but for `start_from = "bundled"`."""
    recipe, beside_it = load_settings(path, Recipe), path.parent / BUNDLED.name
    return replace(recipe, start_from=BUNDLED) if recipe.start_from == beside_it and not beside_it.exists() else recipe
