"""The lexicons that `--link TYPE=FILE` names, as one vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from bioner.errors import BionerError
from bioner.formats.lexicons.concept import Concept
from bioner.formats.lexicons.reading import lexicon_note, read_concepts
from bioner.linking.catalogue import type_names
from bioner.linking.merging import with_orthologues
from bioner.linking.vocabulary import Vocabulary


def lexicon_vocabulary(files: Sequence[tuple[str, Path]]) -> tuple[Vocabulary, list[str]]:
    """Also gives a note on each file. A name that an earlier file of its type has is that file's alone."""
    concepts: dict[tuple[str, str], Concept] = {}
    claimed: defaultdict[str, set[str]] = defaultdict(set)
    notes = []
    for entity_type, path in files:
        rows = [row for row in read_concepts(path, entity_type) if row.concept_id]
        if not rows:
            raise BionerError(f"{path}: it has names but no ids; give it a column of ids")
        names = {name for row in rows for name in _names(row)}
        notes.append(lexicon_note(path, len(names), len({row.concept_id for row in rows})))
        _prefer_commonest(rows)
        for row in rows:
            known = concepts.setdefault((entity_type, row.concept_id), Concept(row.concept_id, "", entity_type))
            name, synonyms, related = (
                [name for name in own if name and name.lower() not in claimed[entity_type]]
                for own in ([row.name], row.synonyms, row.related)
            )
            known.name = known.name or next(iter(name or synonyms or related), "")
            known.synonyms += [other for other in (*name, *synonyms) if other != known.name]
            known.related += related
            known.taxon, known.xrefs = known.taxon or row.taxon, known.xrefs or row.xrefs
        claimed[entity_type] |= set(map(str.lower, names))
    with_orthologues([gene for gene in concepts.values() if gene.taxon and gene.concept_id.startswith("NCBIGene:")])
    return Vocabulary.of(concepts.values(), type_names([entity_type for entity_type, _ in files])), notes


def _names(concept: Concept) -> Iterable[str]:
    return filter(None, (concept.name, *concept.synonyms, *concept.related))


def _prefer_commonest(rows: list[Concept]) -> None:
    """In a table of one name a row, such as a list of annotated mentions, a name keeps the ids it has most often."""
    plain = [row for row in rows if not row.name and len(row.synonyms) == 1]
    times = Counter((row.synonyms[0], row.concept_id) for row in plain)
    most = {name: count for (name, _), count in reversed(times.most_common())}
    seen = set()
    for row in plain:
        pair = (row.synonyms[0], row.concept_id)
        if times[pair] < most[pair[0]] or pair in seen:
            row.synonyms = []
        seen.add(pair)
