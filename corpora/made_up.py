"""Write the made-up training text: sentences with other names in them, and sentences in other styles.

    python -m corpora.made_up gold OUT        from the gold corpora's training parts
    python -m corpora.made_up silver FOLDER   from the files that corpora.silver wrote there

Sentences lose their document's id, so dev and test documents are left out here, and not later by the recipe.
"""

import logging
import random
import sys
from pathlib import Path

from bioner.formats.corpora import load_corpus
from bioner.settings_files import load_settings
from bioner.training.recipe import Recipe
from bioner.training.splits import load_splits
from corpora.edits import write_passages
from corpora.renamed import write_renamed
from corpora.restyled import restyled

RENAMED_GOLD_SENTENCES = {"bc5cdr": 25_000, "biored": 25_000, "tmvar3": 4000, "s800": 6000}
RENAMED_SILVER_SENTENCES = 80_000
SILVER_ABSTRACTS = 14_000


def write_made_up(source: str, folder: Path) -> None:
    corpora, held_out = load_splits(load_settings(Path("conf/recipes/adapted.toml"), Recipe))
    if source == "gold":
        for corpus in corpora:
            if count := RENAMED_GOLD_SENTENCES.get(name := corpus.recipe.name):
                write_renamed(corpus.train, "variant" in corpus.entity_types, count, folder / f"{name}.renamed.jsonl")
        return
    paths = [folder / f"{name}.jsonl" for name in ("recent", "ptc-chemdisgene")]
    documents = held_out.without(random.Random(0).sample(load_corpus(paths).documents, SILVER_ABSTRACTS))
    write_renamed(documents, True, RENAMED_SILVER_SENTENCES, folder / "renamed.jsonl")
    write_passages(restyled(documents, random.Random(0)), folder / "restyled.jsonl")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    write_made_up(sys.argv[1], Path(sys.argv[2]))
