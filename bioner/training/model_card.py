"""The model card: what a model learnt from, whose data that is, and how it scores."""

from collections.abc import Mapping, Sequence

from bioner.formats.markdown import markdown_table
from bioner.scoring.tally import Tally
from bioner.training.recipe import Recipe
from bioner.training.splits import SplitCorpus


def model_card(recipe: Recipe, run: str, corpora: Sequence[SplitCorpus], part: str, scores: Mapping[str, Tally]) -> str:
    data = [
        (
            corpus.recipe.name,
            ", ".join(corpus.entity_types),
            corpus.recipe.heads if corpus.train else "not trained on",
            f"{len(corpus.train):,}",
            f"{corpus.removed:,}",
            corpus.recipe.credit,
            corpus.recipe.licence,
        )
        for corpus in corpora
    ]
    owners = {corpus.recipe.name: "own" if corpus.scoring_heads else "default" for corpus in corpora}
    results = [
        (
            name,
            owners[name],
            entity_type,
            *(f"{100 * value:.1f}" for value in (score.precision, score.recall, score.f1)),
        )
        for name, tally in scores.items()
        for entity_type, score in [(entity_type, counts.score) for entity_type, counts in tally.types.items()]
        + [("all", tally.micro())] * (len(tally.types) > 1)
    ]
    lexicons = [f"- {lexicon.credit or ', '.join(path.name for path in lexicon.files)}" for lexicon in recipe.lexicon]
    sections = [
        f"# {recipe.title}",
        recipe.description.strip(),
        run + (f" Document-level rules: {', '.join(recipe.rules)}." if recipe.rules else ""),
        "## Data",
        "A document is removed from training if it is in the dev or test part of any corpus here.",
        markdown_table(("Corpus", "Types", "Heads", "Documents", "Removed", "Credit", "Licence"), data),
        "The words of these lexicons taught the type encoder. The model holds no list of them." * bool(lexicons),
        "\n".join(lexicons),
        f"## Scores on the {part} parts" * bool(results),
        "Exact spans, from raw text." * bool(results),
        markdown_table(("Corpus", "Heads", "Type", "Precision", "Recall", "F1"), results) * bool(results),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
