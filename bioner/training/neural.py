"""Train an LSTM-CRF by a recipe."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from bioner.annotators.inner_layer import with_layers_merged
from bioner.annotators.neural import PackedNeural
from bioner.fingerprints import fingerprint_of
from bioner.model.devices import find_device
from bioner.model.neural_model import NeuralModel
from bioner.model.settings import Head
from bioner.model.vocabulary import Vocabulary
from bioner.scoring.tally import Tally
from bioner.training.batches import Batches
from bioner.training.checks import dev_corpora, tally_on
from bioner.training.examples import build_examples
from bioner.training.learner import Learner
from bioner.training.lexicon_task import QUESTIONS, build_lexicon_task
from bioner.training.loop import Trainer
from bioner.training.recipe import Recipe
from bioner.training.splits import SplitCorpus
from bioner.training.starting_point import starting_point

log = logging.getLogger(__name__)

CHECKPOINT_FILE = "_checkpoint.pt"
CURVE_FILE = "learning-curve.csv"
_TEMPERATURES = (1.0, 1.1, 1.2, 1.35, 1.5, 1.7, 2.0)


def train_neural(recipe: Recipe, corpora: Sequence[SplitCorpus], heads: Sequence[Head], out: Path, device: str) -> str:
    """Write the model and its learning curve to `out`. Returns a sentence on the run, for the model card."""
    torch.manual_seed(recipe.training.seed)
    # Saturated gates breed denormal numbers, on which a CPU is many times slower.
    torch.set_flush_denormal(True)
    start = starting_point(recipe, heads)
    model = start.model
    vocabulary, examples = Vocabulary(model.words), build_examples(corpora, model.heads)
    log.info("an epoch has about %s tokens", f"{examples.weights @ examples.lengths:,.0f}")
    task = build_lexicon_task(recipe.lexicon, vocabulary) if recipe.lexicon else None
    learner = Learner(model, recipe.training, QUESTIONS * len(recipe.lexicon), start.free).to(find_device(device))
    data = (column.tobytes() for column in (examples.type_ids, examples.tags, examples.weights))
    identity = fingerprint_of(recipe.training, model.settings, model.heads, len(model.words), *data)
    batches = Batches(examples, vocabulary, task, recipe.training.batch_tokens)
    dev = dev_corpora(corpora)

    def dev_f1(weights: dict[str, torch.Tensor]) -> float | None:
        tallies = _dev_tallies(replace(model, weights=weights), dev, device)
        return float(np.mean([tally.micro().f1 for tally in tallies])) if dev else None

    progress = Trainer(learner, batches, out / CHECKPOINT_FILE, identity).fit(dev_f1)
    model = replace(model, weights=progress.best_weights)
    temperature = recipe.training.temperature or _best_temperature(model, start.kept, dev, device)
    model.at_temperature(temperature, start.kept).write(out)
    rows = [
        f"{epoch},{loss:.5f},{'' if f1 is None else f'{f1:.4f}'},{seconds:.0f}\n"
        for epoch, loss, f1, seconds in progress.curve
    ]
    (out / CURVE_FILE).write_text("".join(["epoch,loss_per_token,dev_f1,seconds\n", *rows]))
    (out / CHECKPOINT_FILE).unlink()
    torch.set_flush_denormal(False)
    kept_types = ", ".join(head.entity_type for head in start.kept if not head.corpus)
    return (
        f"An LSTM-CRF with {model.settings.word_units} units each way and vectors for {len(model.words):,} words. "
        f"The weights are those of epoch {progress.best_epoch} of {len(progress.curve)}, "
        f"with seed {recipe.training.seed}; scores are divided by {temperature} to calibrate the confidences."
        + f" It keeps these types of the model that it started from, unchanged: {kept_types}." * bool(kept_types)
        + f" Document-level rules: {', '.join(model.rules)}." * bool(model.rules and recipe.rules is None)
    )


def _dev_tallies(model: NeuralModel, dev: Sequence[SplitCorpus], device: str) -> list[Tally]:
    return tally_on(dev, "dev", lambda owner: with_layers_merged(PackedNeural.of(model, owner)), device)


def _best_temperature(model: NeuralModel, kept: Sequence[Head], dev: Sequence[SplitCorpus], device: str) -> float:
    def error(temperature: float) -> float:
        tallies = _dev_tallies(model.at_temperature(temperature, kept), dev, device)
        return sum(tally.calibration_error() or 0.0 for tally in tallies)

    return min(_TEMPERATURES, key=error)
