"""What a document adds to a query's candidates: its definitions, its other mentions, and its species."""

from typing import NamedTuple

import numpy as np

from bioner.linking.candidates import Candidates
from bioner.linking.keys import DISEASE, GENE
from bioner.linking.organisms import COMMON_SPECIES, HUMAN, class_bits
from bioner.linking.queries import Queries
from bioner.linking.ranker import feature_rows, log_counts
from bioner.linking.runs import best_of, bits_of_any, distinct, find, largest, numbered, taken
from bioner.linking.shapes import Shapes
from bioner.linking.species_cues import HEADING, NAMED

_OWN, _LONG_FORM, _LONG_MENTION, _SHORT_FORM = range(4)
_SHAPES = [Shapes._fields.index(name) for name in ("length", "is_short", "is_upper", "has_digit", "is_plural")]
_IS_SHORT = Shapes._fields.index("is_short")


class Senses(NamedTuple):
    """Each field has an entry for each pair of a query and a sense, in the order of the queries."""

    query: np.ndarray
    # A record of `Candidates.candidates`: the query's own, or else that of its long or short form.
    candidate: np.ndarray
    # Whether a lexicon of the user's lists the string, or the long form that its document gives it, for this sense.
    is_listed: np.ndarray
    # Whether the document defines this acronym of a chemical or a disease as something that is not known to be it.
    is_redefined: np.ndarray
    # Whether only an alias speaks for this gene, where the name is more likely a family's or a microbe's gene's.
    is_by_chance: np.ndarray
    features: np.ndarray


def senses_in_context(queries: Queries, candidates: Candidates, taxon: int | None) -> Senses:
    """With a `taxon`, a gene's senses are those that this species has."""
    catalogue, count = candidates.catalogue, len(queries.text)
    strings = np.array([queries.string, queries.long_form, queries.long_mention, queries.short_form]).T
    owner, place = candidates.of(strings.ravel())
    found = candidates.candidates.take(place)
    if taxon:
        has_member = (catalogue.member(found["sense"], np.array(taxon)) >= 0) | (catalogue.taxon[found["sense"]] == 0)
        kept = has_member | (queries.entity_type[owner // 4] != GENE)
        owner, found = owner[kept], found[kept]
    query, role = np.divmod(owner, 4)
    first, pair = numbered(query * len(catalogue) + found["sense"])
    query, candidate = query[first], found.take(first)

    # [pairs, roles]
    probability, is_whole, is_listed = by_role = np.zeros((3, len(first), 4), np.float32)
    cells = pair * 4 + role
    for table, name in zip(by_role, ("probability", "is_whole", "is_listed"), strict=True):
        table.reshape(-1)[cells] = found[name]
    is_given = strings >= 0
    shapes = candidates.strings.take(queries.string)["shapes"]
    query_features = feature_rows(
        is_given[:, 1:],
        candidates.strings["best"][strings] * is_given,
        shapes[:, _SHAPES],
        log_counts(np.bincount(queries.part_query, minlength=count)),
        catalogue.type_features[queries.entity_type],
    )

    # What the document's other strings say for the same sense. A short string's word counts for little.
    meant = np.maximum(probability[:, _OWN] * (1 - 0.7 * shapes[query, _IS_SHORT]), probability[:, _LONG_FORM])
    places, group = numbered(queries.text[query] * len(catalogue) + candidate["sense"])
    best = best_of(meant, group, len(places))
    is_best = best[group] == np.arange(len(group))
    support = np.where(is_best, largest(meant * ~is_best, group, len(places))[group], taken(meant, best)[group])

    own = np.minimum(np.maximum(probability[:, _OWN], 1e-3), 1 - 1e-3)
    features = feature_rows(
        probability,
        np.log(own / (1 - own)) / 4,
        is_whole[:, :_SHORT_FORM],
        support,
        largest(support, query, count)[query],
        candidate["sense_features"],
        _species_fit(queries, query, candidate, candidates, taxon),
        query_features.take(query, 0),
    )
    is_defined = is_given[query, _LONG_FORM] & (candidates.strings["best"][queries.long_form[query]] > 0)
    listed = np.where(is_defined, is_listed[:, _LONG_FORM] + is_listed[:, _LONG_MENTION], is_listed[:, _OWN]) > 0
    is_acronym = (shapes[:, _IS_SHORT] > 0) & is_given[:, _LONG_FORM] & (queries.entity_type <= DISEASE)
    is_redefined = is_acronym[query] & (probability[:, _LONG_FORM] + probability[:, _LONG_MENTION] == 0)
    is_lookalike = found["is_microbial_name"] & _name_a_microbe(queries)[queries.text[query[pair]]]
    is_by_chance = np.bincount(pair, ~(found["is_family_alias"] | is_lookalike), len(first)) == 0
    return Senses(query, candidate, listed, is_redefined, is_by_chance, features)


def _name_a_microbe(queries: Queries) -> np.ndarray:
    """[texts] whether it names E. coli or a rarely studied species, as most of those are microbes."""
    cues, found = queries.cues, np.zeros(queries.text.max(initial=0) + 1, bool)
    found[cues.text[(cues.kind == NAMED) & (find(COMMON_SPECIES, cues.taxon) < 0)]] = True
    return found


def _species_fit(
    queries: Queries, query: np.ndarray, candidate: np.ndarray, candidates: Candidates, taxon: int | None
) -> np.ndarray:
    """[pairs, 7] whether a gene exists, and has this name, in the species of its document."""
    fit, genes = np.zeros((len(query), 7), np.float32), (queries.entity_type[query] == GENE).nonzero()[0]
    if not len(genes):
        return fit
    cues, texts = queries.cues, int(max(queries.text.max(initial=0), queries.cues.text.max(initial=0))) + 1
    named = (cues.kind == NAMED) | (cues.kind == HEADING)
    first, group = distinct((cues.text << 32 | cues.taxon)[named])
    text, taxa = cues.text[named][first], cues.taxon[named][first]
    any_named = bits_of_any(class_bits(taxa), text, texts)
    commonest = taken(taxa, best_of(np.bincount(group), text, texts), HUMAN)

    of_genes, gene = query[genes], candidate.take(genes)
    own = np.full(len(genes), taxon) if taxon else queries.own_taxon[of_genes]
    main = class_bits(np.where(own > 0, own, commonest[queries.text[of_genes]]))
    others = main if taxon else any_named[queries.text[of_genes]]
    members = candidates.catalogue.member_classes(gene["sense"])
    # A lexicon of genes may say nothing of species.
    everywhere = np.where(members == 0, -1, 0)
    fits = [
        (bits | everywhere) & within != 0
        for bits in (members, gene["named_in"], gene["written_in"])
        for within in (main, others)
    ]
    fit[genes] = feature_rows(*fits, (members | everywhere) & class_bits(np.array([HUMAN])) != 0)
    return fit
