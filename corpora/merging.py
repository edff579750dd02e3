"""Merge what a teacher model, PubTator and the terminologies say of one document into labels to learn from.

A label is sure or doubtful. Training teaches nothing about a doubtful label's tokens, which is how one source's silence
is kept from undoing another's knowledge.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bioner.schema import AnnotatedDocument, Mention
from bioner.text.abbreviations import find_abbreviations
from bioner.text.spelling import plain_spelling
from corpora.name_evidence import NameEvidence, Verdict, lies_in, overlapping, same_span

SURE, DOUBTFUL = 1.0, 0.0
_TEACHER_IS_SURE = 0.7
# Where PubTator is silent.
_TEACHER_IS_SURE_ALONE = 0.8
# Against PubTator 3's word, the teacher is only heard above this.
_TEACHER_INSISTS = 0.9
_HUMAN = "NCBITaxon:9606"
_DOCUMENTS_OF_A_STEM = 20
_NUMBERED = re.compile(r"\b([^\W\d_]{2,8})(?:1[-–])?\d{1,3}\b")
# Three words or more, with no number.
_LONG_NAME = re.compile(r"[A-Za-z]{3,}( [A-Za-z]{3,}){2,}")
# What follows a disease's name where it stands for the gene or protein: "TSC complex", "… complex (TSC) 1".
_AS_A_GENE = re.compile(r"( \(\w+\))?[ -]?(\d|(gene|protein|complex|pathway|signal|subunit|tumou?r suppressor))")
_DEFINITIONS_OF_A_TERM = 3
_DEFINITIONS_THAT_OUTWEIGH_GOLD = 40


@dataclass
class Sources:
    """`annotated.mentions` are PubTator's, if it has seen the document."""

    annotated: AnnotatedDocument
    teacher: list[Mention]
    # What the teacher finds when it is pushed to find more, and what its head for CHEMDNER's guidelines finds.
    hints: list[Mention]
    names: list[Mention]


def teacher_alone(sources: Sources) -> list[Mention]:
    return [_label(found, _confidence(found) >= _TEACHER_IS_SURE) for found in sources.teacher]


def with_pubtator_3(sources: Sources, is_complete: bool) -> list[Mention]:
    """PubTator 3 is the better tagger, but it leaves out gene families, and marks every word for people.

    A copy that is not complete has no species, no cell lines and no mentions without a concept, as many chemicals are.
    """
    given = _without_other_people(sources)
    labels = [_label(found, True) for found in given]
    for found in sources.teacher:
        touched, confidence = overlapping(found, given), _confidence(found)
        if any(same_span(found, other) for other in touched):
            continue
        if not touched and found.entity_type in ("species", "cell_line") and not is_complete:
            labels.append(_label(found, confidence >= _TEACHER_IS_SURE))
        elif not touched and found.entity_type == "gene":
            labels.append(_label(found, confidence >= _TEACHER_IS_SURE_ALONE))
        elif not touched and (confidence >= _TEACHER_INSISTS or (found.entity_type == "chemical" and not is_complete)):
            labels.append(_label(found, False))
        elif touched and confidence >= _TEACHER_INSISTS:
            labels = [_label(label, False) if label in overlapping(found, labels) else label for label in labels]
            labels.append(_label(found, False))
    return labels


def with_pubtator_central(sources: Sources) -> list[Mention]:
    """Its older taggers are about as good as the teacher, and settle only what the teacher is unsure of."""
    given, labels = _without_other_people(sources), []
    for found in sources.teacher:
        touched = overlapping(found, given)
        agrees = any(same_span(found, other) for other in touched)
        labels.append(
            _label(found, agrees or _confidence(found) >= (_TEACHER_INSISTS if touched else _TEACHER_IS_SURE_ALONE))
        )
    for found in given:
        if not overlapping(found, sources.teacher):
            is_hinted = any(same_span(found, hint) for hint in sources.hints)
            labels.append(_label(found, is_hinted or found.entity_type == "variant"))
    return labels


