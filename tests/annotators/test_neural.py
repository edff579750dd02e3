import pickle
from dataclasses import replace

import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bioner import Tagger
from bioner.annotators.models import pack_model
from bioner.annotators.neural import BUDGETS, NeuralAnnotator
from bioner.errors import BionerError
from bioner.formats.corpora import load_corpus
from bioner.model import int8_operators, runner
from bioner.model.folder import BUNDLED
from bioner.model.neural_model import NeuralModel
from bioner.model.scripting import Networks
from bioner.model.settings import heads_for
from bioner.model.token_types import token_types
from bioner.scoring.against_gold import Gold, score_tagger
from bioner.text.tokens import tokenise
from tests.support.texts import awkward_text

CPU = torch.device("cpu")
TEXTS = [
    "Aspirin can provoke asthma.",
    "Loss of BRCA1 makes HeLa cells sensitive to cisplatin, but not in mice with type 2 diabetes.",
    "",
    "Dexamethasone lowered TNF-α in rats. Nausea and seizures followed.",
]


@pytest.fixture(scope="module")
def packed():
    return pack_model(None, precision="fp32")


def span_of(mention):
    return mention.start_char, mention.end_char, mention.mention, mention.entity_type


def spans(found):
    return [[span_of(mention) for mention in mentions] for mentions in found]


def confidences(found):
    return [mention.confidence for mentions in found for mention in mentions]


def share_in_common(one, other):
    first, second = (
        {(index, span_of(mention)) for index, own in enumerate(found) for mention in own} for found in (one, other)
    )
    return len(first & second) / max(len(first), len(second))


def test_all_five_types(tagger):
    found = {(mention.mention, mention.entity_type) for mentions in tagger.tag(TEXTS) for mention in mentions}
    assert found >= {
        ("Aspirin", "chemical"),
        ("asthma", "disease"),
        ("TNF-α", "gene"),
        ("mice", "species"),
        ("HeLa", "cell_line"),
    }


@given(st.lists(awkward_text | st.text(), max_size=4))
def test_offsets_slice_to_the_mention(tagger, texts):
    texts = [f"{text} Aspirin can provoke asthma." for text in texts]
    for text, mentions in zip(texts, tagger.tag(texts), strict=True):
        assert mentions
        assert all(
            text[start:end] == mention and 0 < confidence <= 1 for start, end, mention, _, confidence, *_ in mentions
        )


@pytest.mark.parametrize(
    "odd", ["", "x" * 300_000, "a1" * 20_000, "and so " * 2500, "(" * 5000, "\ud800"], ids=lambda odd: repr(odd[:6])
)
def test_nothing_after_odd_text_goes_untagged(tagger, odd):
    text = f"{odd} and we found that aspirin can provoke asthma"
    same, following = tagger.tag([text, TEXTS[0]])
    assert [(mention.mention, text[mention.start_char : mention.end_char]) for mention in same[-2:]] == [
        ("aspirin",) * 2,
        ("asthma",) * 2,
    ]
    assert [mention.mention for mention in following] == ["Aspirin", "asthma"]


def test_windows_neither_lose_nor_double_a_mention(tagger):
    clause = "patients with acute renal failure took aspirin daily, and "
    found = [mention.mention for mention in tagger.tag([clause * 600])[0]]
    assert found == ["patients", "acute renal failure", "aspirin"] * 600


def test_batched_is_as_one_at_a_time(tagger):
    together, alone = tagger.tag(TEXTS), [tagger.tag([text])[0] for text in TEXTS]
    assert spans(together) == spans(alone)
    assert confidences(together) == pytest.approx(confidences(alone), abs=1e-4)


def test_arrow_is_tagged_as_lists_are(packed):
    annotator = NeuralAnnotator(packed, CPU, replace(BUDGETS["cpu"], chunk_characters=100))
    starts = [[0], [0, 14], [], [0]]
    expected = annotator.annotate(TEXTS, starts)
    assert not expected.equals(annotator.annotate(TEXTS))
    texts = pa.chunked_array([TEXTS[:1], [text or None for text in TEXTS[1:]]])
    assert annotator.annotate(texts, pa.array([own or None for own in starts], pa.list_(pa.int32()))).equals(expected)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_scripted_is_as_eager(packed, monkeypatch, precision):
    packed = replace(packed, precision=precision)
    broadcast = pickle.loads(pickle.dumps(packed))
    assert broadcast.network.unscripted is None
    scripted = broadcast.load().annotate(TEXTS)
    model = NeuralModel.read(BUNDLED)
    eager = Networks(model.with_heads(heads_for(model.heads, None)).network())
    monkeypatch.setattr(runner, "load_scripted", lambda *_: eager)
    assert len(scripted)
    assert packed.load().annotate(TEXTS).equals(scripted)


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_what_the_cache_holds_changes_no_bit(packed, abstracts, precision):
    packed = replace(packed, precision=precision)
    fresh = packed.load().annotate(abstracts[:60])
    used = NeuralAnnotator(packed, CPU, replace(BUDGETS["cpu"], cached_types=5000))
    used.annotate(abstracts[30:200])
    assert used.annotate(abstracts[:60]).equals(fresh)


