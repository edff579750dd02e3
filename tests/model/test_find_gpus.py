"""conf/find-gpus, with a stand-in for nvidia-smi that prints and fails as the real one does."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "conf/find-gpus"
LISTING = """GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-aaaa1111-0000)
GPU 1: NVIDIA H100 80GB HBM3 (UUID: GPU-bbbb2222-0000)
  MIG 3g.40gb     Device  0: (UUID: MIG-cccc3333-0000)
  MIG 3g.40gb     Device  1: (UUID: MIG-dddd4444-0000)
GPU 2: NVIDIA H100 80GB HBM3 (UUID: GPU-eeee5555-0000)"""


def find_gpus(folder, listing=LISTING, status=0, visible=None):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\ncat <<'END'\n{listing}\nEND\nexit {status}\n")
    (folder / "nvidia-smi").chmod(0o755)
    env = {"PATH": f"{folder}:{os.defpath}"} | ({} if visible is None else {"CUDA_VISIBLE_DEVICES": visible})
    return subprocess.run([SCRIPT], env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("visible", "count"),
    [
        (None, 3),
        ("2", 1),
        ("2,0", 2),
        ("0, 2", 2),
        ("0,-1,2", 1),
        ("0,7", 1),
        ("GPU-eeee,GPU-aaaa1111-0000", 2),
        ("MIG-cccc3333-0000,MIG-dddd4444-0000", 1),
    ],
)
def test_addresses_count_the_visible_gpus_from_zero(tmp_path, visible, count):
    answer = json.loads(find_gpus(tmp_path, visible=visible).stdout)
    assert answer == {"name": "gpu", "addresses": [str(number) for number in range(count)]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            {"listing": "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "status": 9},
            "couldn't communicate",
        ),
        ({"listing": "No devices found."}, "no GPU is visible"),
        ({"visible": ""}, "no GPU is visible"),
        ({"visible": "-1"}, "no GPU is visible"),
    ],
)
def test_no_gpu_is_an_error(tmp_path, arguments, cause):
    done = find_gpus(tmp_path, **arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
