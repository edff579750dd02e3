"""TorchScript, the form in which a network travels to the workers. PyTorch has deprecated it, so it stays in here."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import cast

import torch

from bioner.model.int8_network import int8_form
from bioner.model.network import Network


class Networks(torch.nn.Module):
    """Both forms travel, as only a worker knows its device. They share the word vectors and the n-grams."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.portable = network
        self.int8 = int8_form(network)


class PackedNetwork:
    """A network that is pickled as TorchScript. Scripting takes a while, so it waits until someone needs it."""

    def __init__(self, network: Network) -> None:
        self.unscripted: Network | None = network

    @cached_property
    def scripted(self) -> bytes:
        assert self.unscripted is not None
        return script(self.unscripted)

    def __getstate__(self) -> dict[str, object]:
        return {"unscripted": None, "scripted": self.scripted}


def script(network: Network) -> bytes:
    buffer = io.BytesIO()
    with _without_deprecation_warnings():
        torch.jit.save(torch.jit.script(Networks(network).eval()), buffer)
    return buffer.getvalue()


def load_scripted(scripted: bytes, device: torch.device) -> Networks:
    """Only for bytes that `script` made in this run: TorchScript is code, and is never read from a model folder."""
    with _without_deprecation_warnings():
        return cast(Networks, torch.jit.load(io.BytesIO(scripted), map_location=device))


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
