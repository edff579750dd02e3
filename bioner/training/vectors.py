"""Read word vectors in word2vec's binary or text format."""

from pathlib import Path

import numpy as np

from bioner.errors import BionerError
from bioner.model.network import VECTOR_STEP


def read_vectors(path: Path, most_words: int) -> tuple[list[str], np.ndarray]:
    """The first words of the file, and their vectors [1 + words, dimensions] in int8. Row 0 is for unknown words."""
    # Imported here, so that fine-tuning, which reads no vectors, needs no gensim.
    from gensim.models import KeyedVectors

    try:
        vectors = KeyedVectors.load_word2vec_format(
            str(path), binary=_is_binary(path), limit=most_words, unicode_errors="replace"
        )
    except (ValueError, EOFError) as error:
        raise BionerError(
            f"{path}: not whole word2vec vectors ({error}); its first line must give the number of words and dimensions"
        ) from error
    kept = [index for index, word in enumerate(vectors.index_to_key) if word and word.split() == [word]]
    centred = vectors.vectors[kept] - vectors.vectors[kept].mean(axis=0)
    spread = np.maximum(np.sqrt((centred**2).mean(axis=1, keepdims=True)), 1e-9)
    steps = np.clip(np.rint(centred / spread / VECTOR_STEP), -127, 127).astype(np.int8)
    return [vectors.index_to_key[index] for index in kept], np.pad(steps, [(1, 0), (0, 0)])


def _is_binary(path: Path) -> bool:
    from smart_open import open as open_compressed

    with open_compressed(path, "rb") as file:
        header, first = file.readline(100).split(), file.readline(1 << 20).split()
    try:
        return len([float(number) for number in first[1:]]) != int(header[-1])
    except (ValueError, IndexError):
        return True
