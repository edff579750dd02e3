"""The precisions that are worth timing on this processor."""

import torch

from bioner.model.runner import find_precision


def native_precisions() -> list[str]:
    return ["fp32", "bf16"] if find_precision("auto", torch.device("cpu")) == torch.bfloat16 else ["fp32"]
