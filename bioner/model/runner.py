"""A network, made ready on one device in the precision that was asked for or is fastest there."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from bioner.errors import UsageError
from bioner.model.devices import processor_has
from bioner.model.int8_network import int8_form
from bioner.model.int8_operators import has_int8_instructions
from bioner.model.network import Network
from bioner.model.scripting import PackedNetwork, load_scripted
from bioner.model.settings import PRECISIONS

# TorchScript turns every error into a plain RuntimeError, whose text ends with the original one.
_OUT_OF_MEMORY = re.compile(r"^RuntimeError: .*(out of memory|can't allocate memory)", re.MULTILINE)


@dataclass(frozen=True)
class Runner:
    types: Callable[..., tuple[Tensor, Tensor]]  # as `Network.forward`
    sentences: Callable[..., tuple[Tensor, Tensor]]  # as `SentenceTagger.forward`
    device: torch.device
    precision: str
    table_widths: tuple[int, int]

    @classmethod
    def load(cls, packed: PackedNetwork, device: torch.device, precision: str) -> "Runner":
        # The int8 form spends its time in our operators, so in the process that read it, it need not be scripted.
        if packed.unscripted and find_precision(precision, device) == "int8" and (int8 := int8_form(packed.unscripted)):
            return cls(int8, int8.sentences, device, "int8", _table_widths(packed.unscripted))
        networks = load_scripted(packed.scripted, device)
        network, sentences, widths = networks.portable, networks.portable.sentences, _table_widths(networks.portable)
        precision = find_precision(precision, device, has_int8_form=networks.int8 is not None)
        if networks.int8 is not None and precision == "int8":
            return cls(networks.int8, networks.int8.sentences, device, precision, widths)
        # The matrix products run in reduced precision. The n-grams' sums and the CRF do not.
        dtype = getattr(torch, PRECISIONS[precision])
        for layer in (network.inputs.lstm, network.mixer, sentences.lstm, sentences.shortcut):
            layer.to(dtype)
        for weight in (network.inputs.characters, sentences.merge, sentences.emission_weights):
            weight.data = weight.data.to(dtype)
        return cls(network, sentences, device, precision, widths)

    @property
    def is_exact(self) -> bool:
        """Whether a row's result is the same to the bit in batches of any shape."""
        return self.precision == "int8"

    @property
    def table_dtype(self) -> torch.dtype:
        return torch.int16 if self.precision == "int8" else getattr(torch, PRECISIONS[self.precision])


def _table_widths(network: Network) -> tuple[int, int]:
    return len(network.sentences.lstm.input_gates.bias), len(network.sentences.shortcut.bias)


def find_precision(name: str, device: torch.device, has_int8_form: bool = True) -> str:
    if name != "auto" and name not in PRECISIONS:
        raise UsageError(f"unknown precision {name!r}: use auto, {', '.join(PRECISIONS)}")
    if name == "int8" and not (device.type == "cpu" and has_int8_form):
        raise UsageError("int8 is only for a model with hard gates on the CPU; leave the precision at auto")
    if name != "auto":
        return name
    if device.type == "cuda":
        return "fp16"
    if has_int8_form and has_int8_instructions():
        return "int8"
    # Without these instructions bf16 is emulated, at a fiftieth of the speed.
    return "bf16" if processor_has("avx512_bf16") else "fp32"


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))
