"""Three small networks that give candidates their probabilities: by the name, by the document, and of a species."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bioner.errors import BionerError
from bioner.linking.sources import RANKER_FILE
from bioner.model.folder import damaged
from bioner.text.compiling import FloatRows, Floats, Ints, compiled

# Raise it when any network's features change.
FEATURES_VERSION = 2
_LARGEST_SCORE = 30


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    weights: np.ndarray  # [features, units]
    biases: np.ndarray  # [units]
    output: np.ndarray  # [units + 1], the last being the bias

    def probabilities(self, features: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """A softmax over the candidates of each group and the answer "none of them", whose score is 0."""
        if features.shape[1] != len(self.weights):
            raise BionerError(f"the model's {RANKER_FILE} is damaged; copy or train the model again")
        scores = np.empty(len(features), np.float32)
        _score(
            np.ascontiguousarray(features, np.float32),
            *self,
            np.empty_like(self.biases),
            np.empty(len(self.weights), np.int64),
            scores,
        )
        odds = np.exp(np.minimum(scores, _LARGEST_SCORE).astype(np.float64))
        return (odds / (1 + np.bincount(groups, odds))[groups]).astype(np.float32)


class Ranker(NamedTuple):
    name: Network
    document: Network
    species: Network
    # By entity type, the probability below which a mention stays unlinked.
    thresholds: dict[str, float]

    @classmethod
    def read(cls, folder: Path) -> "Ranker":
        try:
            content = json.loads((folder / RANKER_FILE).read_bytes())
            if content["version"] != FEATURES_VERSION:
                raise BionerError(f"{folder}: another version of bioner trained its linker; train it again")
            name, document, species = (
                Network(*(np.array(content[stage][field], np.float32) for field in Network._fields))
                for stage in cls._fields[:3]
            )
            # The compiled loop checks no index.
            for weights, biases, output in (name, document, species):
                if weights.ndim != 2 or biases.shape != weights.shape[1:] or output.shape != (len(biases) + 1,):
                    raise ValueError("the shapes of a network disagree")
            return cls(name, document, species, {key: float(value) for key, value in content["thresholds"].items()})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, error) from error

    def write(self, folder: Path) -> None:
        networks = {
            stage: {field: values.astype(float).round(5).tolist() for field, values in network._asdict().items()}
            for stage, network in zip(self._fields, (self.name, self.document, self.species), strict=False)
        }
        content = {"version": FEATURES_VERSION, "thresholds": self.thresholds, **networks}
        (folder / RANKER_FILE).write_text(json.dumps(content) + "\n", "utf-8")


def feature_rows(*columns: np.ndarray) -> np.ndarray:
    """[candidates, features] from arrays of [candidates] and of [candidates, some features]."""
    return np.concatenate([column[:, None] if column.ndim == 1 else column for column in columns], 1, dtype=np.float32)


def log_counts(counts: np.ndarray) -> np.ndarray:
    return np.log(counts.astype(np.float32) + 1)


def one_hot(numbers: np.ndarray, count: int) -> np.ndarray:
    return numbers[:, None] == np.arange(count)


@compiled
def _score(
    features: FloatRows, weights: FloatRows, biases: Floats, output: Floats, units: Floats, listed: Ints, scores: Floats
) -> None:
    """A matrix product would round a row differently according to its place in the batch."""
    for row in range(len(features)):
        for unit in range(len(units)):
            units[unit] = biases[unit]
        # Most features are 0. Listing the others without a branch spares the processor many wrong guesses.
        count = 0
        for feature in range(features.shape[1]):
            listed[count] = feature
            count += features[row, feature] != 0
        # Setting up a loop over so few units costs as much as running it, so each serves four features.
        in_fours = count - count % 4
        for at in range(0, in_fours, 4):
            a, b, c, d = listed[at], listed[at + 1], listed[at + 2], listed[at + 3]
            of_a, of_b, of_c, of_d = features[row, a], features[row, b], features[row, c], features[row, d]
            for unit in range(len(units)):
                total = units[unit] + of_a * weights[a, unit] + of_b * weights[b, unit]
                units[unit] = total + of_c * weights[c, unit] + of_d * weights[d, unit]
        for feature in listed[in_fours:count]:
            value, own = features[row, feature], weights[feature]
            for unit in range(len(units)):
                units[unit] += value * own[unit]
        total = output[len(units)]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * output[unit]
        scores[row] = total
