"""From text and an invented corpus to a model that tags, by the commands."""

import json
import random

import numpy as np
import pytest

from bioner import Tagger
from bioner.settings_files import load_settings
from bioner.training.loop import Trainer
from bioner.training.recipe import CorpusRecipe, Recipe
from bioner.training.splits import load_split, load_splits
from bioner.training.vectors import read_vectors
from tests.support.commands import CHECKOUT
from tests.support.records import pubtator, save

SMALL = """
[network]
character_units = 8
ngram_buckets = 100
type_hidden_units = 16
type_dimensions = 16
word_units = 16
output_units = 16
[training]
epochs = 6
batch_tokens = 100
learning_rate = 0.01
temperature = 1.0
"""
# Both kinds of name are in every sentence, but each corpus marks one.
CORPORA = """
[[corpus]]
name = "fruit"
unsplit = "fruit.txt"
labels = { FRUIT = "fruit" }
credit = "An orchard"
[[corpus]]
name = "tools"
train = "tools.txt"
"""
SENTENCE = "We cut the green pear with a knife today."


def corpus(first_id, label):
    generator, documents = random.Random(first_id), []
    for doc_id in range(first_id, first_id + 100):
        fruit, tool = generator.choice(["apple", "green pear", "plum"]), generator.choice(["knife", "hand saw", "axe"])
        text = generator.choice([f"We cut the {fruit} with a {tool} today.", f"A {tool} split one {fruit}."])
        documents.append(pubtator(doc_id, text, "", (fruit if label == "FRUIT" else tool, label)))
    return "".join(documents)


@pytest.fixture
def train(bioner, tmp_path):
    for name, first_id, label in (("fruit", 100, "FRUIT"), ("tools", 200, "tool")):
        save(tmp_path / f"{name}.txt", corpus(first_id, label))
    save(tmp_path / "names.tsv", "apple\tF:1\nquince\tF:2\n")
    bioner("ingest", tmp_path / "fruit.txt", "--store", tmp_path / "store")
    bioner("embed", tmp_path / "store", "--out", tmp_path / "vectors.bin", "--dimensions", 8, "--workers", 1)

    def call(recipe, out="model"):
        outcome = bioner("train", save(tmp_path / "recipe.toml", recipe), "--out", tmp_path / out)
        assert outcome.status == 0, outcome.err
        return tmp_path / out

    return call


def found(model, **options):
    return [(mention.mention, mention.entity_type) for mention in Tagger.load(model, **options).tag([SENTENCE])[0]]


@pytest.mark.parametrize("method", ["lstm-crf", "feature-crf", "memory"])
def test_each_corpus_trains_only_the_heads_that_it_annotates(train, bioner, tmp_path, method):
    settings = SMALL if method == "lstm-crf" else ""
    model = train(f'method = "{method}"\nvectors = "vectors.bin"\n{settings}{CORPORA}[[lexicon]]\nfiles = "names.tsv"')
    assert found(model) == [("green pear", "fruit"), ("knife", "tool")]
    assert "An orchard" in (model / "model-card.md").read_text()
    evaluation = bioner("evaluate", "--model", model, "--gold", tmp_path / "tools.txt", "--json")
    assert json.loads(evaluation.out)["annotators"]["model"]["micro"]["f1"] == 1
    assert "100 fruit + 100 tool" in bioner("annotate", "--store", tmp_path / "store", "--model", model).out


def test_a_resumed_run_equals_an_unbroken_one(train, monkeypatch):
    recipe = f'vectors = "vectors.bin"\n{SMALL}{CORPORA}heads = "own"'
    unbroken, run_epoch = train(recipe), Trainer._run_epoch

    def interrupted(trainer, epoch, progress):
        if epoch == 3:
            raise KeyboardInterrupt
        return run_epoch(trainer, epoch, progress)

    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="interrupted"):
        patch.setattr(Trainer, "_run_epoch", interrupted)
        train(recipe, "resumed")
    monkeypatch.setattr(
        Trainer, "_run_epoch", lambda *arguments: run_epoch(*arguments) if arguments[1] >= 3 else pytest.fail("redone")
    )
    resumed = train(recipe, "resumed")
    assert (resumed / "weights.safetensors").read_bytes() == (unbroken / "weights.safetensors").read_bytes()
    assert (found(resumed), found(resumed, heads="tools")) == ([("green pear", "fruit")], [("knife", "tool")])


def test_training_stops_when_dev_does_not_gain(train):
    model = train(f'vectors = "vectors.bin"\n{SMALL.replace("epochs = 6", "epochs = 50")}patience = 2\n{CORPORA}')
    assert len((model / "learning-curve.csv").read_text().splitlines()) < 20


def test_fine_tuning_the_bundled_model(train):
    assert ("knife", "tool") in found(
        train(f'start_from = "bundled"\n[training]\nepochs = 2\nbatch_tokens = 100\ntemperature = 1\n{CORPORA}')
    )


