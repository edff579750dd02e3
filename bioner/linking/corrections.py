"""Apply a curator's corrections. They overrule the annotator and the linker, and leave all other mentions alone."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError
from bioner.formats.lexicons.corrections import LINK, NEVER_LINK, NEVER_TAG, TAG, Correction, read_corrections
from bioner.formats.wording import counted
from bioner.linking.links import Links, with_links
from bioner.schema import ENTITY_TYPES, MENTIONS
from bioner.text.sentences import sentence_spans

_DASHES_AND_SPACES = {"[‐‑‒–−]": "-", r"[\x{a0}\x{2009}\x{202f}\n\r\t]": " ", "’": "'"}
_OPPOSITES = {(TAG, NEVER_TAG), (LINK, NEVER_TAG), (LINK, NEVER_LINK)}


class Corrections:
    def __init__(self, corrections: Sequence[Correction], path: Path) -> None:
        from ahocorasick_rs import AhoCorasick

        self._by_text: defaultdict[str, list[Correction]] = defaultdict(list)
        texts = pa.array([correction.text for correction in corrections], pa.string())
        for correction, text, folded in zip(
            corrections, _evened(texts).to_pylist(), _folded(texts).to_pylist(), strict=True
        ):
            _check(correction._replace(text=text), self._by_text[folded], path)
            self._by_text[folded].append(correction._replace(text=text))
        self._texts = pa.array(list(self._by_text), pa.string())
        self._tagged = [text for text, own in self._by_text.items() if any(rule.action == TAG for rule in own)]
        self._automaton = AhoCorasick(self._tagged) if self._tagged else None
        self._named = {rule.concept_ids[0]: rule for rule in reversed(corrections) if len(rule.concept_ids) == 1}

        self.added_types = (
            *dict.fromkeys(rule.entity_type for rule in corrections if rule.action == TAG and rule.entity_type),
        )
        self.entity_types = (
            *dict.fromkeys(
                name for rule in corrections for name in ([rule.entity_type] if rule.entity_type else ENTITY_TYPES)
            ),
        )
        own_types = [name for name in self.entity_types if name not in ENTITY_TYPES]
        self.note = f"{path}: {counted(len(corrections), 'correction')}"
        self.note += (
            f", some of types that are not bioner's own: {', '.join(map(repr, own_types))}" if own_types else ""
        )

    @classmethod
    def read(cls, path: Path) -> "Corrections":
        return cls(read_corrections(path), path)

    def with_spans(self, mentions: pa.Table, texts: pa.Array) -> pa.Table:
        """Without the mentions that are never to be tagged, and with those that always are."""
        is_kept = np.ones(len(mentions), bool)
        is_kept[[row for row, rule in self._applying(mentions) if rule.action == NEVER_TAG]] = False
        text_index, starts, ends = (mentions[name].to_numpy() for name in ("text_index", "start_char", "end_char"))
        types, added = mentions["entity_type"].to_numpy(), []
        for index, text, spans in self._occurrences(texts):
            first, stop = np.searchsorted(text_index, [index, index + 1])
            sentences = None
            for start, end, entity_type in spans:
                near = first + np.flatnonzero(
                    is_kept[first:stop] & (starts[first:stop] < end) & (ends[first:stop] > start)
                )
                is_inside, is_own = (starts[near] >= start) & (ends[near] <= end), types[near] == entity_type
                # The "diabetes" of "diabetes insipidus" is part of another name.
                if (is_own & ~is_inside & (starts[near] <= start) & (ends[near] >= end)).any():
                    continue
                is_kept[near[is_inside | is_own]] = False
                if len(near) and mentions["sentence_start"][near[0]].is_valid:
                    sentence = (mentions["sentence_start"][near[0]].as_py(), mentions["sentence_end"][near[0]].as_py())
                else:
                    sentences = sentences or sentence_spans(text)
                    sentence = next((span for span in reversed(sentences) if span[0] <= start), (start, end))
                added.append(
                    {"text_index": index, "start_char": start, "end_char": end, "mention": text[start:end]}
                    | {"entity_type": entity_type, "confidence": 1.0, "concept_ids": []}
                    | {"sentence_start": min(sentence[0], start), "sentence_end": max(sentence[1], end)}
                )
        if not added:
            return mentions.filter(is_kept)
        joined = pa.concat_tables([mentions.filter(is_kept).cast(MENTIONS), pa.Table.from_pylist(added, MENTIONS)])
        return joined.sort_by([(name, "ascending") for name in ("text_index", "start_char", "end_char")])

    def with_ids(self, mentions: pa.Table, describe: Callable[[Sequence[str]], pa.Table]) -> pa.Table:
        ids = {
            row: rule.concept_ids
            for row, rule in self._applying(mentions)
            if rule.concept_ids or rule.action == NEVER_LINK
        }
        if not ids:
            return mentions
        first_ids = sorted({own[0] for own in ids.values() if own})
        names = dict(zip(first_ids, describe(first_ids)["name"].to_pylist(), strict=True))
        links = Links.of([(own, names[own[0]], 1.0) if own else ((), None, None) for own in ids.values()])
        return with_links(mentions, np.array(list(ids)), links)

    def with_names(self, concepts: pa.Table) -> pa.Table:
        """A concept that only the corrections know is named by the first row that has it."""
        rules = list(map(self._named.get, concepts["concept_id"].to_pylist()))
        for column, field in (("name", "text"), ("entity_type", "entity_type")):
            values = pa.array([rule and getattr(rule, field) for rule in rules], pa.string())
            concepts = concepts.set_column(
                concepts.column_names.index(column), column, pc.coalesce(concepts[column], values)
            )
        return concepts

    def _applying(self, mentions: pa.Table) -> Iterator[tuple[int, Correction]]:
        strings = mentions["mention"].combine_chunks().dictionary_encode()
        found = pc.index_in(_folded(strings.dictionary), self._texts).take(strings.indices)
        rows = np.flatnonzero(found.is_valid().to_numpy(zero_copy_only=False))
        columns = (
            self._texts.take(found.drop_null()),
            _evened(mentions["mention"].take(rows)),
            mentions["entity_type"].take(rows),
        )
        for row, folded, mention, entity_type in zip(
            rows.tolist(), *(column.to_pylist() for column in columns), strict=True
        ):
            for rule in self._by_text[folded]:
                if rule.entity_type in (None, entity_type) and _fits(rule.text, mention):
                    yield row, rule

    def _occurrences(self, texts: pa.Array) -> Iterator[tuple[int, str, list[tuple[int, int, str]]]]:
        """For each text with names that are always tagged, their spans and types. The leftmost and longest wins."""
        if not self._automaton:
            return
        evened = _evened(texts.fill_null(""))
        for index, folded in enumerate(pc.utf8_lower(evened).to_pylist()):
            matches = self._automaton.find_matches_as_indexes(folded, overlapping=True)
            spans: list[tuple[int, int, str]] = []
            cased = evened[index].as_py() if matches else ""
            for name, start, end in sorted(matches, key=lambda match: (match[1], -match[2])):
                is_whole = not (folded[start - 1 : start].isalnum() or folded[end : end + 1].isalnum())
                if is_whole and (not spans or spans[-1][1] <= start):
                    rules = self._by_text[self._tagged[name]]
                    types = {
                        rule.entity_type for rule in rules if rule.action == TAG and _fits(rule.text, cased[start:end])
                    }
                    spans += [(start, end, entity_type) for entity_type in sorted(filter(None, types))]
            if spans:
                yield index, texts[index].as_py(), spans


def _evened(texts: pa.Array) -> pa.Array:
    """With one kind of hyphen, space and apostrophe. No character changes its place."""
    for pattern, plain in _DASHES_AND_SPACES.items():
        texts = pc.replace_substring_regex(texts, pattern, plain)
    return texts


def _folded(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(_evened(texts))


def _fits(name: str, mention: str) -> bool:
    """Case matters in an acronym or a symbol, such as "MET" or "Trem2", and in any name of up to three letters."""
    minds_case = len(name) <= 3 or name[1:] != name[1:].lower() or re.fullmatch(r"[A-Z][a-z]+\d\w*", name)
    return name == mention or not minds_case


def _check(rule: Correction, earlier: Sequence[Correction], path: Path) -> None:
    for other in earlier:
        is_same_name = _fits(rule.text, other.text) or _fits(other.text, rule.text)
        if is_same_name and (rule.entity_type == other.entity_type or None in (rule.entity_type, other.entity_type)):
            actions = [{own.action, *[LINK] * bool(own.concept_ids)} for own in (rule, other)]
            pairs = {*itertools.product(*actions), *itertools.product(*reversed(actions))}
            if pairs & _OPPOSITES or ((LINK, LINK) in pairs and rule.concept_ids != other.concept_ids):
                raise BionerError(
                    f"{path}: lines {other.line} and {rule.line} disagree about {rule.text!r}; keep one of them"
                )
