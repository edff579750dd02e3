"""BioC XML, by way of the data model in `bioc`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from bioner.formats.annotated.bioc import Node, annotated_document
from bioner.formats.annotated.bioc_writer import COLLECTION_INFONS, document_node
from bioner.io.xml_records import Element, xml_records
from bioner.io.xml_text import DECLARATION, escaped, quoted, writable
from bioner.schema import AnnotatedDocument, Record

ROOTS = frozenset({"collection"})


def read(stream: IO[bytes]) -> Iterator[Record]:
    for document in xml_records(stream, ["document"]):
        yield annotated_document(_node(document), document.sourceline)


def _node(element: Element) -> Node:
    node: Node = {"line": element.sourceline, "infons": {}, "passages": []}
    for child in element:
        if child.tag == "infon":
            node["infons"][child.get("key")] = child.text or ""
        elif child.tag == "location":
            node.setdefault("locations", []).append(dict(child.attrib))
        elif child.tag in ("passage", "sentence", "annotation"):
            node.setdefault(f"{child.tag}s", []).append(_node(child))
        else:
            node[child.tag] = child.text or ""
    return node


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    infons = _infons({"infons": COLLECTION_INFONS})
    out.write(DECLARATION + f"<collection><source>bioner</source><date/><key/>{infons}\n".encode())
    for node in (document_node(annotated, left_out) for annotated in documents):
        passages = "".join(
            f"<passage>{_infons(passage)}<offset>{passage['offset']}</offset>"
            f"<text>{escaped(passage['text'])}</text>{_annotations(passage)}</passage>"
            for passage in node["passages"]
        )
        document = f"<document><id>{escaped(node['id'])}</id>{_infons(node)}{passages}</document>\n"
        out.write(writable(document, left_out).encode())
    out.write(b"</collection>\n")


def _annotations(node: Node) -> str:
    return "".join(
        f'<annotation id="{annotation["id"]}">{_infons(annotation)}'
        f'<location offset="{location["offset"]}" length="{location["length"]}"/>'
        f"<text>{escaped(annotation['text'])}</text></annotation>"
        for annotation in node["annotations"]
        for location in annotation["locations"]
    )


def _infons(node: Node) -> str:
    return "".join(f"<infon key={quoted(key)}>{escaped(value)}</infon>" for key, value in node["infons"].items())