def with_hints(labels: list[Mention], hints: Iterable[Mention]) -> list[Mention]:
    sure = [label for label in labels if label.confidence]
    return labels + [_label(hint, False) for hint in hints if not overlapping(hint, sure)]


def with_names(labels: list[Mention], sources: Sources, evidence: NameEvidence) -> list[Mention]:
    """A vouched name fills a gap, settles a doubt, or joins pieces of another type, as in "influenza A virus"."""
    diseases = {(name.start_char, name.end_char) for name in sources.names if name.entity_type == "disease"}
    # The taxonomy lists "monkeypox" and "measles" as names of their viruses.
    names = [
        name
        for name in sources.names
        if not (
            name.entity_type == "species" and name.mention.isalpha() and (name.start_char, name.end_char) in diseases
        )
    ]
    places = Counter((name.start_char, name.end_char) for name in names)
    for name in sorted(names, key=lambda name: -len(name.mention)):
        if name.entity_type == "other":
            continue
        sure = [label for label in overlapping(name, labels) if label.confidence]
        if not all(lies_in(label, name) and not same_span(label, name) for label in sure):
            continue
        if any(lies_in(name, label) and not evidence.prefers(name, label) for label in sure):
            continue
        verdict = evidence.verdict(name, sources.annotated, places[name.start_char, name.end_char] > 1)
        in_longer_word = re.match(r"-\w{1,3}\b", sources.annotated.document.text[name.end_char : name.end_char + 5])
        rivals = [label for label in overlapping(name, labels) if not lies_in(label, name)]
        if verdict is Verdict.MENTION and not in_longer_word and not rivals:
            # Whether "advanced" belongs to "advanced melanoma" is for guidelines to say, not for a terminology.
            if name.entity_type != "disease" or not any(_is_later_disease(label, name) for label in sure):
                labels = [label for label in labels if not lies_in(label, name)] + [_label(name, True)]
        elif verdict is not Verdict.NO_MENTION and not sure:
            labels.append(_label(name, False))
    return labels


def with_diseases_by_name(labels: list[Mention], sources: Sources) -> list[Mention]:
    """A long name that the terminologies have only for a disease is one, and so is its short form.

    A teacher takes a disease for a gene where genes are named after it, as after "tuberous sclerosis complex".
    """
    text, names = sources.annotated.document.text, defaultdict(list)
    for name in sources.names:
        names[name.start_char, name.end_char].append(name)
    mistaken = {
        label
        for label in labels
        if label.entity_type == "gene"
        and _LONG_NAME.fullmatch(label.mention)
        and (own := names[label.start_char, label.end_char])
        and all(name.entity_type == "disease" for name in own)
        and not _AS_A_GENE.match(text, label.end_char)
    }
    if not mistaken:
        return labels
    ends = {label.end_char for label in mistaken}
    short_forms = {text[own.short_start : own.short_end] for own in find_abbreviations(text) if own.long_end in ends}
    mistaken |= {
        label
        for label in labels
        if label.entity_type == "gene" and label.mention in short_forms and not _AS_A_GENE.match(text, label.end_char)
    }
    return [label._replace(entity_type="disease", confidence=SURE) if label in mistaken else label for label in labels]


def gene_stems(documents: Iterable[Sequence[Mention]]) -> set[str]:
    """The short gene names of letters alone that many documents have."""
    counts = Counter(
        stem
        for labels in documents
        for stem in {
            plain_spelling(label.mention) for label in labels if label.entity_type == "gene" and label.confidence
        }
    )
    # A longer word before a number is more likely to carry a citation, as in "insulin12".
    is_symbol = re.compile(r"[a-z]{3}|(?=.*[A-Z])(?![A-Z][a-z]{5})[A-Za-z]{3,8}").fullmatch
    return {stem for stem, count in counts.items() if count >= _DOCUMENTS_OF_A_STEM and is_symbol(stem)}


