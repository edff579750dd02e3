"""The long forms that a document gives for the short forms among its mentions."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.candidates import Candidates
from bioner.linking.keys import DISEASE, SPECIES, mixed
from bioner.linking.mentions import Mentions
from bioner.linking.name_terms import hashes_of, utf8_of
from bioner.linking.runs import find, numbered, taken
from bioner.text.abbreviations import DefinedForms

_NO_DEFINITIONS = (np.empty(0, np.int64),) * 3
_SURE_OF_A_LONG_FORM = 0.5


class LongForms(NamedTuple):
    """The strings that a document's definitions put in the place of some mentions."""

    # Mentions of short forms, and for each the mention with which its long form ends, or -1.
    short: np.ndarray
    long_mention: np.ndarray
    # Longer mentions that hold a short form.
    phrase: np.ndarray
    # The long forms, then the phrases spelt out.
    strings: pa.Array
    entity_type: np.ndarray


def long_forms_of(mentions: Mentions, defined: DefinedForms, type_count: int) -> LongForms:
    if not len(defined.text):
        return LongForms(*_NO_DEFINITIONS, defined.long_forms, mentions.entity_type[:0])
    short, long_forms, long_mention = _in_brackets(mentions, defined, type_count)
    phrase, spelt_out = _inside(mentions, defined)
    strings = pa.concat_arrays([long_forms, spelt_out])
    return LongForms(short, long_mention, phrase, strings, mentions.entity_type[np.append(short, phrase)])


def definitions_of(
    mentions: Mentions, slots: np.ndarray, forms: LongForms, form_slots: np.ndarray, candidates: Candidates
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each definition: a mention of its short form, and the slots of its long form and of the mention in that."""
    long_form, in_full = form_slots[: len(forms.short)], form_slots[len(forms.short) :]
    is_known = candidates.strings["best"][in_full] > _SURE_OF_A_LONG_FORM
    found = [
        (forms.short, long_form, taken(slots, forms.long_mention, -1)),
        _by_initial(mentions, slots),
        (forms.phrase[is_known], in_full[is_known], in_full[is_known]),
    ]
    short, long_form, long_mention = map(np.concatenate, zip(*found, strict=True))
    return short, long_form, long_mention


def _in_brackets(mentions: Mentions, defined: DefinedForms, type_count: int) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    """Mentions of short forms, their long forms, and the mentions with which those end."""
    text, long_end, shorts, longs = defined
    # "NSAIDs" defines "NSAID" too, and the other way round.
    forms = pa.concat_arrays([shorts, pc.ascii_rtrim(shorts, "s"), pc.binary_join_element_wise(shorts, "s", "")])
    known = mixed(hashes_of(forms)) + np.concatenate([text] * 3)
    definition = find(known, mentions.hashes + mentions.text)
    short = (definition >= 0).nonzero()[0]
    if not len(short):
        return short, longs[:0], short
    short = short[
        numbered((mentions.hashes[short] + mentions.text[short]) * type_count + mentions.entity_type[short])[0]
    ]
    definition, types = definition[short] % len(text), mentions.entity_type[short]

    ends = (mentions.text << 32 | mentions.end) * type_count + mentions.entity_type
    inside = find(ends, (text << 32 | long_end)[definition] * type_count + types)
    return short, longs.take(definition), inside


def _inside(mentions: Mentions, defined: DefinedForms) -> tuple[np.ndarray, pa.Array]:
    """Mentions, spelt out: where a document defines "DI", "nephrogenic DI" is "nephrogenic diabetes insipidus"."""
    rows = (mentions.entity_type == DISEASE).nonzero()[0]
    rows = rows[numbered(mentions.hashes[rows] + mentions.text[rows])[0]]
    names = mentions.strings.take(rows)
    rows = rows[~pc.or_(pc.ascii_is_lower(names), pc.ascii_is_upper(names)).to_numpy(zero_copy_only=False)]
    phrases = pc.split_pattern(mentions.strings.take(rows), " ")
    phrase, words = pc.list_parent_indices(phrases).to_numpy(), phrases.flatten()
    known = mixed(hashes_of(defined.short_forms)) + defined.text
    definition = find(known, mixed(hashes_of(words)) + mentions.text[rows[phrase]])
    is_changed = np.bincount(phrase, definition >= 0, len(rows)) > 0
    if not is_changed.any():
        return rows[:0], defined.long_forms[:0]
    words = pc.coalesce(defined.long_forms.take(pa.array(definition, mask=definition < 0)), words.cast(pa.string()))
    return rows[is_changed], pc.binary_join(pa.ListArray.from_arrays(phrases.offsets, words).filter(is_changed), " ")


def _by_initial(mentions: Mentions, slots: np.ndarray) -> tuple[np.ndarray, ...]:
    """In a document that names "Escherichia coli", "E. coli" is short for that."""
    species = (mentions.entity_type == SPECIES).nonzero()[0]
    data, offsets = utf8_of(mentions.strings)
    species = species[offsets[species + 1] - offsets[species] > 1]
    first, second = data[offsets[species]], data[offsets[species] + 1]
    is_short = (first >= ord("A")) & (first <= ord("Z")) & ((second == ord(".")) | (second == ord(" ")))
    if not is_short.any():
        return _NO_DEFINITIONS
    # The pattern below is slow, so it sees only the names that begin as a short one in their text does.
    openings = mentions.text[species] << 8 | first
    may_match = find(openings[is_short], openings) >= 0
    species, is_short = species[may_match], is_short[may_match]
    initials = pc.replace_substring_regex(
        mentions.strings.take(species), r"^([A-Z])[a-z]*\.? ?\b([a-z]{3,}).*", r"\1 \2"
    )
    keys = mixed(hashes_of(initials)) + mentions.text[species]
    full = find(keys[~is_short], keys[is_short])
    in_full = slots[species[~is_short][full[full >= 0]]]
    return species[is_short][full >= 0], in_full, in_full
