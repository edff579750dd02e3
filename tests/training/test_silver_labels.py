"""How the terminologies overrule the teacher of the bundled model."""

import re

from bioner.schema import AnnotatedDocument, Document, Mention
from corpora.merging import Sources, with_diseases_by_name


def marked(text, pattern, entity_type):
    return [Mention(*found.span(), found[0], entity_type, 1.0) for found in re.finditer(pattern, text)]


def test_a_disease_that_genes_are_named_after_is_a_disease_where_no_gene_is_meant():
    text = "Marsh polyp complex (MPC) is rare. MPC itches. The MPC protein binds the marsh polyp complex 2 gene."
    teacher, names = (
        marked(text, "[Mm]arsh polyp complex|MPC", "gene"),
        marked(text, "[Mm]arsh polyp complex", "disease"),
    )

    def types_with(own_names):
        sources = Sources(AnnotatedDocument(Document("1", text)), teacher, [], own_names)
        return [label.entity_type for label in with_diseases_by_name(teacher, sources)]

    assert types_with(names) == ["disease"] * 3 + ["gene"] * 2
    assert types_with(names + marked(text, "[Mm]arsh polyp complex", "gene")) == ["gene"] * 5