def with_numbered_forms(labels: list[Mention], text: str, stems: set[str]) -> list[Mention]:
    """As "Aβ" is a gene product, so are its numbered forms, such as "Aβ42" and "Aβ1-40"."""
    for match in _NUMBERED.finditer(text):
        if plain_spelling(match[1]) in stems:
            found = Mention(*match.span(), match[0], "gene", SURE)
            sure = [label for label in overlapping(found, labels) if label.confidence]
            if all(label.entity_type == "gene" and lies_in(label, found) for label in sure):
                labels = [label for label in labels if not overlapping(found, [label])] + [found]
    return labels


def defined_terms(
    documents: Iterable[tuple[str, Sequence[Mention]]], gold: Iterable[AnnotatedDocument]
) -> dict[str, list[str]]:
    """For a disease, the longer names that several documents abbreviate as a disease: those are terms of their own.

    So "cognitive impairment" leads to "mild cognitive impairment", by way of "MCI". A first word that gold nearly
    always leaves outside its mentions, such as "advanced", makes no term unless the term is very common.
    """
    inside: Counter[str] = Counter()
    outside: Counter[str] = Counter()
    for annotated in gold:
        for found in (found for found in annotated.mentions if found.entity_type == "disease"):
            inside.update(found.mention.lower().split()[:-1])
            outside.update(annotated.document.text[: found.start_char][-40:].lower().split()[-1:])
    counts: Counter[tuple[str, str]] = Counter()
    for text, labels in documents:
        diseases = {label.end_char: label for label in labels if label.entity_type == "disease"}
        for definition in find_abbreviations(text):
            tail, term = diseases.get(definition.long_end), text[definition.long_start : definition.long_end].lower()
            if tail and definition.short_end in diseases and tail.start_char > definition.long_start:
                counts[tail.mention.lower(), term] += 1
    terms = defaultdict(list)
    for (tail, term), count in sorted(counts.items(), key=lambda item: -len(item[0][1])):
        # In "sepsis-induced cardiomyopathy", guidelines mark cause and effect apart.
        is_one_name = not re.search(r"\b(induced|associated|related|with|and|of|for)\b|/", term)
        first_word = term.split()[0]
        is_left_out = outside[first_word] > 3 * inside[first_word] + 2
        if (
            count >= _DEFINITIONS_OF_A_TERM
            and is_one_name
            and (not is_left_out or count >= _DEFINITIONS_THAT_OUTWEIGH_GOLD)
        ):
            terms[tail].append(term)
    return terms


def with_whole_terms(labels: list[Mention], text: str, terms: Mapping[str, Sequence[str]]) -> list[Mention]:
    for label in [label for label in labels if label.entity_type == "disease"]:
        for term in terms.get(label.mention.lower(), ()):
            start, end = label.end_char - len(term), label.end_char
            whole = Mention(start, end, text[start:end], "disease", SURE)
            if whole.mention.lower() == term and not text[start - 1 : start].isalnum():
                if all(lies_in(other, whole) for other in overlapping(whole, labels)):
                    labels = [other for other in labels if not lies_in(other, whole)] + [whole]
                break
    return labels


def _without_other_people(sources: Sources) -> list[Mention]:
    """PubTator also marks "participants" and "children" as human. The teacher knows which words BioRED marks."""
    return [
        found
        for found in sources.annotated.mentions
        if _HUMAN not in found.concept_ids or any(same_span(found, other) for other in sources.teacher)
    ]


def _is_later_disease(label: Mention, name: Mention) -> bool:
    return label.entity_type == "disease" and label.start_char > name.start_char


def _confidence(found: Mention) -> float:
    return found.confidence or 0.0


def _label(found: Mention, is_sure: bool) -> Mention:
    return Mention(found.start_char, found.end_char, found.mention, found.entity_type, SURE if is_sure else DOUBTFUL)