def test_a_reshaped_model_learns_on(train):
    train(f'vectors = "vectors.bin"\n{SMALL}{CORPORA}', "wide")
    model = train(f'start_from = "wide"\n[reshape]\nword_units = 8\ngates = "hard"\n{SMALL}{CORPORA}')
    assert found(model) == [("green pear", "fruit"), ("knife", "tool")]
    assert (
        json.loads((model / "settings.json").read_text())["network"].items()
        >= {"word_units": 8, "gates": "hard"}.items()
    )


def test_the_papers_settings_train(train):
    paper = (CHECKOUT / "conf/recipes/paper.toml").read_text()
    settings = paper[paper.index("[network]") :].replace("epochs = 100", "epochs = 8\ntemperature = 1")
    assert ("knife", "tool") in found(train(f'vectors = "vectors.bin"\n{settings}{CORPORA}'))


def test_a_stores_annotations_train_a_student(train, bioner, tmp_path):
    bioner(
        "import",
        tmp_path / "fruit.txt",
        "--store",
        tmp_path / "store",
        "--annotator",
        "silver",
        "--label",
        "FRUIT=fruit",
    )
    save(tmp_path / "ids.txt", "100\n101\n")
    model = train(
        f'vectors = "vectors.bin"\nheld_out_ids = "ids.txt"\n{SMALL}[[silver]]\nstore = "store"\ncredible_folds = 2'
    )
    assert found(model) == [("green pear", "fruit")]
    assert "| silver (silver) | fruit | default | 98 | 2 |" in (model / "model-card.md").read_text()


def test_an_unsplit_corpus_is_split_60_10_30_the_same_each_time(tmp_path):
    recipe = CorpusRecipe("fruit", unsplit=(save(tmp_path / "fruit.txt", corpus(100, "FRUIT")),))
    first, second = load_split(recipe), load_split(recipe)
    assert ([len(first.train), len(first.dev), len(first.test)], first) == ([60, 10, 30], second)


def test_test_documents_of_any_corpus_leave_training(tmp_path):
    sentence = "This rather long sentence about a kinase stands in two corpora under different ids."
    documents = {
        "a": [(1, "One kinase."), (2, sentence), (3, "Third kinase.")],
        "b": [(1, "One kinase!"), ("x", sentence.upper() + " kinase")],
    }
    for name, listed in documents.items():
        save(tmp_path / name, "".join(pubtator(doc_id, text, "", ("kinase", "Gene")) for doc_id, text in listed))
    corpora = (CorpusRecipe("a", train=(tmp_path / "a",)), CorpusRecipe("b", test=(tmp_path / "b",)))
    trained = load_splits(Recipe(corpora, vectors=tmp_path))[0][0]
    assert ([annotated.document.doc_id for annotated in trained.train], trained.removed) == (["3"], 2)


def test_vectors_in_text_and_binary_are_the_same(tmp_path):
    vectors = {"α": [1, 0, 2], "b": [0, 3, 1], "c": [4, 1, 0]}
    text = "3 3\r\n" + "".join(f"{word} {' '.join(map(str, row))} \r\n" for word, row in vectors.items())
    binary = b"3 3\n" + b"".join(
        f"{word} ".encode() + np.array(row, "<f4").tobytes() + b"\n" for word, row in vectors.items()
    )
    (words, first), (same_words, second) = (
        read_vectors(save(tmp_path / name, content), 10) for name, content in (("t", text), ("b.gz", binary))
    )
    assert (words, first.tolist()) == (list(vectors), second.tolist())
    assert same_words == words
    assert len({tuple(row) for row in first.tolist()}) > len(vectors)  # each word's own, and that of unknown words


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ('vectors = "v"\n[training]\nepoch = 3', "unknown key training.epoch; did you mean epochs?"),
        ('vectors = "v"\n[training]\nepochs = "3"', "training.epochs is '3', but must be a whole number"),
        ('vectors = "v"\n[[corpus]]\ntrain = "x"', "corpus.name is missing"),
        ('[[corpus]]\nname = "a"\ntrain = "x"', "give either vectors"),
        ("vectors = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(bioner, tmp_path, recipe, cause):
    status, _, errors = bioner("train", save(tmp_path / "recipe.toml", recipe), "--out", tmp_path / "model")
    assert (status, "recipe.toml: " in errors, cause in errors) == (1, True, True)


def test_a_recipe_overrides_the_one_it_extends(tmp_path):
    save(tmp_path / "base.toml", f'vectors = "v"\n{SMALL}{CORPORA}')
    child = save(
        tmp_path / "child.toml", 'extends = "base.toml"\n[training]\nepochs = 2\n[[corpus]]\nname = "tools"\nweight = 3'
    )
    recipe = load_settings(child, Recipe)
    assert (recipe.training.epochs, recipe.training.batch_tokens) == (2, 100)
    assert [(corpus.name, corpus.weight, corpus.train) for corpus in recipe.corpus] == [
        ("fruit", 1, ()),
        ("tools", 3, (tmp_path / "tools.txt",)),
    ]


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("conf/recipes/*.toml")), ids=lambda path: path.name)
def test_the_shipped_recipes_load(path):
    recipe = load_settings(path, Recipe)
    assert recipe.corpus or recipe.linker.gold
