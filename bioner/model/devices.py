"""Choose the device, and the precision that is fastest on it."""

import re

import torch

from bioner.errors import BionerError, UsageError
from bioner.model.settings import PRECISIONS


def find_device(name: str) -> torch.device:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise UsageError(f"unknown device {name!r}: use cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BionerError(
            f"the GPU {name} was asked for, but PyTorch {torch.__version__} sees {torch.cuda.device_count()} GPUs; "
            "install the driver and a CUDA build of PyTorch, or run on the CPU"
        )
    return device


def find_precision(name: str, device: torch.device) -> torch.dtype:
    if name in PRECISIONS:
        return getattr(torch, PRECISIONS[name])
    if name != "auto":
        raise UsageError(f"unknown precision {name!r}: use auto, {', '.join(PRECISIONS)}")
    if device.type == "cuda":
        return torch.float16
    # Without these instructions bf16 is emulated, at a fiftieth of the speed.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
