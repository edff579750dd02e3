"""Keep wrong ids out of an alias table.

Another system gives nearly every mention the nearest id that it can find, so "brain atrophy" may get a rare syndrome's.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.formats.lexicons.corrections import Correction
from bioner.linking.aliases import ALIASES, COUNTS
from bioner.linking.keys import DISEASE, GENE, Names, are_vague, keys_of
from bioner.linking.name_index import Source
from bioner.linking.organisms import HUMAN
from bioner.linking.runs import distinct, find, largest, taken
from bioner.linking.vocabulary import Vocabulary
from bioner.schema import ENTITY_TYPES
from bioner.tables import with_columns

# It gives a composite mention only one of its ids, and is misled by a short form inside a name.
_COMPOSITE = r" and | or |\d/\d| \([A-Z]+\)"
# A class with so many kinds is a harmless answer for a name that shares no word with it. "Adenocarcinoma" has as many
# kinds, but is no answer for "tubular injury", so the name counts too.
_LEAST_KINDS_OF_A_CLASS = 40
_NAME_OF_A_CLASS = "Diseases|Disorders|Neoplasms|Abnormalities|Infections|Injuries|Manifestations|Symptoms"
_MOST_WORDS = 6
_COUNT_OF_A_FIX = 20
# With so many gold documents, it is a convention that a family's name stands for one member, as "NF-kappaB" does.
_LEAST_GOLD_FOR_A_MEMBER = 3
_LONGEST_ACRONYM = 5
_LONGEST_SYMBOL_BY_CASE = 3


def vetted(counts: pa.Table, terminologies: Vocabulary) -> pa.Table:
    """Another system's counts, as `ALIASES`, without those that the terminologies speak against."""
    counts = counts.filter(~pc.match_substring_regex(pc.field("name"), _COMPOSITE)).combine_chunks()
    names = counts["name"].combine_chunks()
    types = pc.index_in(counts["entity_type"], pa.array(ENTITY_TYPES)).to_numpy()
    concept = terminologies.rows_of(counts["concept_id"].fill_null("").combine_chunks())
    is_spelt_out = np.array(
        [len(name) > _LONGEST_ACRONYM or (name.islower() and len(name) > 3) for name in names.to_pylist()], bool
    )
    is_mesh = np.isin(types, [ENTITY_TYPES.index("chemical"), DISEASE])

    keys = Names(names, types).keys
    hits = terminologies.names.look_up(keys.loose, keys.bag)
    is_of_mesh = pc.starts_with(
        terminologies.concepts["concept_id"].take(np.maximum(hits.concept, 0)), "MESH:"
    ).to_numpy()
    is_name = hits.is_strict & (hits.source <= Source.SYNONYM) & is_of_mesh
    is_named, is_own_name = (
        np.bincount(hits.probe, own, len(names)) > 0
        for own in (is_name, hits.is_strict & (hits.concept == concept[hits.probe]))
    )
    is_contradicted = is_mesh & is_spelt_out & is_named & ~is_own_name

    diseases = terminologies.concepts.filter(pc.field("entity_type") == "disease")
    kinds = Counter(pc.list_flatten(diseases["parents"]).to_pylist())
    broad = diseases.filter(pc.match_substring_regex(pc.field("name"), _NAME_OF_A_CLASS))["concept_id"].to_pylist()
    classes = [concept_id for concept_id in broad if kinds[concept_id] >= _LEAST_KINDS_OF_A_CLASS]
    is_class = pc.is_in(counts["concept_id"], pa.array(classes, pa.string())).to_numpy()
    doubted = np.flatnonzero((types == DISEASE) & is_spelt_out & (concept >= 0))
    # MeSH files anxiety under behaviour, so the terminologies have no names for it.
    doubted = doubted[terminologies.concepts["entity_type"].take(concept[doubted]).is_valid().to_numpy()]
    is_far_fetched = np.zeros(len(names), bool)
    strings = names.take(doubted).to_pylist()
    is_far_fetched[doubted] = ~_are_plausible(strings, concept[doubted], is_class[doubted], terminologies)
    return counts.filter(~(is_contradicted | is_far_fetched))


