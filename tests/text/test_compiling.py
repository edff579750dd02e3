"""Where compiled code is kept. Each case is a new process, with a small loop of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import numba.core.event
from bioner.text.compiling import compiled
from factors import factor

@compiled
def twice(number: int) -> int:
    return factor() * number

with numba.core.event.install_recorder("numba:run_pass") as passes:
    print(twice(21), "compiled" if passes.buffer else "cached")
"""
FACTORS = """
from bioner.text.compiling import subroutine

FACTOR = 2

@subroutine
def factor() -> int:
    return FACTOR
"""


@pytest.fixture
def run_read_only(tmp_path):
    """Files stand where the folders would be made, which stops root too."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "factors.py").write_text(FACTORS)
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    env = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, tmp_path / "program.py"]
    return lambda **more: subprocess.check_output(command, env=env | more, text=True).strip()


def test_a_read_only_install_without_a_home_compiles_once(run_read_only):
    assert [run_read_only(), run_read_only()] == ["42 compiled", "42 cached"]


def test_a_run_that_checks_indexes_does_not_load_unchecked_code(run_read_only):
    assert [run_read_only(), run_read_only(NUMBA_BOUNDSCHECK="1")] == ["42 compiled"] * 2


def test_a_change_to_a_constant_or_subroutine_in_another_file_is_compiled(run_read_only, tmp_path):
    run_read_only()
    for old, new, printed in [("= 2", "= 3", "63 compiled"), ("return ", "return -", "-42 compiled")]:
        (tmp_path / "factors.py").write_text(FACTORS.replace(old, new))
        assert run_read_only() == printed


def test_a_temporary_folder_that_others_can_write_in_is_not_used(run_read_only, tmp_path):
    folder = tmp_path / f"bioner-compiled-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert run_read_only() == "42 compiled"
    assert not list(folder.iterdir())


def test_a_damaged_cache_is_compiled_again(run_read_only, tmp_path):
    run_read_only()
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(file.read_bytes()[:40])
    assert [run_read_only(), run_read_only()] == ["42 compiled", "42 cached"]


def test_importing_loops_does_not_import_numba():
    program = "import sys, bioner.text.sentences, bioner.text.abbreviations; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])
