"""Strategies for awkward text."""

from hypothesis import strategies as st

from bioner.schema import AnnotatedDocument, Document, Mention

AWKWARD = [
    "α",
    "β",
    "😀",
    "𝛼",
    "e\u0301",
    "\u200b",
    "\u00a0",
    "\ufe0f",
    "\u00ad",
    "İ",
    "ß",
    "ﬁ",
    "\n",
    "\t",
    "\r\n",
    "<",
    "&",
    '"',
    "]]>",
]
WORDS = [
    "aspirin",
    "breast cancer",
    "BRCA1",
    "TNF",
    "mice",
    "HeLa",
    "E. coli",
    " ",
    " ",
    " ",
    ". ",
    "-",
    "(",
    ")",
    "The ",
    "2",
]

awkward_text = st.lists(st.sampled_from(AWKWARD + WORDS + WORDS), max_size=40).map("".join)


@st.composite
def annotated_documents(draw, doc_id="12"):
    """With nested, crossing and equal spans that begin and end anywhere."""
    pieces = draw(st.lists(awkward_text.filter(str.strip), min_size=1, max_size=3))
    kinds = [draw(st.sampled_from(["title", "paragraph"])), "abstract", "caption"]
    labels, sections = [None, 'A "label" & more', None], ["title", "abstract", "results"]
    document = Document.from_passages(doc_id, zip(kinds, labels, pieces, sections, strict=False))
    offsets = st.integers(0, len(document.text))
    spans = draw(st.sets(st.tuples(offsets, offsets, st.sampled_from(["gene", "variant", "my type"])), max_size=12))
    concept_ids = st.sampled_from([(), ("MESH:D001241",), ("NCBIGene:672", "CVCL:0030")])
    variant_ids = st.sampled_from([(), ("dbSNP:rs12", "HGVS:c.[76A>C;83G>C]"), ("tmVar:c|DEL||4",)])
    confidences = st.sampled_from([None, 0.25, 1.0])
    mentions = [
        Mention(start, end, document.text[start:end], entity_type, draw(confidences), draw(ids))
        for start, end, entity_type in sorted(spans)
        for ids in [variant_ids if entity_type == "variant" else concept_ids]
        if start < end
    ]
    return AnnotatedDocument(document, mentions)
