"""Score a model on the dev or test parts of its recipe's corpora, from raw text."""

from collections.abc import Callable, Sequence
from functools import cache

from bioner.annotators.interface import PackedAnnotator
from bioner.annotators.tagger import Tagger
from bioner.scoring.matching import Criterion
from bioner.scoring.tally import Tally
from bioner.training.splits import SplitCorpus


def dev_corpora(corpora: Sequence[SplitCorpus]) -> list[SplitCorpus]:
    """Those that decide when to stop. Corpora with heads of their own count only if there are no others."""
    with_dev = [corpus for corpus in corpora if corpus.dev and corpus.train]
    return [corpus for corpus in with_dev if corpus.recipe.heads != "own"] or with_dev


def tally_on(
    corpora: Sequence[SplitCorpus], part: str, pack: Callable[[str | None], PackedAnnotator], device: str = "cpu"
) -> list[Tally]:
    """`pack` gives the model with a corpus's own heads, or with the default ones."""

    @cache
    def tagger_for(owner: str | None) -> Tagger:
        tagger_for.cache_clear()
        packed = pack(owner)
        return Tagger(packed.load(device), packed.entity_types)

    tallies = []
    for corpus in corpora:
        gold, tagger, tally = getattr(corpus, part), tagger_for(corpus.scoring_heads), Tally()
        entity_types = [entity_type for entity_type in corpus.entity_types if entity_type in tagger.entity_types]
        for annotated, found in zip(gold, tagger.tag_documents([entry.document for entry in gold]), strict=True):
            tally.add_document(annotated.document.doc_id, entity_types, found, annotated.mentions, Criterion())
        tallies.append(tally)
    return tallies
