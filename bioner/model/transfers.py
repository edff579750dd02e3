"""Move arrays to a device and back without making the processor wait. On the CPU nothing is copied."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Transfers:
    """Uploads go from pinned memory on a stream of their own, so they overlap the kernels that are already queued."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._backend = device, torch.get_device_module(device)
        self._uploads = self._backend.Stream(device) if device.type == "cuda" else None

    def upload(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        if self._uploads is None:
            return tensor
        computing = self._backend.current_stream(self._device)
        with self._backend.stream(self._uploads):
            tensor = tensor.pin_memory().to(self._device, non_blocking=True)
        computing.wait_stream(self._uploads)
        # Otherwise the next upload could be given this memory while queued kernels still read it.
        tensor.record_stream(computing)
        return tensor

    def start_download(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        """The copies hold nothing valid until `finish_downloads`."""
        return [tensor.to("cpu", non_blocking=True) for tensor in tensors]

    def finish_downloads(self) -> None:
        self._backend.synchronize(self._device)
