"""The organisms whose genes are most written about, and the words that point to each."""

import numpy as np

HUMAN, MOUSE, RAT, ZEBRAFISH, FLY, WORM, YEAST, ARABIDOPSIS, E_COLI = (
    9606,
    10090,
    10116,
    7955,
    7227,
    6239,
    4932,
    3702,
    562,
)

# NCBI Gene files these species' genes under a reference strain, but texts name the species.
SPECIES_OF_STRAIN = {559292: YEAST, 511145: E_COLI, 284812: 4896, 39947: 4530}
# Their genes are named after the human orthologue.
VERTEBRATES = frozenset({HUMAN, MOUSE, RAT, ZEBRAFISH, 9031, 8355, 8364, 9544, 9598, 9615, 9823, 9913, 9940, 9986})

SPECIES_WORDS = {
    HUMAN: "human humans sapiens",
    MOUSE: "mouse mice murine musculus balb",
    RAT: "rat rats norvegicus wistar sprague",
    ZEBRAFISH: "zebrafish rerio",
    FLY: "drosophila melanogaster fly flies",
    WORM: "elegans",
    YEAST: "yeast cerevisiae",
    4896: "pombe",
    ARABIDOPSIS: "arabidopsis thaliana",
    4530: "rice",
    8355: "xenopus",
    9031: "chicken chickens chick chicks",
    9544: "rhesus macaque macaques",
    9615: "dog dogs canine",
    9823: "pig pigs porcine swine piglets",
    9913: "bovine cattle cow cows",
    9940: "sheep ovine",
    9986: "rabbit rabbits",
}
COMMON_SPECIES = np.array(list(SPECIES_WORDS))
# These say that a study is of people, but not that the next word is a human gene.
PEOPLE_WORDS = "patient patients people women men children participants volunteers individuals cohort probands"
# These suggest that genes were altered in an animal, which is mostly a mouse.
KNOCKOUT_WORDS = "knockout knockouts ko transgenic littermates cre floxed"
# These suggest human cells in a mouse.
XENOGRAFT_WORDS = "xenograft xenografts xenografted nude athymic scid cancer carcinoma"

# By the part before any comma: "Mice, Knockout" counts as "Mice".
MESH_HEADINGS = {
    "Humans": HUMAN,
    "Mice": MOUSE,
    "Rats": RAT,
    "Zebrafish": ZEBRAFISH,
    "Drosophila": FLY,
    "Drosophila melanogaster": FLY,
    "Caenorhabditis elegans": WORM,
    "Saccharomyces cerevisiae": YEAST,
    "Schizosaccharomyces": 4896,
    "Arabidopsis": ARABIDOPSIS,
    "Escherichia coli": E_COLI,
    "Oryza": 4530,
    "Xenopus laevis": 8355,
    "Chickens": 9031,
    "Macaca mulatta": 9544,
    "Dogs": 9615,
    "Swine": 9823,
    "Cattle": 9913,
    "Sheep": 9940,
    "Rabbits": 9986,
}

# The ranker knows these apart. All others share the class that follows them.
_CLASSES = np.array([HUMAN, MOUSE, RAT, ZEBRAFISH, FLY, WORM, YEAST, ARABIDOPSIS])
CLASS_COUNT = len(_CLASSES) + 1
# Its last entry serves every higher taxon.
_CLASS_OF_TAXON = np.full(_CLASSES.max() + 2, len(_CLASSES))
_CLASS_OF_TAXON[_CLASSES] = np.arange(len(_CLASSES))


def class_of(taxa: np.ndarray) -> np.ndarray:
    return _CLASS_OF_TAXON.take(taxa, mode="clip")


def class_bits(taxa: np.ndarray) -> np.ndarray:
    """One bit for each taxon's class, or none for the taxon 0. So a set of classes is one number."""
    return ((1 << class_of(taxa)) * (taxa > 0)).astype(np.int16)


MAMMAL_BITS = int(class_bits(np.array([HUMAN, MOUSE, RAT])).sum())