def test_words_that_are_shortened_alike_are_tagged_the_same_after_eviction(packed):
    annotator = NeuralAnnotator(packed, CPU, replace(BUDGETS["cpu"], cached_types=12))
    text = " ".join(f"mercaptoprop{middle}ionylglycine" for middle in ("", "x", "yy"))
    assert len(token_types(tokenise([text]))[1]) == 1
    first = annotator.annotate([text])
    annotator.annotate(["a b c d e f g h i j k l"])
    assert annotator.annotate([text]).equals(first)


def test_small_batches_and_a_small_cache_give_the_same_spans(packed, tagger, abstracts):
    budget = replace(BUDGETS["cpu"], chunk_characters=20_000, batch_tokens=700, cached_types=600)
    small = Tagger(NeuralAnnotator(packed, CPU, budget), packed.entity_types)
    assert share_in_common(small.tag(abstracts[:100]), tagger.tag(abstracts[:100])) >= 0.999


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_reduced_precision_gives_nearly_the_same_spans(tagger, abstracts, precision):
    assert share_in_common(Tagger.load(precision=precision).tag(abstracts[:30]), tagger.tag(abstracts[:30])) >= 0.99


def test_int8_keeps_the_spans_and_confidences_of_fp32(tagger, abstracts):
    found, expected = (
        {
            (index, span_of(mention)): mention.confidence
            for index, own in enumerate(one.tag(abstracts[:200]))
            for mention in own
        }
        for one in (Tagger.load(precision="int8"), tagger)
    )
    shared = found.keys() & expected.keys()
    assert len(shared) >= 0.995 * max(len(found), len(expected))
    assert sum(abs(found[span] - expected[span]) for span in shared) / len(shared) < 0.003


def test_int8_gives_the_same_bits_alone_and_on_any_processor(packed, abstracts, monkeypatch):
    packed = replace(packed, precision="int8")
    together = packed.load().annotate(abstracts[:20]).drop_columns("text_index")
    monkeypatch.setattr(int8_operators, "has_int8_instructions", lambda: False)
    annotator = packed.load()
    assert (
        pa.concat_tables(annotator.annotate([text]) for text in abstracts[:20])
        .drop_columns("text_index")
        .equals(together)
    )


@torch.library.custom_op("bioner_test::exhaust_gpu", mutates_args=())
def exhaust_gpu(ids: torch.Tensor) -> torch.Tensor:
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")


@pytest.mark.parametrize(
    ("failing_step", "is_halved"),
    [
        ("torch.ops.bioner_test.exhaust_gpu(ids)", True),
        ("torch.empty([1 << 58])", True),
        ("ids.view(7, 11, 13)  # out of memory", False),
    ],
)
def test_a_batch_is_halved_when_torchscript_runs_out_of_memory(packed, failing_step, is_halved):
    """Each error passes through TorchScript's interpreter, which changes its class as it does on a GPU."""
    source = f"def check(ids: Tensor):\n    if ids.size(1) > 1:\n        return {failing_step}\n    return ids\n"
    annotator, check = packed.load(), torch.jit.CompilationUnit(source).check
    sentences = annotator._sentences
    annotator._sentences = lambda gates, shortcuts, ids, lengths: sentences(gates, shortcuts, check(ids), lengths)
    if is_halved:
        assert annotator.annotate(TEXTS).drop_columns("confidence") == packed.load().annotate(TEXTS).drop_columns(
            "confidence"
        )
    else:
        with pytest.raises(RuntimeError, match="invalid for input"):
            annotator.annotate(TEXTS)


def test_a_missing_gpu_is_an_error():
    with pytest.raises(BionerError, match="cuda:99 was asked for"):
        Tagger.load(device="cuda:99")


def test_one_string_is_not_taken_for_a_list_of_letters(tagger):
    with pytest.raises(TypeError, match="list of texts"):
        tagger.tag("Aspirin")


@pytest.mark.parametrize(
    ("file", "least"),
    [
        ("bc5cdr/CDR_TestSet.PubTator.txt.gz", {"chemical": 0.92, "disease": 0.86}),
        ("biored/Test.PubTator.gz", {"micro": 0.895}),
        ("biored_bc8/sample.pubtator.xz", {"micro": 0.885, "variant": 0.92}),
    ],
)
def test_accuracy_of_the_bundled_model(tagger, real_data, file, least):
    corpus = load_corpus([real_data / "gold" / file])
    gold = Gold(file, corpus, corpus.entity_types)
    exact, quick = (score_tagger(gold, one, "model").annotators["model"] for one in (tagger, Tagger.load()))
    scores = exact.types | {"micro": exact.micro}
    assert {name: scores[name].f1 for name in least if scores[name].f1 < least[name]} == {}
    assert exact.micro.calibration_error <= 0.03
    assert quick.micro.f1 >= exact.micro.f1 - 0.001