def without_families(counts: pa.Table, terminologies: Vocabulary) -> pa.Table:
    """A name such as "presenilin" stands for no gene if two human genes have it with a number, and none just so.

    An official symbol, such as "NOS2", stands for its gene whatever other genes are called.
    """
    genes = counts.filter(pc.field("entity_type") == "gene").combine_chunks()
    strings = genes["name"].combine_chunks().dictionary_encode()
    names, string = pc.replace_substring_regex(strings.dictionary, "s$", ""), strings.indices.to_numpy()
    taxa = terminologies.concepts["taxon"].to_numpy()

    def human_genes_named(spellings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """How many each string names, and one of them."""
        keys = Names(spellings, np.full(len(spellings), GENE)).keys
        hits = terminologies.names.look_up(keys.folded, keys.exact)
        is_name = (hits.concept >= 0) & (taxa[hits.concept] == HUMAN) & (hits.source <= Source.SYNONYM)
        probe, concept = np.divmod(np.unique(hits.probe[is_name] << 32 | hits.concept[is_name]), 1 << 32)
        return np.bincount(probe, minlength=len(spellings)), largest(concept + 1, probe, len(spellings))

    is_family = np.zeros(len(names), bool)
    for endings in (("1", "2"), ("alpha", "beta")):
        first, second = (human_genes_named(pc.binary_join_element_wise(names, ending, " "))[1] for ending in endings)
        is_family |= (first > 0) & (second > 0) & (first != second)
    is_family &= (human_genes_named(strings.dictionary)[0] != 1) & ~_are_symbols(strings.dictionary, terminologies)
    # Its other spellings share the gold documents of a name.
    spelling = distinct(Names(strings.dictionary, np.full(len(names), GENE)).keys.folded)[1]
    gold = np.bincount(spelling[string], genes["gold"].to_numpy() * genes["concept_id"].is_valid().to_numpy())
    is_unlinked = (is_family & (gold[spelling] < _LEAST_GOLD_FOR_A_MEMBER))[string]
    genes = with_columns(genes, concept_id=pc.if_else(is_unlinked, None, genes["concept_id"]))
    return pa.concat_tables([counts.filter(pc.field("entity_type") != "gene"), genes])


def with_fixes(
    counts: pa.Table, fixes: Sequence[Correction], source: str, terminologies: Vocabulary, also_unmet: bool = False
) -> pa.Table:
    """Each string that is a fix's name, in any case or order of words, stands only for that fix's concept.

    With `also_unmet`, the fixes' own names count as strings of the text.
    """

    def keys_for_fixes(table: pa.Table) -> np.ndarray:
        types = pc.index_in(table["entity_type"], pa.array(ENTITY_TYPES)).to_numpy()
        keys = Names(table["name"].combine_chunks(), types).keys
        return np.where(types == GENE, keys.folded, keys.bag)

    def orthologues_of(table: pa.Table) -> np.ndarray:
        rows = terminologies.rows_of(table["concept_id"].fill_null("").combine_chunks())
        return taken(terminologies.concepts["orthologue"].to_numpy(), rows)

    times = {name: _COUNT_OF_A_FIX * (name == source) for name in COUNTS}
    rows = [
        {"entity_type": fix.entity_type, "name": fix.text, "concept_id": next(iter(fix.concept_ids), None)} | times
        for fix in fixes
    ]
    own = pa.Table.from_pylist(rows, ALIASES)
    counts = pa.concat_tables([counts, own]) if also_unmet else counts
    fix = find(keys_for_fixes(own), keys_for_fixes(counts))
    met = (
        pa.table({"name": counts["name"], "fix": fix})
        .filter(fix >= 0)
        .group_by(["name", "fix"], use_threads=False)
        .aggregate([])
    )
    # The counts of a gene's orthologues stay, as they tell which species a spelling suggests.
    orthologues = orthologues_of(counts)
    is_kept = (fix < 0) | ((orthologues > 0) & (orthologues == taken(orthologues_of(own), fix)))
    return pa.concat_tables([counts.filter(is_kept), own.take(met["fix"]).set_column(1, "name", met["name"])])


def _are_symbols(strings: pa.Array, terminologies: Vocabulary) -> np.ndarray:
    """Whether each is a human gene's official symbol. A short one must have its case: "Rho" is a family, "RHO" not."""
    keys = Names(strings, np.full(len(strings), GENE)).keys
    hits = terminologies.names.look_up(keys.folded, keys.exact)
    is_long = pc.utf8_length(strings).to_numpy() > _LONGEST_SYMBOL_BY_CASE
    is_human = taken(terminologies.concepts["taxon"].to_numpy(), hits.concept) == HUMAN
    is_symbol = is_human & (hits.source == Source.PREFERRED) & (hits.is_strict | is_long[hits.probe])
    return np.bincount(hits.probe[is_symbol], minlength=len(strings)) > 0


def _are_plausible(
    strings: list[str], concepts: np.ndarray, is_class: np.ndarray, terminologies: Vocabulary
) -> np.ndarray:
    """Whether some of each string's words make a name of its concept.

    A class needs none, unless the words name only diseases outside it: no pneumonia is a communication disorder.
    """
    owners, subsets = [], []
    for owner, string in enumerate(strings):
        words = re.split(r"[ /-]+", string)
        sizes = range(1, len(words) + 1) if len(words) <= _MOST_WORDS else (1, 2, 3, len(words))
        own = [" ".join(subset) for size in sizes for subset in itertools.combinations(words, size)]
        owners += [owner] * len(own)
        subsets += own
    keys = keys_of(subsets, DISEASE)
    hits = terminologies.names.look_up(keys.loose, keys.bag)
    found = np.array(owners, int)[hits.probe]
    holds_its_name = np.bincount(found, hits.concept == concepts[found], len(strings)) > 0

    is_clear = hits.is_strict & (hits.source == Source.PREFERRED) & ~are_vague(keys.loose)[hits.probe]
    found, named = found[is_clear], hits.concept[is_clear]
    ancestors = terminologies.concepts["parents"].take(named).to_pylist()
    classes = terminologies.concepts["concept_id"].take(concepts[found]).to_pylist()
    is_inside = np.array([own in listed for own, listed in zip(classes, ancestors, strict=True)], bool)
    outside, inside = (np.bincount(found, own, len(strings)) > 0 for own in (~is_inside, is_inside))
    return holds_its_name | (is_class & (inside | ~outside))
