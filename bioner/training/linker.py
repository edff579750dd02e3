"""Put an alias table and a ranker in a model's folder."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.annotators.models import pack_model
from bioner.errors import BionerError
from bioner.formats.corpora import load_corpus
from bioner.formats.id_lists import read_ids
from bioner.formats.lexicons.corrections import Correction, read_corrections
from bioner.linking.aliases import AliasTable
from bioner.linking.candidates import Candidates
from bioner.linking.catalogue import Catalogue
from bioner.linking.choosing import choose
from bioner.linking.keys import CHEMICAL, DISEASE
from bioner.linking.mentions import Mentions
from bioner.linking.queries import queries_of
from bioner.linking.ranker import Ranker
from bioner.linking.runs import taken
from bioner.linking.sources import MODEL_FILES, RANKER_FILE, has_linker
from bioner.linking.terminologies import open_terminologies
from bioner.linking.vocabulary import Vocabulary
from bioner.model.folder import BUNDLED, find_model
from bioner.schema import AnnotatedDocument, Document
from bioner.text.abbreviations import defined_forms
from bioner.training.alias_counts import alias_table, count_aliases
from bioner.training.linker_data import (
    LINKED_TYPES,
    Labelled,
    labelled_of,
    load_labelled,
    with_current_ids,
    with_ids,
    with_species_tagged,
)
from bioner.training.linker_recipe import LinkerRecipe
from bioner.training.ranker import Lesson, train_ranker
from bioner.training.splits import HeldOut
from bioner.training.vetting import vetted, with_fixes, without_families

log = logging.getLogger(__name__)

_FOLDS = 5
_TEXTS_AT_ONCE = 10_000
_SILVER_THRESHOLD = 0.5
_ACRONYM = r"^(..?|[A-Za-z]?[A-Z][A-Za-z]?[A-Z][A-Za-z]?s?)$"


class TrainingText(NamedTuple):
    gold: Labelled
    machine: Labelled
    # Batches of texts, each with the mentions that the model finds there.
    tagged: list[tuple[pa.Array, pa.Table]]


def train_linker(
    recipe: LinkerRecipe | None,
    folder: Path,
    gold: Sequence[Sequence[AnnotatedDocument]] = (),
    held_out: HeldOut | None = None,
    start_from: Path | None = None,
) -> None:
    """`folder` holds a model already. `gold` has the training documents of each corpus that taught it."""
    if recipe is None:
        _add_to_aliases(labelled_of(gold), folder, find_model(start_from) if start_from else None)
        return
    terminologies, _ = open_terminologies(recipe.terminologies)
    fixes = read_corrections(recipe.fixes) if recipe.fixes else []
    text = load_text(recipe, folder, gold, held_out or HeldOut(), terminologies)
    aliases, ranker = learn(text, terminologies, fixes, recipe.thresholds)
    # The folder may hold a linker that is in use, which an interruption must not leave half overwritten.
    with tempfile.TemporaryDirectory(prefix=".linker-", dir=folder) as unfinished:
        aliases.write(Path(unfinished))
        ranker.write(Path(unfinished))
        for name in MODEL_FILES:
            Path(unfinished, name).replace(folder / name)
    log.info(
        "the alias table has %s strings of %s concepts", len(pc.unique(aliases.aliases["name"])), len(aliases.concepts)
    )


def load_text(
    recipe: LinkerRecipe,
    folder: Path,
    own: Sequence[Sequence[AnnotatedDocument]],
    held_out: HeldOut,
    terminologies: Vocabulary,
) -> TrainingText:
    from bioner.training.unlabelled import read_unlabelled  # it needs the extra `train`

    doc_ids = read_ids(recipe.held_out_ids) if recipe.held_out_ids else ()
    excluded = [AnnotatedDocument(Document(doc_id, "")) for doc_id in doc_ids]
    excluded += [annotated for path in recipe.held_out for annotated in load_corpus([path]).documents]
    held_out.add(excluded)
    corpora = load_labelled(recipe.gold, held_out) if recipe.gold else [held_out.without(corpus) for corpus in own]
    gold = labelled_of(corpora, with_sentences=True)
    if not len(gold.mentions):
        raise BionerError(
            "no gold mention has a concept id, so a linker cannot learn; give linker.gold a corpus with ids"
        )
    annotator = pack_model(folder).load()
    # A gold document that came again as unlabelled text would make the counts look surer than they are.
    for corpus in corpora:
        held_out.add(corpus)
    machine = labelled_of(load_labelled(recipe.machine, held_out))
    unlabelled = read_unlabelled(recipe.text, {annotated.document.doc_id for annotated in excluded})
    texts = [
        kept.document.text for kept in held_out.without(AnnotatedDocument(Document("", text)) for text in unlabelled)
    ]
    log.info("tagging %s unlabelled texts", len(texts))
    batches = [pa.array(texts[start : start + _TEXTS_AT_ONCE]) for start in range(0, len(texts), _TEXTS_AT_ONCE)]
    return TrainingText(
        with_current_ids(with_species_tagged(gold, annotator), terminologies),
        with_current_ids(machine, terminologies),
        [(batch, annotator.annotate(batch)) for batch in batches],
    )


def learn(
    text: TrainingText, terminologies: Vocabulary, fixes: Sequence[Correction], thresholds: dict[str, float]
) -> tuple[AliasTable, Ranker]:
    gold, counts = text.gold, [vetted(count_aliases(text.machine.mentions, "machine", terminologies), terminologies)]
    if text.tagged:
        # Without gold's counts, or they would come back through these links into the documents that they came from.
        first = alias_table([with_fixes(counts[0], fixes, "machine", terminologies, also_unmet=True)], terminologies)
        catalogue = Catalogue(terminologies, first.vocabulary())
        ranker = train_ranker([Lesson(gold, catalogue)], {})
        candidates = Candidates(catalogue, ranker.name)
        for texts, mentions in text.tagged:
            counts.append(count_aliases(_silver_links(mentions, texts, candidates, ranker), "silver", terminologies))

    # One ranker serves the alias table alone, the table with terminologies, and a lexicon alone.
    lessons = [Lesson(gold, Catalogue(lexicons=terminologies, lexicon_types=LINKED_TYPES))]
    folds = np.random.default_rng(0).permutation(len(gold.documents))[gold.documents] % _FOLDS
    for fold in range(_FOLDS):
        others = count_aliases(gold.only(folds != fold).mentions, "gold", terminologies)
        aliases = alias_table(
            [without_families(pa.concat_tables([*counts, others]), terminologies)], terminologies
        ).vocabulary()
        lessons += [Lesson(gold.only(folds == fold), Catalogue(known, aliases)) for known in (None, terminologies)]
    everything = pa.concat_tables([*counts, count_aliases(gold.mentions, "gold", terminologies)])
    everything = without_families(everything, terminologies)
    return alias_table([with_fixes(everything, fixes, "gold", terminologies)], terminologies), train_ranker(
        lessons, thresholds
    )


def _silver_links(mentions: pa.Table, texts: pa.Array, candidates: Candidates, ranker: Ranker) -> pa.Table:
    """The mentions whose links say something about their own string, with those links."""
    mentions = mentions.filter(pc.field("entity_type").isin(LINKED_TYPES))
    types = pc.index_in(mentions["entity_type"], pa.array(LINKED_TYPES)).to_numpy()
    queries = queries_of(Mentions.of(mentions, types), texts, None, defined_forms(texts), candidates)
    answers = choose(queries, candidates, ranker)
    is_whole = np.bincount(queries.part_mention)[queries.part_mention] == 1
    mentions, query = mentions.take(queries.part_mention[is_whole]), queries.part_query[is_whole]
    is_linked = (answers.probability[query] >= _SILVER_THRESHOLD) & (answers.concept[query] >= 0)
    ids = candidates.catalogue.strings("concept_id", answers.concept[query[is_linked]])
    lists = pa.ListArray.from_arrays(np.append(0, np.cumsum(is_linked)).astype(np.int32), ids)
    # The link of an undefined acronym only repeats what the counts said already.
    is_acronym = pc.match_substring_regex(mentions["mention"], _ACRONYM).to_numpy()
    is_guess = is_acronym & np.isin(queries.entity_type[query], (CHEMICAL, DISEASE))
    # A long form that was linked only through its short form may mean anything else with the same initials.
    owner, place = candidates.of(queries.string)
    is_own = candidates.candidates["sense"][place] == taken(candidates.catalogue.sense, answers.concept)[owner]
    is_guess |= (np.bincount(owner, is_own, len(queries.string)) == 0)[query]
    # That a name is unknown is no evidence against it, but that a short form stands for something unknown is.
    return with_ids(mentions, lists).filter((queries.long_form[query] >= 0) | (is_linked & ~is_guess))


def _add_to_aliases(gold: Labelled, folder: Path, start_from: Path | None) -> None:
    """Without terminologies to train a ranker with, the starting model's serves, or else the bundled one."""
    start_from = start_from if start_from and has_linker(start_from) else None
    if start_from or len(gold.mentions):
        nothing = Vocabulary.of([])
        counts = [count_aliases(gold.mentions, "gold", nothing)]
        alias_table(counts, nothing, AliasTable.read(start_from) if start_from else None).write(folder)
        shutil.copyfile((start_from or BUNDLED) / RANKER_FILE, folder / RANKER_FILE)
