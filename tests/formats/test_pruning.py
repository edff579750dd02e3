"""Skipping the unread parts of a record changes nothing that a full parse would give, or would refuse."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from bioner.errors import BadInput
from bioner.io import xml_pruning, xml_records
from tests.support.reading import read
from tests.support.records import article, pubmed

AUTHORS = "<AuthorList>" + "<Author><LastName>Example</LastName></Author>\n" * 30 + "</AuthorList>"
PIECES = [
    "<cut>",
    "</cut>",
    "<cut>x\n</cut>",
    "<b>",
    "</b>",
    "<b/>",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<?p ",
    "?>",
    "&",
    "\n",
    "y",
]


def outline(element):
    inside = None if element.tag == "cut" else (element.text, [outline(child) for child in element])
    return element.tag, element.sourceline, inside, element.tail


@given(st.lists(st.sampled_from(PIECES), max_size=10), st.integers(1, 60))
def test_it_agrees_with_a_full_parse(pieces, chunk_bytes):
    content = f"<all><record><cut>a</cut>{''.join(pieces)}</record></all>".encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_pruning, "_SHORTEST_BYTES", 0)
        patch.setattr(xml_records, "_CHUNK_BYTES", chunk_bytes)
        ours = map(outline, xml_records.xml_records(io.BytesIO(content), ["record"], unread=["cut"]))
        try:
            whole = etree.fromstring(content, etree.XMLParser(remove_comments=True, remove_pis=True))
        except etree.XMLSyntaxError:
            with pytest.raises(BadInput):
                list(ours)
        else:
            assert list(ours) == [outline(whole[0])]


def test_no_tree_is_built_of_an_unread_list():
    content = pubmed(article(1, inside=AUTHORS)).encode()
    lists = xml_records.xml_records(io.BytesIO(content), ["AuthorList"], unread=["AuthorList"])
    assert list(map(len, lists)) == [0]


@pytest.mark.parametrize(
    ("old", "new"), [("</AuthorList>", ""), ("</LastName>", "</Last>"), ("Example", "A & B"), ("Example", "\x01")]
)
def test_damage_inside_an_unread_list_is_caught(old, new):
    with pytest.raises(BadInput, match="malformed XML"):
        read(pubmed(article(1, inside=AUTHORS.replace(old, new, 1)), article(2, inside=AUTHORS)))


def test_a_list_inside_cdata_is_text():
    assert read(pubmed(article(1, f"<![CDATA[{AUTHORS}]]>")))[0].text == AUTHORS.replace("\n", " ")
