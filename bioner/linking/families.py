"""Names that stand for a family of genes or a complex, and so for no one gene."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.keys import GENE, Keys, keys_of
from bioner.linking.organisms import HUMAN
from bioner.linking.runs import find_sorted_hashes

_NUMBERED_SYMBOL = r"^([A-Z]{3,})\d\d?[A-Z]?$"
_LEAST_MEMBERS = 3
# Model-labelled. NCBI Gene or PubTator gives each of these names to one member, or to an unrelated gene.
_FAMILIES = (
    "Ig, IgA, IgD, IgE, IgG, IgM, IgG1, IgG2a, IgG4, immunoglobulin, antibody, Hb, hemoglobin, HbA1c, CD3, TCR, MHC, "
    "HLA, collagen, cytokine, chemokine, interleukin, interferon, kinase, histone, tubulin, actin, myosin, integrin, "
    "cadherin, caspase, cyclin, keratin, laminin, complement, secretase, gamma-secretase, proteasome, lipoprotein, "
    "HDL, LDL, VLDL, MMP, matrix metalloproteinase, cytochrome P450, CYP, ATPase, NMDA receptor, NMDAR, AMPA "
    "receptor, cytokeratin, helicase, lipase, protease, GTPase, major histocompatibility complex, T-cell receptor, "
    "ubiquitin ligase, E3 ubiquitin ligase, receptor tyrosine kinase, RTK, tyrosine kinase, hormone receptor, "
    "homeobox, CYP450, GABAAR, N-methyl-D-aspartate receptor, type I interferon, transcription factor, growth factor, "
    "mTORC1, mTORC2, mTOR complex 2, TORC1, TORC2, RAF, RNA-binding, G protein, G protein-coupled receptor, GAP, "
    "GTPase-activating, chimeric antigen receptor, B-cell receptor, cell-surface receptor, cytokine receptor, "
    "chemokine receptor, growth factor receptor, neurotrophic factor, neurotrophin, adipokine, apolipoprotein, "
    "glycoprotein, cathepsin, cysteine protease, tyrosine phosphatase, histone methyltransferase, NADPH oxidase, "
    "cytochrome c oxidase, mismatch repair, DNA mismatch repair, HLA class I, MHC class I, MHC class II, ABC "
    "transporter, aminoacyl-tRNA synthetase, nicotinic acetylcholine receptor, GABAA, AMPAR, heparan sulfate "
    "proteoglycan, envelope, tuberous sclerosis complex, glutathione S-transferase"
)


class Families:
    def __init__(self, concepts: pa.Table) -> None:
        """The symbols of the human genes among `concepts` show which families are numbered."""
        is_human_gene = pc.and_(pc.equal(concepts["taxon"], HUMAN), pc.equal(concepts["entity_type"], "gene"))
        symbols = concepts["name"].filter(is_human_gene)
        numbered = symbols.filter(pc.match_substring_regex(symbols, _NUMBERED_SYMBOL))
        members = Counter(pc.replace_substring_regex(numbered, _NUMBERED_SYMBOL, r"\1").to_pylist())
        stems = [stem for stem, count in members.items() if count >= _LEAST_MEMBERS]
        # "PrP" is not the family of PRP4.
        spellings = [own for stem in stems for own in (stem, f"{stem}s", stem.capitalize(), stem.lower())]
        self._stems = np.sort(keys_of(spellings, GENE).exact)
        self._listed = np.sort(keys_of(_FAMILIES.split(", "), GENE).loose)

    def are_listed(self, keys: Keys) -> np.ndarray:
        return find_sorted_hashes(self._listed, keys.loose) >= 0

    def lack_their_number(self, keys: Keys) -> np.ndarray:
        """As "STAT" does."""
        return find_sorted_hashes(self._stems, keys.exact) >= 0
