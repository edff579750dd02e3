"""TorchScript, the form in which a network travels to the workers. PyTorch has deprecated it, so it stays in here."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import torch

from bioner.model.network import Network


def script(network: Network) -> bytes:
    buffer = io.BytesIO()
    with _without_deprecation_warnings():
        torch.jit.save(torch.jit.script(network.eval()), buffer)
    return buffer.getvalue()


def load_scripted(scripted: bytes, device: torch.device) -> Network:
    """Only for bytes that `script` made in this run: TorchScript is code, and is never read from a model folder."""
    with _without_deprecation_warnings():
        return cast(Network, torch.jit.load(io.BytesIO(scripted), map_location=device))


@contextmanager
def running_as_written() -> Iterator[None]:
    """Without the profiling optimiser, which rewrites a graph after its first runs and so could change results."""
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        yield


@contextmanager
def _without_deprecation_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r".*torch\.jit")
        yield
