"""Train word vectors with gensim."""

import itertools
import logging
import os
import random
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import FastText, Word2Vec

from bioner.errors import BionerError
from bioner.model.vocabulary import vector_form
from bioner.text.spelling import plain_spelling
from bioner.text.tokens import tokenise

log = logging.getLogger(__name__)

TEXTS_PER_BLOCK = 200
# gensim ignores what follows the first 10,000 words of a line.
WORDS_PER_LINE = 10_000


@dataclass(frozen=True)
class EmbeddingSettings:
    method: str = "word2vec"
    dimensions: int = 128
    window: int = 4
    min_count: int = 3
    epochs: int = 6
    workers: int = os.cpu_count() or 1
    seed: int = 1


def train_vectors(texts: Iterable[str], out: Path, settings: EmbeddingSettings) -> int:
    """Write skip-gram vectors to `out` in word2vec's binary format, commonest word first. Returns their number."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".embed-") as scratch:
        corpus = Path(scratch, "words.txt")
        _write_shuffled(texts, corpus, settings.seed)
        model = {"word2vec": Word2Vec, "fasttext": FastText}[settings.method](
            vector_size=settings.dimensions,
            window=settings.window,
            min_count=settings.min_count,
            epochs=settings.epochs,
            workers=settings.workers,
            seed=settings.seed,
            sg=1,
            sample=1e-4,
            alpha=0.05,
        )
        model.build_vocab(corpus_file=str(corpus))
        if not len(model.wv):
            raise BionerError(f"no word occurs {settings.min_count} times in the input: give more text")
        log.info("training on %s words, %s distinct", f"{model.corpus_total_words:,}", f"{len(model.wv):,}")
        model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=model.epochs)
        unfinished = Path(scratch, "vectors.bin")
        model.wv.save_word2vec_format(str(unfinished), binary=True)
        unfinished.replace(out)
    return len(model.wv)


def _write_shuffled(texts: Iterable[str], corpus: Path, seed: int) -> None:
    """One text a line, its words between spaces. Blocks are shuffled, or the last file's topic would dominate."""
    remaining = iter(texts)
    blocks = []
    with tempfile.TemporaryFile(dir=corpus.parent) as ordered, corpus.open("wb") as shuffled:
        while block := list(itertools.islice(remaining, TEXTS_PER_BLOCK)):
            blocks.append((ordered.tell(), ordered.write(_word_lines(block).encode(errors="replace"))))
        random.Random(seed).shuffle(blocks)
        for offset, size in blocks:
            ordered.seek(offset)
            shuffled.write(ordered.read(size))


def _word_lines(texts: list[str]) -> str:
    tokens = tokenise(texts)
    types, distinct = tokens.word_types
    words = np.array([vector_form(plain_spelling(word)) for word in distinct], object)[types].tolist()
    bounds = np.searchsorted(tokens.word_starts, tokens.text_starts).tolist()
    return "".join(
        " ".join(words[start : min(start + WORDS_PER_LINE, end)]) + "\n"
        for first, end in itertools.pairwise(bounds)
        for start in range(first, end, WORDS_PER_LINE)
    )
