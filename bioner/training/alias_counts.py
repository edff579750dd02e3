"""Count which concept each string stands for, and name each concept by a string of the text."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.aliases import ALIAS_CONCEPTS, ALIASES, COUNTS, AliasTable
from bioner.linking.composites import MAY_BE_COMPOSITE
from bioner.linking.keys import Names
from bioner.linking.organisms import HUMAN, MOUSE, RAT
from bioner.linking.runs import taken
from bioner.linking.vocabulary import Vocabulary
from bioner.schema import ENTITY_TYPES

_KEY = ["entity_type", "name", "concept_id"]
_LONGEST_NAME = 120
_LONGEST_ACRONYM = 5


def count_aliases(mentions: pa.Table, source: str, terminologies: Vocabulary) -> pa.Table:
    """As `ALIASES`, with each document counted once, in the column `source`."""
    is_short = pc.utf8_length(pc.field("mention")) <= _LONGEST_NAME
    mentions = mentions.filter(pc.field("concept_ids").is_valid() & is_short).combine_chunks()
    sizes = pc.list_value_length(mentions["concept_ids"]).to_numpy()
    owner = np.repeat(np.arange(len(mentions)), sizes)
    concept_ids = pc.list_flatten(mentions["concept_ids"]).combine_chunks()
    orthologue = taken(terminologies.concepts["orthologue"].to_numpy(), terminologies.rows_of(concept_ids))
    # Several ids are one gene in several species, or the parts of a composite mention, or the members of a family.
    differs = (orthologue != orthologue[(np.cumsum(sizes) - sizes)[owner]]) | (orthologue == 0)
    is_several = (sizes > 1) & (np.bincount(owner, differs, len(sizes)) > 0)
    is_composite = is_several & pc.match_substring_regex(mentions["mention"], MAY_BE_COMPOSITE).to_numpy()
    is_family = is_several & ~is_composite & pc.equal(mentions["entity_type"], "gene").to_numpy()
    is_counted, unlinked = ~(is_composite | is_family)[owner], np.flatnonzero((sizes == 0) | is_family)
    rows = mentions.select(["text_index", "entity_type", "mention"]).take(np.append(owner[is_counted], unlinked))
    concept_ids = pa.concat_arrays([concept_ids.filter(is_counted), pa.nulls(len(unlinked), pa.string())])
    pairs = rows.append_column("concept_id", concept_ids).rename_columns(["text_index", *_KEY])
    counted = pairs.group_by(_KEY, use_threads=False).aggregate([("text_index", "count_distinct")])
    counts = {name: counted["text_index_count_distinct"].to_numpy() * (name == source) for name in COUNTS}
    return pa.table({name: counted[name] for name in _KEY} | counts).cast(ALIASES)


def alias_table(counts: Iterable[pa.Table], terminologies: Vocabulary, known: pa.Table | None = None) -> AliasTable:
    """`known` holds the concepts of an earlier table, which stay as they are."""
    aliases = pa.concat_tables(counts).group_by(_KEY, use_threads=False).aggregate([(name, "sum") for name in COUNTS])
    aliases = aliases.select([*_KEY, *(f"{name}_sum" for name in COUNTS)]).rename_columns(ALIASES.names).cast(ALIASES)
    # That no link was found for a string is worth keeping only beside a link that was.
    linked = aliases.filter(pc.field("concept_id").is_valid())
    aliases = aliases.filter(pc.field("name").isin(linked["name"]) | (pc.field("gold") + pc.field("machine") > 0))
    if known is None:
        return AliasTable(aliases, _concepts(linked, terminologies))
    new = linked.filter(~pc.field("concept_id").isin(known["concept_id"]))
    return AliasTable(aliases, pa.concat_tables([known, _concepts(new, terminologies)]))


def _concepts(aliases: pa.Table, terminologies: Vocabulary) -> pa.Table:
    """Those that a string stands for. The name of a vertebrate's gene stands for it in humans, mice and rats."""
    table = terminologies.concepts.select(ALIAS_CONCEPTS.names)
    rows = terminologies.rows_of(pc.unique(aliases["concept_id"]))
    orthologue = table["orthologue"].to_numpy()
    is_wanted = np.isin(orthologue, orthologue[rows[rows >= 0]]) & (orthologue > 0)
    is_wanted &= np.isin(table["taxon"].to_numpy(), (HUMAN, MOUSE, RAT))
    is_wanted[rows[rows >= 0]] = True
    concepts = {row["concept_id"]: row for row in table.filter(is_wanted).to_pylist()}

    # Genes pool their strings with their orthologues.
    strings: defaultdict[str | int, Counter[str]] = defaultdict(Counter)
    for entity_type, name, concept_id, gold, machine, silver in zip(*aliases.to_pydict().values(), strict=True):
        unknown = {"concept_id": concept_id, "name": "", "entity_type": entity_type, "taxon": 0, "orthologue": 0}
        concept = concepts.setdefault(concept_id, unknown)
        concept["entity_type"] = concept["entity_type"] or entity_type
        strings[concept["orthologue"] or concept_id][name] += 3 * gold + machine + silver
    key_of = _bag_keys([*(concept["name"] for concept in concepts.values()), *aliases["name"].to_pylist()])
    for concept_id, concept in concepts.items():
        concept["name"] = _fittest(concept, strings[concept["orthologue"] or concept_id], key_of)
    return pa.Table.from_pylist(list(concepts.values()), ALIAS_CONCEPTS)


def _fittest(concept: dict, strings: Counter[str], key_of: dict[str, int]) -> str:
    """The official name if the text has it, else that in the text's words, else the commonest that is no acronym."""
    official, is_symbol = concept["name"], concept["entity_type"] in ("gene", "cell_line")
    if official in strings:
        return official

    def fitness(name: str) -> tuple[bool, bool, bool, int, str]:
        is_spelt_out = is_symbol or len(name) > _LONGEST_ACRONYM or name[1:].islower()
        return key_of[name] == key_of[official], is_spelt_out, is_symbol or not name.isupper(), strings[name], name

    return max(strings, key=fitness)


def _bag_keys(names: list[str]) -> dict[str, int]:
    keys = Names(pa.array(names, pa.string()), np.full(len(names), ENTITY_TYPES.index("chemical"))).keys.bag
    return dict(zip(names, keys.tolist(), strict=True))
