"""Training sentences with their mentions swapped for names from lexicons, so that a model meets many more names.

python -m corpora.renamed CORPUS COPIES

It writes build/corpora/CORPUS.renamed.jsonl, from the training part as development.toml splits it.
"""

import logging
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from bioner.formats.lexicons.reading import read_lexicon
from bioner.schema import AnnotatedDocument
from bioner.settings_files import load_settings
from bioner.text.sentences import sentences_with_mentions
from bioner.training.recipe import Recipe
from bioner.training.splits import load_splits
from corpora.edits import Edit, edited, passage, write_passages

# A mention gives way to a name of the same type and the same shape.
SHAPES = [
    ("species", "taxa.tsv.gz", r"[A-Z][a-z]{3,} [a-z]{4,}"),
    ("species", "taxa.tsv.gz", r"[A-Z]\. [a-z]{4,}"),
    ("species", "taxa.tsv.gz", r"(?:[A-Za-z]+ ){1,4}virus"),
    ("chemical", "chebi.tsv.gz", r"[a-z]{7,}"),
    ("chemical", "chebi.tsv.gz", r"(?=.*[a-z]{5})(?=.*[-\d ])[^;]{9,45}[a-z]"),
    ("disease", "doid.obo.gz", r"[A-Za-z'-]{4,}(?: [A-Za-z'-]{3,}){1,3}"),
    ("gene", "human.gene_info.gz", r"(?!LOC|LINC|MIR)[A-Z]{2,}[A-Z\d]+"),
    ("cell_line", "cellosaurus.tsv.gz", r"(?!GM|ND|DA|HG)[A-Z][A-Za-z]{1,4}-?\d{1,3}"),
]


def swaps(sentence: AnnotatedDocument, pools: list[list[str]], draw: random.Random) -> list[Edit]:
    edits = []
    for start, end, mention, entity_type, *_ in sentence.mentions:
        is_alone = sum(other.start_char < end and start < other.end_char for other in sentence.mentions) == 1
        fitting = [
            pool
            for (kind, _, shape), pool in zip(SHAPES, pools, strict=True)
            if kind == entity_type and re.fullmatch(shape, mention)
        ]
        if is_alone and fitting and draw.random() < 0.7:
            edits.append((start, end, draw.choice(fitting[0])))
    return edits


def renamed(documents: list[AnnotatedDocument], copies: int) -> Iterator[AnnotatedDocument]:
    names = {
        file: {entry.name for entry in read_lexicon(Path("build/lexicons", file), "")}
        for file in {file for _, file, _ in SHAPES}
    }
    pools = [sorted(filter(re.compile(shape).fullmatch, names[file])) for _, file, shape in SHAPES]
    sentences = [
        passage(text, mentions)
        for annotated in documents
        for text, mentions in sentences_with_mentions(annotated.document, annotated.mentions)
    ]
    draw = random.Random(0)
    return (edited(sentence, edits) for sentence in sentences * copies if (edits := swaps(sentence, pools, draw)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    name, copies = sys.argv[1:]
    corpora, _ = load_splits(load_settings(Path("conf/recipes/development.toml"), Recipe))
    (source,) = (corpus for corpus in corpora if corpus.recipe.name == name)
    write_passages(renamed(source.train, int(copies)), Path(f"build/corpora/{name}.renamed.jsonl"))
