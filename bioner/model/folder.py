"""A model on disk: a folder of settings, vocabulary, weights and a model card. Nothing in it is code."""

import json
from pathlib import Path
from typing import Any

from bioner.errors import BionerError

# Format 1 has no setting `gates`; its gates are smooth. Format 3 has rules and heads that older readers would ignore.
FORMAT_VERSION = 3
BUNDLED = Path(__file__).with_name("bundled")
SETTINGS_FILE = "settings.json"
WEIGHTS_FILE = "weights.safetensors"
CARD_FILE = "model-card.md"
LSTM_CRF, FEATURE_CRF, MEMORY = "lstm-crf", "feature-crf", "memory"


def find_model(path: Path | None) -> Path:
    """No path, or the bare word "bundled" where there is no such folder, means the bundled model."""
    return BUNDLED if path is None or (path == Path(BUNDLED.name) and not path.exists()) else path


def read_settings(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise BionerError(
            f"{folder}: not a model folder, as it has no {SETTINGS_FILE}; name one made by `bioner train`"
        )
    try:
        settings = json.loads(path.read_bytes())
        version = settings["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder, error) from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise BionerError(
            f"{folder}: model format {version}, but this bioner reads up to {FORMAT_VERSION}; upgrade bioner"
        )
    return settings


def write_settings(folder: Path, method: str, settings: dict[str, Any]) -> None:
    """Written last: it is what makes the folder a model."""
    content = {"format_version": FORMAT_VERSION, "method": method, **settings}
    (folder / SETTINGS_FILE).write_text(json.dumps(content, indent=1) + "\n", "utf-8")


def damaged(folder: Path, error: Exception) -> BionerError:
    cause = " ".join(str(error).split())[:200]
    return BionerError(f"{folder}: the model is damaged ({type(error).__name__}: {cause}); copy or train it again")
