"""Training sentences with their mentions swapped for other names, so that a model meets many more names."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from bioner.schema import AnnotatedDocument, Mention
from corpora import invented_variants
from corpora.edits import Edit, edited, passage, sentences_of, write_passages
from corpora.terminologies import BIOLOGICAL_DRUG

# A mention gives way to a name of the same type and the same shape.
SHAPES = {
    "species": [r"[A-Z][a-z]{3,} [a-z]{4,}", r"[A-Z]\. [a-z]{4,}", r"(?:[A-Za-z]+ ){1,4}[a-z]*virus"],
    "chemical": [
        r"[A-Za-z][a-z]{6,}",
        r"[A-Z]{1,4}[- ]?\d{3,}[A-Za-z]?",
        r"(?=.*[a-z]{5})(?=.*[-\d ])[^;]{9,55}[a-z]",
    ],
    "disease": [r"[A-Za-z'-]{4,}(?: [A-Za-z'-]{3,}){1,3}", r"[A-Za-z][a-z]{8,}"],
    "gene": [
        r"(?!LOC|LINC|MIR)[A-Z]{3,}[A-Z\d]+",
        r"[A-Z][a-z]{2,4}\d[a-z\d]{0,3}",
        r"[a-z]{3,4}(?:-?\d[a-z\d]?|[A-Z])",
        r"[A-Za-z-]{4,}(?: [A-Za-z\d-]+){1,3} \d{1,2}",
        r"(?:[A-Za-z\d-]{4,} ){1,2}[a-z]+ase",
    ],
    "cell_line": [r"(?!GM|ND|DA|HG)[A-Z][A-Za-z]{1,4}(?:-[A-Z]{1,3})?-?\d{1,4}"],
}
_SHARE_SWAPPED = 0.7
# Antibodies and the like are few among a terminology's chemicals, but common in today's papers.
_SHARE_OF_BIOLOGICAL_DRUGS = 0.15
_SHARE_OF_GENES_GIVEN_A_VARIANT = 0.4
_AFTER_A_MUTANT_GENE = re.compile(r" (muta(nt|tion)|variant|polymorphism|allele|transgenic|knock-in|carrier)")


@cache
def names_like(entity_type: str, shape: str) -> list[str]:
    lines = Path(f"build/lexicons/names-{entity_type}.tsv").read_text("utf-8").splitlines()
    names = {line.split("\t")[0] for line in lines if entity_type != "disease" or "\tMONDO" in line}
    if entity_type == "species":
        names |= {f"{name[0]}. {name.split()[1]}" for name in names if re.fullmatch(SHAPES["species"][0], name)}
    if entity_type == "disease":
        # Guidelines may leave out the first word of "childhood leukemia", so such names must not teach boundaries.
        names = {name for name in names if name.partition(" ")[2] not in names and " of " not in name}
    if entity_type == "chemical":
        names = {name.lower() if name.istitle() else name for name in names}
    return sorted(filter(re.compile(shape).fullmatch, names))


def another_name(old: Mention, draw: random.Random) -> str | None:
    if old.entity_type == "variant":
        if re.search(r"[a-z]{4}ine\b.* (for|to|by|with) [a-z]+ine\b", old.mention):
            return invented_variants.in_words(draw)
        return None if " " in old.mention else invented_variants.in_notation(draw)
    shape = next((shape for shape in SHAPES[old.entity_type] if re.fullmatch(shape, old.mention)), None)
    if shape == SHAPES["chemical"][0] and draw.random() < _SHARE_OF_BIOLOGICAL_DRUGS:
        shape = BIOLOGICAL_DRUG.pattern
    name = draw.choice(names_like(old.entity_type, shape)) if shape else None
    keeps_capital = name and old.entity_type in ("chemical", "disease") and old.start_char == 0
    return name[0].upper() + name[1:] if keeps_capital else name


def with_other_names(sentence: AnnotatedDocument, draw: random.Random) -> AnnotatedDocument | None:
    text, edits = sentence.document.text, list[Edit]()
    for old in sentence.mentions:
        start, end = old.start_char, old.end_char
        is_alone = sum(other.start_char < end and start < other.end_char for other in sentence.mentions) == 1
        is_whole_word = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
        is_swapped = is_alone and is_whole_word and old.confidence != 0 and draw.random() < _SHARE_SWAPPED
        if is_swapped and (name := another_name(old, draw)):
            edits.append((start, end, name))
    return edited(sentence, edits) if edits else None


def with_a_variant(sentence: AnnotatedDocument, draw: random.Random) -> AnnotatedDocument:
    """Make "BRAF mutation" into "BRAF V600E mutation", or "BRAFV600E" as a flattened superscript has it."""
    text = sentence.document.text
    for gene in sentence.mentions:
        if gene.entity_type == "gene" and _AFTER_A_MUTANT_GENE.match(text, gene.end_char):
            joins = [" {}", " {}", "-{}", "({})", " ({})", *["{}"] * 2 * gene.mention[-1].isdigit()]
            join = draw.choice(joins)
            variant = (invented_variants.in_notation if " " in join else invented_variants.short_protein_change)(draw)
            longer = edited(sentence, [(gene.end_char, gene.end_char, join.format(variant))])
            start = gene.end_char + join.index("{")
            added = Mention(start, start + len(variant), variant, "variant")
            return passage(longer.document.text, [*longer.mentions, added])
    return sentence


def is_genetic(sentence: AnnotatedDocument) -> bool:
    return any(
        found.entity_type == "variant" or _AFTER_A_MUTANT_GENE.match(sentence.document.text, found.end_char)
        for found in sentence.mentions
    )


def renamed(sentences: Sequence[AnnotatedDocument], has_variants: bool) -> Iterator[AnnotatedDocument]:
    """Endless. Sentences with variants are rare, so they are drawn more often."""
    draw = random.Random(0)
    sentences = [sentence for sentence in sentences if sentence.mentions]
    sentences += list(filter(is_genetic, sentences)) * 3 * has_variants
    while True:
        if sentence := with_other_names(draw.choice(sentences), draw):
            is_given = has_variants and draw.random() < _SHARE_OF_GENES_GIVEN_A_VARIANT
            yield with_a_variant(sentence, draw) if is_given else sentence


def write_renamed(documents: Sequence[AnnotatedDocument], has_variants: bool, count: int, out: Path) -> None:
    made = renamed(sentences_of(documents), has_variants)
    write_passages((next(made) for _ in range(count)), out)
