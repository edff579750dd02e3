"""Find the device, and what instructions the processor has."""

import torch

from bioner.errors import BionerError
from bioner.model.device_names import check_device_name


def find_device(name: str) -> torch.device:
    check_device_name(name)
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BionerError(
            f"the GPU {name} was asked for, but PyTorch {torch.__version__} sees {torch.cuda.device_count()} GPUs; "
            "install the driver and a CUDA build of PyTorch, or run on the CPU"
        )
    return device


def processor_has(instructions: str) -> bool:
    # A PyTorch that is too old to say loses only speed.
    return hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get(instructions))
