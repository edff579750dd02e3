"""The training loop: epochs, weight averaging, early stopping, and a checkpoint to resume from."""

import copy
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from bioner.errors import BionerError
from bioner.training.batches import Batches
from bioner.training.learner import Learner

log = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.02
# The loss is taken per so many tokens, about a sentence's, so that a learning rate means the same at any batch size.
_TOKENS_PER_LOSS = 30


@dataclass
class Progress:
    """`curve` has one row an epoch: its number, loss per token, dev F1 and seconds.

    A checkpoint is loaded without running code, and so can hold only plain tuples.
    """

    curve: list[tuple[int, float, float | None, float]] = field(default_factory=list)
    steps: int = 0
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


class Trainer:
    def __init__(self, learner: Learner, batches: Batches, checkpoint: Path, identity: str) -> None:
        """`identity` stands for the recipe and its data: a checkpoint made with others is not resumed."""
        self._learner, self._batches, self._checkpoint, self._identity = learner, batches, checkpoint, identity
        self._settings = settings = learner.settings
        self._averaged = copy.deepcopy(learner).requires_grad_(False)
        groups = [
            {
                "params": [weight for weight in learner.parameters() if (weight.dim() > 1) == decays],
                "weight_decay": decay,
            }
            for decays, decay in ((True, settings.weight_decay), (False, 0.0))
        ]
        self._optimiser = (
            torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
            if settings.optimiser == "adamw"
            else torch.optim.SGD(groups, fused=True)
        )

    def fit(self, dev_f1: Callable[[dict[str, Tensor]], float | None]) -> Progress:
        """Train until the epochs are over or dev F1 has stopped rising. Without dev data, the last epoch is best."""
        progress, settings = self._resumed(), self._settings
        while (epoch := len(progress.curve) + 1) <= min(settings.epochs, progress.best_epoch + settings.patience):
            started = time.monotonic()
            loss = self._run_epoch(epoch, progress)
            weights = self._averaged.weights()
            f1 = dev_f1(weights)
            # A model that finds nothing yet has not begun to overfit.
            if not f1 or all(f1 > (earlier or 0.0) for _, _, earlier, _ in progress.curve):
                progress.best_epoch, progress.best_weights = epoch, weights
            seconds = time.monotonic() - started
            progress.curve.append((epoch, loss, f1, seconds))
            score = "" if f1 is None else f", dev F1 {100 * f1:.2f}"
            log.info("epoch %s of %s: loss %.4f%s, %.0f s", epoch, settings.epochs, loss, score, seconds)
            self._save(progress)
        return progress

    def _run_epoch(self, epoch: int, progress: Progress) -> float:
        # Seeding each epoch makes a resumed run the same as an unbroken one.
        random = np.random.default_rng([self._settings.seed, epoch])
        torch.manual_seed(int(random.integers(2**31)))
        plan = self._batches.epoch(random)
        weights: list[Tensor] = list(self._learner.parameters())
        averages: list[Tensor] = list(self._averaged.parameters())
        total, tokens = 0.0, 1
        for number, sentences in enumerate(tqdm(plan, f"epoch {epoch}", leave=False, disable=None, unit="batch")):
            batch = self._batches.assemble(sentences, random)
            for group in self._optimiser.param_groups:
                group["lr"] = self._learning_rate((epoch - 1 + (number + 0.5) / len(plan)) / self._settings.epochs)
            loss, side_loss = self._learner(batch)
            self._optimiser.zero_grad()
            scale = min(_TOKENS_PER_LOSS / self._settings.batch_tokens, 1.0)
            ((loss + self._settings.lexicon_weight * side_loss) * scale).backward()
            if not torch.nn.utils.clip_grad_norm_(weights, self._settings.clip_norm, foreach=True).isfinite():
                raise BionerError(f"training diverged in epoch {epoch}; lower training.learning_rate")
            self._optimiser.step()
            progress.steps += 1
            with torch.no_grad():
                for average, weight in zip(averages, weights, strict=True):
                    average.lerp_(weight, max(1 - self._settings.averaging, 9 / (8 + progress.steps)))
            total, tokens = total + loss.item(), tokens + int(batch.lengths.sum())
        return total / tokens

    def _learning_rate(self, done: float) -> float:
        share = min(done / _WARM_UP_SHARE, 1 - done) if self._settings.decay else 1.0
        return share * self._settings.learning_rate

    def _save(self, progress: Progress) -> None:
        parts = (self._learner, self._averaged, self._optimiser)
        state = {"identity": self._identity, "progress": vars(progress), "parts": [part.state_dict() for part in parts]}
        unfinished = self._checkpoint.with_suffix(".tmp")
        torch.save(state, unfinished)
        unfinished.replace(self._checkpoint)

    def _resumed(self) -> Progress:
        if not self._checkpoint.exists():
            return Progress()
        state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        if state["identity"] != self._identity:
            raise BionerError(f"{self._checkpoint}: it is from another recipe or other data; delete it to start anew")
        for part, saved in zip((self._learner, self._averaged, self._optimiser), state["parts"], strict=True):
            part.load_state_dict(saved)
        log.info("resuming after epoch %s", len(state["progress"]["curve"]))
        return Progress(**state["progress"])
