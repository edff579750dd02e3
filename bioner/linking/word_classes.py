"""Words that names may differ in and still mean the same. After a change, raise `keys.KEYS_VERSION`."""

# fmt: off
GREEK_LETTERS = {
    "alpha": "a", "beta": "b", "gamma": "g", "delta": "d", "epsilon": "e", "zeta": "z", "theta": "q", "kappa": "k",
    "lambda": "l",
}
# X is left out: Bcl-x is not Bcl-10.
NUMERALS = {
    "i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8", "ix": "9", "xi": "11",
    "xii": "12", "xiii": "13",
}
# fmt: on

# What follows a preposition is not the head of a name.
PREPOSITIONS = "of in with to due from by on at for"
FILLERS = f"{PREPOSITIONS} the and or"

# A name means the same without these.
GENERIC_WORDS = {
    "chemical": "hydrochloride dihydrochloride hcl hydrobromide mesylate maleate besylate tosylate monohydrate ion "
    "compound drug agent",
    "disease": "type induced associated related like",
    "gene": "gene protein mrna cdna transcript promoter locus allele type human mouse murine rat bovine porcine yeast "
    "drosophila zebrafish recombinant phospho phosphorylated mutant isoform hsa mmu rno",
    "species": "strain sp spp subsp type",
    "cell_line": "cell line",
}

# In the name of a disease, the words of one entry can stand for each other.
DISEASE_SYNONYMS = (
    "disease disorder dysfunction impairment impaired damage injury abnormality abnormal anomaly lesion disturbance "
    "problem condition complication illness pathology defect deficit toxicity syndrome symptom",
    "neoplasm cancer tumor carcinoma malignancy neoplasia tumoral cancerous neoplastic carcinogenesis",
    "failure insufficiency",
    "deficiency deficient",
    "hereditary familial inherited",
    "hemorrhage bleeding bleed",
    "infection infected infectious",
    "poisoning intoxication",
    "pain painful ache",
    "addiction dependence",
    "inflammation inflammatory",
    "metastasis metastases metastatic",
    "kidney renal",
    "liver hepatic",
    "heart cardiac myocardial",
    "lung pulmonary",
    "brain cerebral",
    "stomach gastric",
    "skin cutaneous dermal",
    "eye ocular ophthalmic",
    "muscle muscular",
    "bone osseous skeletal",
    "breast mammary",
    "mouth oral",
    "intestine intestinal bowel gut",
    "esophagus esophageal",
    "pancreas pancreatic",
    "ovary ovarian",
    "uterus uterine",
    "testis testicular",
    "colon colonic",
    "rectum rectal",
    "retina retinal",
    "cornea corneal",
    "vein venous",
    "vision visual",
    "hearing auditory",
    "neurological neurologic neural neuronal",
    "mental psychiatric",
)

# One of these alone is too little to be left of a disease's name.
VAGUE_HEADS = "disease loss failure deficiency decrease increase reduction change dystrophy attack"
# These name a disease, but the words before them say more: "H. pylori infection", "lung inflammation".
BROAD_HEADS = "infection inflammation"

# With only numbers and Greek letters beside them, these name no gene: "class I", "type 2 receptor".
VAGUE_GENE_WORDS = (
    "type types class classes receptor receptors subunit subunits chain chains kinase kinases protein proteins and or"
)

GENE_SYNONYMS = ("mir mirna microrna", "il interleukin", "ifn interferon", "r receptor")
