"""A digest of what decides an annotator's output."""

import hashlib

from bioner.text.tokens import TOKENISER_VERSION

# Raise it when a change to rules, features or matching alters any annotator's output.
ANNOTATOR_VERSION = 1


def fingerprint_of(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in (TOKENISER_VERSION, ANNOTATOR_VERSION, *parts):
        digest.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return digest.hexdigest()[:24]
