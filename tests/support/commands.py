"""The environment of every test, and bioner and Spark started in it as users start them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

# No test may reach beyond this machine or use its owner's credentials.
os.environ.update(
    SPARK_LOCAL_IP="127.0.0.1",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
SAMPLE = CHECKOUT / "examples/invented-abstracts.xml"
# As after `source .venv/bin/activate`.
ACTIVATED = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def unavailable(reason):
    """In CI, nothing may be skipped."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def command(program, *arguments, **options):
    options = {"env": ACTIVATED, "capture_output": True, "text": True} | options
    return subprocess.run([BIN / program, *map(str, arguments)], check=False, **options)


def last_summary(store):
    return json.loads(max(store.glob("runs/*/summary.json")).read_text())


def messages(errors):
    """Standard error without the progress bars."""
    return [line for line in errors.splitlines() if line.strip() and "%|" not in line]


def blocks(page, language):
    """The examples in one language on a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / page).read_text(), re.S)
