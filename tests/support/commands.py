"""Start bioner and Spark as users do."""

import json
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
SAMPLE = CHECKOUT / "examples/invented-abstracts.xml"
# As after `source .venv/bin/activate`.
ACTIVATED = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def command(program, *arguments, **options):
    options = {"env": ACTIVATED, "capture_output": True, "text": True} | options
    return subprocess.run([BIN / program, *map(str, arguments)], check=False, **options)


def last_summary(store):
    return json.loads(max(store.glob("runs/*/summary.json")).read_text())


def messages(errors):
    """Standard error without the progress bars."""
    return [line for line in errors.splitlines() if line.strip() and "%|" not in line]
