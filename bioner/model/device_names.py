"""The names of devices, which can be checked without loading PyTorch."""

import re

from bioner.errors import UsageError


def check_device_name(name: str) -> None:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise UsageError(f"unknown device {name!r}: use cpu, cuda or cuda:N")
