import numpy as np

from bioner.annotators.repeats import Repeats
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise


def test_every_whole_occurrence_is_found_in_its_own_document_only():
    tokens = tokenise(["IL 2, " * 50 + "IL 2R and xIL 2", "IL 2"])
    first, last, _ = Repeats(tokens, sentence_bounds(tokens)).find(np.array([0]), np.array([1]))
    assert (first.tolist(), last.tolist()) == (list(range(0, 150, 3)), list(range(1, 150, 3)))
