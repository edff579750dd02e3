"""From queries to concepts: choose each one's sense, and then a gene's species."""

from typing import NamedTuple

import numpy as np

from bioner.linking.candidates import Candidates
from bioner.linking.context import senses_in_context
from bioner.linking.keys import DISEASE, GENE
from bioner.linking.queries import Queries
from bioner.linking.ranker import Ranker
from bioner.linking.runs import best_of, taken
from bioner.linking.species import species_choices

# A name that the user's lexicon lists is linked unless its gene is this unlikely to be of the lexicon's species.
_LEAST_SPECIES_PROBABILITY = 0.25
# Before its species is chosen. The right gene in another species is of some use, but another gene is of none.
_LEAST_PROBABILITY_OF_A_GENE = 0.6
# The networks are too sure of diseases, on which annotators often differ. Fitted by cross-validation.
_TEMPERATURE_OF_DISEASES = 1.3
# Gold has too few such acronyms for the ranker to learn to doubt them.
_TRUST_IN_A_REDEFINED_ACRONYM = 0.5


class Answers(NamedTuple):
    """Each field has an entry for each query."""

    # The likeliest concept, or -1.
    concept: np.ndarray
    probability: np.ndarray
    # Whether it is given however low its probability is, because the user's lexicon says so.
    is_listed: np.ndarray
    # The next likeliest concept, or -1.
    rival: np.ndarray
    rival_probability: np.ndarray


def choose(queries: Queries, candidates: Candidates, ranker: Ranker, taxon: int | None = None) -> Answers:
    catalogue = candidates.catalogue
    senses = senses_in_context(queries, candidates, taxon)
    chances = ranker.document.probabilities(senses.features, senses.query)
    chances[senses.is_redefined] *= _TRUST_IN_A_REDEFINED_ACRONYM
    best = best_of(chances + senses.is_listed, senses.query, len(queries.text))
    concept = taken(senses.candidate["member"], best, -1).astype(np.int64)
    probability, is_listed = taken(chances, best), taken(senses.is_listed, best)
    others = chances.copy()
    others[best[best >= 0]] = 0
    second = best_of(others, senses.query, len(queries.text))
    rival, rival_probability = taken(senses.candidate["member"], second, -1), taken(others, second)

    diseases = (queries.entity_type == DISEASE).nonzero()[0]
    pro, contra = (own ** (1 / _TEMPERATURE_OF_DISEASES) for own in (probability[diseases], 1 - probability[diseases]))
    probability[diseases] = pro / (pro + contra)
    concept[(queries.entity_type == GENE) & (probability < _LEAST_PROBABILITY_OF_A_GENE) & ~is_listed] = -1
    concept[taken(senses.is_by_chance, best)] = -1
    genes = ((queries.entity_type == GENE) & (taken(catalogue.taxon, concept) > 0)).nonzero()[0]
    candidate = senses.candidate.take(best[genes])
    if taxon:
        concept[genes] = catalogue.member(candidate["sense"], np.array(taxon))
    elif len(genes):
        choices = species_choices(queries, genes, candidate, candidates)
        chances = ranker.species.probabilities(choices.features, choices.gene)
        best = best_of(chances * (choices.concept >= 0), choices.gene, len(genes))
        concept[genes] = taken(choices.concept, best, -1)
        probability[genes] *= taken(chances, best)
        is_listed[genes] &= taken(chances, best) >= _LEAST_SPECIES_PROBABILITY
    return Answers(concept, probability, is_listed, rival, rival_probability)
