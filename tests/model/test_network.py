import pytest
import torch

from bioner.model.lstm import LSTMS
from bioner.model.network import SentenceTagger
from bioner.model.settings import NetworkSettings


@pytest.mark.parametrize("gates", LSTMS)
@torch.no_grad()
def test_no_step_waits_for_the_device_or_leaves_it(gates):
    """Tensors on the meta device hold no values, so reading one back, or mixing one with the CPU's, is an error."""
    sentences = SentenceTagger(NetworkSettings(), heads=2, lstm=LSTMS[gates]).to("meta")
    types = torch.empty(9, NetworkSettings.type_dimensions, device="meta")
    ids, lengths = torch.zeros(4, 3, dtype=int, device="meta"), torch.ones(3, dtype=int, device="meta")
    states = sentences.lstm(sentences.lstm.table(types), ids, lengths)
    emissions = sentences.emissions(sentences.hidden(states, sentences.shortcut(types), ids, lengths))
    padded = sentences.crf.padded(emissions, lengths)
    results = [sentences.crf.best_path(sentences.crf.best_scores(padded)), *sentences.crf.messages(padded)]
    assert [tuple(result.shape) for result in results] == [(5, 2, 3), (5, 2, 5, 3), (5, 2, 5, 3), (2, 3)]
    assert all(result.is_meta for result in results)
