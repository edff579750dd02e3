"""Time one peer, in the peers' own environment, and print its best rate as JSON. Each gets its best settings.

python rates.py PEER INPUT
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

Rates = dict[str, float]
ENTITY_TYPES = ("chemical", "disease", "gene", "species", "cell_line", "variant")


def rate(work: Callable[[list[str]], object], texts: list[str]) -> float:
    work(texts[-2:])
    started = time.process_time()
    work(texts)
    return len(texts) / (time.process_time() - started)


def flair_rates(texts: list[str]) -> Rates:
    """The paper's architecture, with random weights. They lean to O, so that spans are as few as a real model's."""
    import numpy as np
    import torch
    from flair.data import Dictionary
    from flair.embeddings import CharacterEmbeddings, StackedEmbeddings, WordEmbeddings
    from flair.models import SequenceTagger
    from flair.splitter import SegtokSentenceSplitter
    from gensim.models import KeyedVectors

    words = sorted({word for text in texts for word in text.split()})
    vectors = KeyedVectors(200)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 200)))
    characters, labels = Dictionary(), Dictionary(add_unk=False)
    for character in sorted(set("".join(texts))):
        characters.add_item(character)
    for label in ENTITY_TYPES:
        labels.add_item(label)
    labels.span_labels = True
    with tempfile.TemporaryDirectory() as folder:
        vectors.save(f"{folder}/vectors.kv")
        embeddings = StackedEmbeddings([WordEmbeddings(f"{folder}/vectors.kv"), CharacterEmbeddings(characters)])
    tagger = SequenceTagger(
        embeddings, labels, "ner", hidden_size=100, use_crf=True, tag_format="BIO", reproject_embeddings=False
    ).eval()
    with torch.no_grad():
        tagger.linear.bias[tagger.label_dictionary.get_idx_for_item("O")] += 10
    splitter = SegtokSentenceSplitter()

    def tag(batch: list[str], size: int) -> object:
        sentences = [sentence for text in batch for sentence in splitter.split(text)]
        tagger.predict(sentences, mini_batch_size=size)
        return [sentence.get_spans("ner") for sentence in sentences]

    return {
        f"batches of {size}": rate(lambda batch, size=size: tag(batch, size), texts[:150])
        for size in (16, 32, 128, 512)
    }


def spacy_rates(texts: list[str]) -> Rates:
    """The default NER, with random weights."""
    import spacy

    nlp = spacy.blank("en")
    ner = nlp.add_pipe("ner")
    for label in ENTITY_TYPES:
        ner.add_label(label)
    nlp.initialize()
    list(map(nlp.make_doc, texts[:300]))

    def tag(batch: list[str], size: int) -> object:
        return [document.ents for document in nlp.pipe(batch, batch_size=size)]

    return {f"batches of {size}": rate(lambda batch, size=size: tag(batch, size), texts[:300]) for size in (2, 8, 32)}


def bert_rates(texts: list[str]) -> Rates:
    """One abstract a call, so that nothing is padded. It is cut at 512 pieces, and no spans are assembled."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("dslim/bert-base-NER")

    def tag(model: torch.nn.Module) -> Callable[[Iterable[str]], object]:
        return lambda batch: [
            model(**tokenizer(text, truncation=True, return_tensors="pt")).logits.argmax(-1) for text in batch
        ]

    model = AutoModelForTokenClassification.from_pretrained("dslim/bert-base-NER").eval()
    with torch.no_grad():
        rates = {"fp32": rate(tag(model), texts[:16])}
        rates["int8"] = rate(tag(torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})), texts[:16])
        if torch.cpu._is_avx512_bf16_supported():
            rates["bf16"] = rate(tag(model.bfloat16()), texts[:16])
    return rates


def pubmed_parser_rates(path: str) -> Rates:
    import pubmed_parser

    started = time.process_time()
    records = sum(1 for _ in pubmed_parser.parse_medline_xml(path))
    return {"defaults": records / (time.process_time() - started)}


if __name__ == "__main__":
    peer, source = sys.argv[1:]
    if peer == "pubmed_parser":
        print(json.dumps(pubmed_parser_rates(source)))
    else:
        import torch

        torch.set_num_threads(1)
        measure = {"flair": flair_rates, "spacy": spacy_rates, "bert": bert_rates}[peer]
        print(json.dumps(measure(json.loads(Path(source).read_text()))))
