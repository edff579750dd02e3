"""Tag biomedical text with chemicals, diseases, genes, species and cell lines."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bioner.annotators.tagger import Tagger

__all__ = ["Tagger"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which `bioner --help` and the ingest workers should not pay.
    if name == "Tagger":
        from bioner.annotators.tagger import Tagger

        return Tagger
    raise AttributeError(f"module 'bioner' has no attribute {name!r}")
