"""A side task for the type encoder: tell which lexicons use a word. It teaches the shape of names that gold lacks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bioner.formats.lexicons.reading import read_lexicon
from bioner.model.token_types import TypeFeatures, token_types, type_features
from bioner.model.type_loops import IS_SPACED
from bioner.model.vocabulary import Vocabulary, vector_form
from bioner.text.spelling import plain_spelling
from bioner.text.tokens import tokenise
from bioner.training.recipe import LexiconRecipe

# For each lexicon: is the word a whole name, and is it part of a name?
QUESTIONS = 2


@dataclass(frozen=True)
class LexiconTask:
    features: TypeFeatures
    answers: np.ndarray  # [types, lexicons * QUESTIONS]
    chances: np.ndarray  # [types] cumulative, for drawing

    def draw(self, count: int, random: np.random.Generator) -> tuple[TypeFeatures, np.ndarray]:
        chosen = np.searchsorted(self.chances, random.random(count) * self.chances[-1])
        features = self.features.select(chosen)
        # The list has white space after every word, which running text has not.
        features.flags[:, IS_SPACED] *= random.random(count) < 0.7
        return features, self.answers[chosen].astype(np.float32)


def build_lexicon_task(lexicons: Sequence[LexiconRecipe], vocabulary: Vocabulary) -> LexiconTask:
    answers: dict[str, int] = defaultdict(int, dict.fromkeys(vocabulary.words, 0))
    for number, lexicon in enumerate(lexicons):
        tokens = tokenise([entry.name for path in lexicon.files for entry in read_lexicon(path, "")])
        types, words = tokens.word_types
        name_of_word = tokens.text_of(tokens.word_starts)
        alone = np.bincount(name_of_word)[name_of_word] == 1
        for question, members in enumerate((types[alone], types)):
            for index in np.unique(members).tolist():
                answers[vector_form(plain_spelling(words[index]))] |= 1 << (number * QUESTIONS + question)

    tokens = tokenise(list(answers))
    type_ids, types_found = token_types(tokens)
    word_of_token = tokens.text_of(tokens.starts)
    bits = np.array(list(answers.values()))[word_of_token, None] >> np.arange(len(lexicons) * QUESTIONS) & 1
    features = type_features(types_found, vocabulary).select(type_ids)
    # Each word is drawn about as often as any other, and one that text really uses more often.
    weights = np.where(word_of_token < len(vocabulary.words), 2, 1) / np.bincount(word_of_token)[word_of_token]
    return LexiconTask(features, bits.astype(bool), np.cumsum(weights))
