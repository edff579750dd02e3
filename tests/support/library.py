"""A small store with every kind of set, and the inputs of its next update."""

from dataclasses import dataclass
from pathlib import Path

from bioner import Store
from tests.support.records import article, deletion, pubmed, pubtator, save
from tests.support.stores import Capitals, model_of

BEFORE = {"1": "AB same fever", "2": "CD old fever", "3": "EF gone", "4": "GH stays"}
AFTER = {"1": "AB same fever", "2": "new XY", "4": "GH stays", "5": "IJ added fever"}
SETS = ("caps", "dictionary", "gold", "silver")


@dataclass(frozen=True)
class Library:
    folder: Path

    @property
    def mirror(self):
        return self.folder / "mirror"

    @property
    def store(self):
        return self.folder / "store"

    def model(self, fingerprint="capitals"):
        (self.folder / fingerprint).mkdir(exist_ok=True)
        return model_of(Capitals(fingerprint), self.folder / fingerprint)

    def build(self):
        """Call it, and any command, inside `in_process`."""
        save(self.mirror / "pubmed26n0001.xml", pubmed(*(article(*record) for record in BEFORE.items()), article("")))
        store, names = Store(self.store), save(self.folder / "names.tsv", "fever\tD:1\n")
        store.run(
            self.mirror,
            model=self.model(),
            annotator="caps",
            link={"gene": save(self.folder / "genes.tsv", "AB\tG:1\nXY\tG:2\n")},
        )
        store.annotate(lexicon={"disease": names})
        gold = pubtator(1, BEFORE["1"], "", ("AB", "Gene", "7124"), ("fever", "Disease")) + pubtator(
            2, BEFORE["2"], "", ("CD", "Gene")
        )
        store.import_(save(self.folder / "gold.pubtator", gold + pubtator(3, BEFORE["3"], "")), "gold")
        store.harmonise("caps,dictionary,gold", method="exact")
        return self

    def add_update(self):
        save(
            self.mirror / "pubmed26n0002.xml",
            pubmed(article(1, BEFORE["1"]), article(2, "new XY"), article(5, "first KL")),
        )
        save(self.mirror / "pubmed26n0003.xml", pubmed(article(5, AFTER["5"]), deletion(3)))
        return self

    def run(self, store=None, **options):
        return Store(store or self.store).run(self.mirror, annotator="caps", **options)
