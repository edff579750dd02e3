"""Train the linker's three networks, one after the other, on gold mentions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from bioner.linking.candidates import Candidates
from bioner.linking.catalogue import Catalogue
from bioner.linking.composites import MAY_BE_COMPOSITE
from bioner.linking.context import senses_in_context
from bioner.linking.evidence import gather_evidence
from bioner.linking.keys import GENE
from bioner.linking.mentions import Mentions
from bioner.linking.queries import Queries, queries_of
from bioner.linking.ranker import Network, Ranker
from bioner.linking.runs import best_of, distinct, expanded, largest
from bioner.linking.species import species_choices
from bioner.schema import ENTITY_TYPES
from bioner.text.abbreviations import defined_forms
from bioner.training.linker_data import Labelled

_UNITS = {"name": 32, "document": 24, "species": 16}
# Few documents tell the species of their genes, and a longer training learns them by heart.
_STEPS = {"name": 2400, "document": 2400, "species": 400}
_BATCHES = 24
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 0.01, 0.2, 0.05


class Examples(NamedTuple):
    """Each field has an entry for each candidate. Where none of a group is right, the answer is "none of them"."""

    features: np.ndarray
    group: np.ndarray
    is_right: np.ndarray


class Lesson:
    """Gold documents with a catalogue that has not learnt from them, so that it knows as little as it will in use."""

    def __init__(self, gold: Labelled, catalogue: Catalogue) -> None:
        self._texts, self._catalogue = gold.texts, catalogue
        table = gold.mentions.combine_chunks()
        self._mentions = Mentions.of(table, pc.index_in(table["entity_type"], pa.array(ENTITY_TYPES)).to_numpy())
        self._is_labelled = table["concept_ids"].is_valid().to_numpy()
        self._sizes = pc.list_value_length(table["concept_ids"]).fill_null(0).to_numpy()
        owner = np.repeat(np.arange(len(table)), self._sizes)
        concept = catalogue.numbers(pc.list_flatten(table["concept_ids"]).combine_chunks())
        owner, concept = owner[concept >= 0], concept[concept >= 0]
        senses = np.bincount(np.unique(owner << 32 | catalogue.sense[concept]) >> 32, minlength=len(table))
        is_joined = pc.match_substring_regex(table["mention"], MAY_BE_COMPOSITE).to_numpy()
        self._is_composite = is_joined & (self._sizes > 1)
        # No one member is the right answer for a family.
        is_kept = ~((senses > 1) & ~is_joined & (self._mentions.entity_type == GENE))[owner]
        self._owner, self._concept = owner[is_kept], concept[is_kept]

    def names(self) -> Examples:
        mentions = self._mentions
        rows = np.flatnonzero(self._is_labelled)
        strings = mentions.strings.take(rows).dictionary_encode().indices.to_numpy().astype(np.int64)
        rows = rows[distinct((mentions.text[rows] << 32 | strings) * len(ENTITY_TYPES) + mentions.entity_type[rows])[0]]
        evidence, _ = gather_evidence(self._catalogue, mentions.strings.take(rows), mentions.entity_type[rows])
        right = self._owner << 32 | self._catalogue.sense[self._concept]
        is_right = (
            np.isin(rows[evidence.string] << 32 | evidence.sense, right) & ~self._is_composite[rows[evidence.string]]
        )
        return self._examples(evidence.features, evidence.string, is_right, evidence.sense, evidence.is_whole)

    def documents(self, network: Network) -> Examples:
        self._candidates = candidates = Candidates(self._catalogue, network)
        self._queries = queries = queries_of(self._mentions, self._texts, None, defined_forms(self._texts), candidates)
        self._senses = senses = senses_in_context(queries, candidates, None)
        query, concept = self._answers(queries)
        sense = senses.candidate["sense"]
        self._is_right = np.isin(senses.query << 32 | sense, query << 32 | self._catalogue.sense[concept])
        kept = np.isin(senses.query, queries.part_query[self._is_labelled[queries.part_mention]])
        columns = (senses.features, senses.query, self._is_right, sense, senses.candidate["is_whole"])
        return self._examples(*(column[kept] for column in columns))

    def species(self) -> Examples:
        """Call `documents` first."""
        queries, senses, taxon = self._queries, self._senses, self._catalogue.taxon
        is_usable = (
            self._is_right & (queries.entity_type[senses.query] == GENE) & (taxon[senses.candidate["member"]] > 0)
        )
        best = best_of(senses.candidate["probability"] * is_usable, senses.query, len(queries.text))
        genes = np.flatnonzero(best >= 0)
        choices = species_choices(queries, genes, senses.candidate[best[genes]], self._candidates)
        query, concept = self._answers(queries)
        return Examples(
            choices.features,
            choices.gene,
            np.isin(genes[choices.gene] << 32 | choices.taxon, query << 32 | taxon[concept]),
        )

    def _answers(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a query and a concept that gold gives one of its mentions."""
        part, place = expanded(
            *(np.searchsorted(self._owner, queries.part_mention, side) for side in ("left", "right"))
        )
        return queries.part_query[part], self._concept[place]

    def _examples(
        self, features: np.ndarray, group: np.ndarray, is_right: np.ndarray, sense: np.ndarray, is_whole: np.ndarray
    ) -> Examples:
        """No corpus has MONDO's ids. One counts as right for a name of its own where no id of MeSH does."""
        has_answer = largest(is_right.astype(np.int8), group, int(group.max(initial=0)) + 1)[group] > 0
        return Examples(features, group, is_right | (self._catalogue.is_last_resort[sense] & is_whole & ~has_answer))


def train_ranker(lessons: Sequence[Lesson], thresholds: dict[str, float]) -> Ranker:
    name = fit([lesson.names() for lesson in lessons], "name")
    document = fit([lesson.documents(name) for lesson in lessons], "document")
    return Ranker(name, document, fit([lesson.species() for lesson in lessons], "species"), thresholds)


def fit(examples: Sequence[Examples], stage: str) -> Network:
    """Maximises the probability of each group's right candidates."""
    units, steps = _UNITS[stage], _STEPS[stage]
    features, is_right = (np.concatenate([getattr(own, name) for own in examples]) for name in ("features", "is_right"))
    group = distinct(np.concatenate([own.group + (number << 32) for number, own in enumerate(examples)]))[1]
    batches = [
        tuple(map(torch.from_numpy, (features[rows], group[rows] // _BATCHES, is_right[rows])))
        for batch in range(_BATCHES)
        if len(rows := np.flatnonzero(group % _BATCHES == batch))
    ]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        hidden, output = torch.nn.Linear(features.shape[1], units), torch.nn.Linear(units, 1)
        layers = torch.nn.Sequential(hidden, torch.nn.ReLU(), torch.nn.Dropout(_DROPOUT), output)
        optimiser = torch.optim.AdamW(layers.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, steps, pct_start=0.1)
        for step in range(steps if batches else 0):
            inputs, groups, right = batches[step % len(batches)]
            odds = layers(inputs)[:, 0].clamp(-30, 30).exp()  # [candidates]
            zeros = torch.zeros(int(groups.max()) + 1)
            of_all, of_right = zeros.index_add(0, groups, odds), zeros.index_add(0, groups, odds * right)
            loss = (of_all.log1p() - torch.where(of_right > 0, of_right, 1).log()).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    parts = (hidden.weight.T.contiguous(), hidden.bias, torch.cat([output.weight[0], output.bias]))
    return Network(*(part.detach().numpy() for part in parts))
