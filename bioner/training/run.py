"""From a recipe to a model folder."""

from pathlib import Path

from bioner.annotators.models import pack_model
from bioner.errors import BionerError
from bioner.model.folder import CARD_FILE, FEATURE_CRF, MEMORY, SETTINGS_FILE, read_settings
from bioner.scoring.tally import Tally
from bioner.training.checks import tally_on
from bioner.training.linker import train_linker
from bioner.training.model_card import model_card
from bioner.training.recipe import Recipe
from bioner.training.silver_corpus import load_silver
from bioner.training.splits import load_splits, nested_types


def train(recipe: Recipe, out: Path, device: str = "cpu", part: str = "test") -> dict[str, Tally]:
    """Returns the scores on each corpus's `part`, as the model card has them."""
    if recipe.trains_linker_only:
        read_settings(out)
        train_linker(recipe.linker, out)
        return {}
    if (out / SETTINGS_FILE).exists():
        raise BionerError(f"{out}: there is a model here already; name another folder, or delete this one")
    corpora, held_out = load_splits(recipe)
    corpora += [load_silver(silver, recipe, held_out) for silver in recipe.silver]
    trained = [corpus for corpus in corpora if corpus.train]
    for corpus in trained:
        corpus.nested_types = nested_types(corpus.train) if recipe.inner_mentions else ()
    heads = list(dict.fromkeys(head for corpus in trained for head in corpus.heads))
    if not heads:
        raise BionerError("no corpus of the recipe has training documents; give one its train files")
    out.mkdir(parents=True, exist_ok=True)

    if recipe.method == FEATURE_CRF:
        from bioner.training.feature_crf import train_feature_crf

        run = train_feature_crf(recipe, trained, heads, out)
    elif recipe.method == MEMORY:
        from bioner.training.memory import train_memory

        run = train_memory(recipe, trained, heads, out)
    else:
        from bioner.training.neural import train_neural

        run = train_neural(recipe, trained, heads, out, device)

    gold = [corpus.train for corpus in corpora[: len(recipe.corpus)]]
    train_linker(recipe.linker, out, gold, held_out, recipe.start_from)

    owners = {head.corpus for head in heads}
    scored = [corpus for corpus in corpora if getattr(corpus, part) and corpus.scoring_heads in owners]
    tallies = tally_on(scored, part, lambda owner: pack_model(out, owner), device)
    scores = {corpus.recipe.name: tally for corpus, tally in zip(scored, tallies, strict=True)}
    (out / CARD_FILE).write_text(model_card(recipe, run, corpora, part, scores), "utf-8")
    return scores
