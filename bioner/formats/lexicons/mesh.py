"""MeSH's descriptors and supplementary concepts, in NLM's XML."""

import re
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from bioner.errors import BadInput
from bioner.io.xml_records import Element, xml_records

_CAS_NUMBER = re.compile(r"\d+-\d\d-\d")
_UNII = re.compile(r"[0-9A-Z]{10}")


class MeshRecord(NamedTuple):
    concept_id: str
    name: str
    terms: list[str]
    # A descriptor's places in the tree.
    tree_numbers: list[str]
    # The descriptors that a supplementary concept is filed under.
    headings: Sequence[str] = ()
    # Its pharmacological actions, which are descriptors too.
    actions: Sequence[str] = ()
    xrefs: Sequence[str] = ()


def read_mesh(stream: IO[bytes]) -> Iterator[MeshRecord]:
    for record in xml_records(stream, ["DescriptorRecord", "SupplementalRecord"]):
        prefix = record.tag.replace("DescriptorRecord", "Descriptor")
        identifier, name = record.findtext(f"{prefix}UI"), record.findtext(f"{prefix}Name/String")
        if not (identifier and name):
            raise BadInput(f"the record at line {record.sourceline} lacks its id or name; fetch the file again")
        # The numbers of narrower concepts are those of salts and isomers.
        numbers = _texts(record, "ConceptList/Concept[@PreferredConceptYN='Y']//RegistryNumber")
        yield MeshRecord(
            f"MESH:{identifier.strip()}",
            name.strip(),
            _texts(record, "ConceptList/Concept/TermList/Term/String"),
            _texts(record, "TreeNumberList/TreeNumber"),
            _descriptors(record, "HeadingMappedToList/HeadingMappedTo"),
            _descriptors(record, "PharmacologicalActionList/PharmacologicalAction"),
            [
                f"{scheme}:{number}"
                for number in numbers
                for scheme, pattern in (("CAS", _CAS_NUMBER), ("UNII", _UNII))
                if pattern.fullmatch(number)
            ],
        )


def _texts(record: Element, path: str) -> list[str]:
    return [element.text.strip() for element in record.iterfind(path) if element.text]


def _descriptors(record: Element, path: str) -> list[str]:
    """A star marks the main one."""
    return [f"MESH:{found.lstrip('*')}" for found in _texts(record, f"{path}/DescriptorReferredTo/DescriptorUI")]
