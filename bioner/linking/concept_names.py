"""What to call an alias table's concepts. Its file names each by a string of the training text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.organisms import HUMAN, MOUSE, RAT

_SYMBOL = r"^[A-Z][A-Za-z]+\d*[A-Za-z]?\d*$"
_SWAPPED_SYMBOL = r"^(\d+)([a-z]{2,})$"
_LONGEST_SYMBOL = 8


def shown_names(concepts: pa.Table, aliases: pa.Table) -> pa.Array:
    names = _with_numbers_last(concepts, _listed_for_diseases(concepts, aliases))
    return _in_the_case_of_their_species(concepts, names)


def _listed_for_diseases(concepts: pa.Table, aliases: pa.Table) -> pa.Array:
    """Gold files "autosomal recessive disorder" under genetic diseases, but no terminology calls them that."""
    listed = aliases.filter(pc.and_(pc.equal(aliases["entity_type"], "disease"), pc.greater(aliases["standing"], 0)))
    listed = listed.sort_by([("standing", "descending"), ("silver", "descending"), ("name", "ascending")])
    row = pc.index_in(listed["concept_id"], concepts["concept_id"])
    has_listed_name = np.zeros(len(concepts), bool)
    has_listed_name[row.filter(pc.equal(concepts["name"].take(row), listed["name"])).to_numpy()] = True
    listed = listed.filter(pc.invert(pc.utf8_is_upper(listed["name"])))
    best = listed["name"].take(pc.index_in(concepts["concept_id"], listed["concept_id"]))
    return pc.if_else(has_listed_name, concepts["name"], pc.coalesce(best, concepts["name"]))


def _with_numbers_last(concepts: pa.Table, names: pa.Array) -> pa.Array:
    """A text may have a gene's symbol only with its parts swapped, as "2nos" for NOS2."""
    is_swapped = pc.and_(pc.equal(concepts["entity_type"], "gene"), pc.match_substring_regex(names, _SWAPPED_SYMBOL))
    return pc.if_else(is_swapped, pc.ascii_upper(pc.replace_substring_regex(names, _SWAPPED_SYMBOL, r"\2\1")), names)


def _in_the_case_of_their_species(concepts: pa.Table, names: pa.Array) -> pa.Array:
    """A text may have only "PSEN2" or only "Calca", but the mouse's symbol is "Psen2" and the human one "CALCA"."""
    taxon, is_gene = concepts["taxon"].to_numpy(), concepts["orthologue"].to_numpy() > 0
    is_short = pc.less_equal(pc.utf8_length(names), _LONGEST_SYMBOL)
    is_symbol = is_gene & pc.and_(is_short, pc.match_substring_regex(names, _SYMBOL)).to_numpy()
    capitalised = pc.ascii_capitalize(names)
    is_as_in_humans = is_symbol & pc.ascii_is_upper(names).to_numpy()
    is_as_in_mice = is_symbol & pc.equal(names, capitalised).to_numpy()
    names = pc.if_else(is_as_in_humans & np.isin(taxon, (MOUSE, RAT)), capitalised, names)
    return pc.if_else(is_as_in_mice & (taxon == HUMAN), pc.ascii_upper(names), names)
