"""Count which concept each string stands for, and name each concept by a string of the text."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.aliases import ALIAS_CONCEPTS, ALIASES, COUNTS, STORED_ALIASES, AliasTable
from bioner.linking.composites import MAY_BE_COMPOSITE
from bioner.linking.keys import CHEMICAL, GENE, Names, keys_of
from bioner.linking.name_index import Source
from bioner.linking.organisms import HUMAN, MOUSE, RAT
from bioner.linking.runs import taken
from bioner.linking.vocabulary import Vocabulary
from bioner.schema import ENTITY_TYPES
from bioner.tables import with_columns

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
    # A string that names two diseases in one document is not a syndrome's name in the next.
    is_composite = pc.is_in(mentions["mention"], pc.unique(mentions["mention"].filter(is_composite))).to_numpy()
    is_family = is_several & ~is_composite & pc.equal(mentions["entity_type"], "gene").to_numpy()
    is_counted, unlinked = ~(is_composite | is_family)[owner], np.flatnonzero((sizes == 0) | is_family | is_composite)
    rows = mentions.select(["text_index", "entity_type", "mention"]).take(np.append(owner[is_counted], unlinked))
    concept_ids = pa.concat_arrays([concept_ids.filter(is_counted), pa.nulls(len(unlinked), pa.string())])
    pairs = rows.append_column("concept_id", concept_ids).rename_columns(["text_index", *_KEY])
    counted = pairs.group_by(_KEY, use_threads=False).aggregate([("text_index", "count_distinct")])
    counts = {name: counted["text_index_count_distinct"].to_numpy() * (name == source) for name in COUNTS}
    return pa.table({name: counted[name] for name in _KEY} | counts).cast(ALIASES)


def alias_table(counts: Iterable[pa.Table], terminologies: Vocabulary, earlier: AliasTable | None = None) -> AliasTable:
    """The counts are added to those of an `earlier` table, whose concepts stay as they are."""
    aliases = pa.concat_tables(counts)
    aliases = aliases.append_column("standing", pa.array(np.zeros(len(aliases), np.int8)))
    aliases = pa.concat_tables([aliases, earlier.aliases]) if earlier else aliases
    totals = [*((name, "sum") for name in COUNTS), ("standing", "max")]
    aliases = aliases.group_by(_KEY, use_threads=False).aggregate(totals).select([*_KEY, *map("_".join, totals)])
    aliases = aliases.rename_columns(STORED_ALIASES.names).cast(STORED_ALIASES)
    # That no link was found for a string is worth keeping only beside a link that was.
    linked = aliases.filter(pc.field("concept_id").is_valid())
    aliases = aliases.filter(pc.field("name").isin(linked["name"]) | (pc.field("gold") + pc.field("machine") > 0))
    aliases = with_columns(aliases, standing=pa.array(_standings(aliases, terminologies)))
    if earlier is None:
        return AliasTable(aliases, _concepts(linked, terminologies))
    new = linked.filter(~pc.field("concept_id").isin(earlier.concepts["concept_id"]))
    return AliasTable(aliases, pa.concat_tables([earlier.concepts, _concepts(new, terminologies)]))


def _standings(aliases: pa.Table, terminologies: Vocabulary) -> np.ndarray:
    types = pc.index_in(aliases["entity_type"], pa.array(ENTITY_TYPES)).to_numpy()
    keys = Names(aliases["name"].combine_chunks(), types).keys
    concept = terminologies.rows_of(aliases["concept_id"].fill_null("").combine_chunks())
    standings = aliases["standing"].to_numpy().copy()
    by_letters, by_words = (
        terminologies.names.look_up(keys.folded, keys.exact),
        terminologies.names.look_up(keys.loose, keys.bag),
    )
    for hits, is_close in ((by_letters, True), (by_words, by_words.is_strict & (types[by_words.probe] != GENE))):
        is_own = is_close & (hits.concept == concept[hits.probe]) & (hits.concept >= 0)
        np.maximum.at(standings, hits.probe[is_own], (len(Source) - hits.source[is_own]).astype(np.int8))
    return standings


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
    for entity_type, name, concept_id, gold, machine, silver, _ in zip(*aliases.to_pydict().values(), strict=True):
        unknown = {"concept_id": concept_id, "name": "", "entity_type": entity_type, "taxon": 0, "orthologue": 0}
        concept = concepts.setdefault(concept_id, unknown)
        concept["entity_type"] = concept["entity_type"] or entity_type
        strings[concept["orthologue"] or concept_id][name] += 3 * gold + machine + silver
    key_of = _keys_by_name([*(concept["name"] for concept in concepts.values()), *aliases["name"].to_pylist()])
    for concept_id, concept in concepts.items():
        concept["name"] = _fittest(concept, strings[concept["orthologue"] or concept_id], key_of)
    return pa.Table.from_pylist(list(concepts.values()), ALIAS_CONCEPTS)


def _fittest(concept: dict, strings: Counter[str], key_of: dict[str, tuple[int, int]]) -> str:
    """The official name if the text has it, else that in the text's words, else the commonest that is no acronym."""
    official, is_symbol = concept["name"], concept["entity_type"] in ("gene", "cell_line")
    if official in strings:
        return official

    def fitness(name: str) -> tuple[bool, bool, bool, int, bool, int, str]:
        is_spelt_out = is_symbol or len(name) > _LONGEST_ACRONYM or name[1:].islower()
        is_plain = is_symbol or not name.isupper()
        # A symbol's parts have an order: "2nos" is no way to write NOS2.
        is_alike = key_of[name][is_symbol] == key_of[official][is_symbol]
        return is_alike, is_spelt_out, is_plain, strings[name], " " in name, -len(name), name

    return max(strings, key=fitness)


def _keys_by_name(names: list[str]) -> dict[str, tuple[int, int]]:
    """The key of each name's words in any order, and that of its letters in their order."""
    keys = keys_of(names, CHEMICAL)
    return dict(zip(names, zip(keys.bag.tolist(), keys.folded.tolist(), strict=True), strict=True))
