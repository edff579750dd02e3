"""Tag biomedical text with chemicals, diseases, genes, species, cell lines and variants, and give them concept ids."""

from typing import TYPE_CHECKING

from bioner.errors import BionerError

if TYPE_CHECKING:
    from bioner.annotators.tagger import Tagger
    from bioner.api.store import Store

__all__ = ["BionerError", "Store", "Tagger"]
__version__ = "0.3.0"


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which `bioner --help` and the ingest workers should not pay.
    if name == "Tagger":
        from bioner.annotators.tagger import Tagger

        return Tagger
    if name == "Store":
        from bioner.api.store import Store

        return Store
    raise AttributeError(f"module 'bioner' has no attribute {name!r}")
