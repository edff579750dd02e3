"""Skipping the unread parts of a record changes nothing that a full parse would give, or would refuse."""

import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from bioner.errors import BadInput
from bioner.io import xml_pruning, xml_records
from tests.support.reading import read
from tests.support.records import article, pubmed

AUTHORS = "<AuthorList>" + "<Author><LastName>Example</LastName></Author>\n" * 30 + "</AuthorList>"
STRUCTURE = b"<cut>|</cut>|<cut>x\n</cut>|<cut/>|<cuts/>|<b>|</b>|<b/>|<!--|-->|<![CDATA[|]]>|<?p |?>|&|\n|y".split(
    b"|"
)
# Something of everything that can be skipped.
PLAIN = (
    "<cut a='1' bc=\"&lt;'\">é ≥ 😀 &amp; &#246;&#xFFFD; ] > \"\n<b.c/><d e=''\n><f-1 /></d></cut> <cut>x</cut>"
).encode()


def outline(element):
    """All but the elements named `cut`, and the white space between those."""
    children = [outline(child) for child in element if child.tag != "cut"]
    tails = "".join(child.tail or "" for child in element).split()
    return element.tag, element.sourceline, element.text, children, "".join(tails)


def assert_agrees_with_a_full_parse(inside, chunk_bytes=1000):
    content = b"<all><record>%b<last/></record></all>" % inside
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_records, "_CHUNK_BYTES", chunk_bytes)
        patch.setattr(xml_records, "html5", {})  # a typo can give one of HTML's names, which a full parse lacks
        ours = map(outline, xml_records.xml_records(io.BytesIO(content), ["record"], unread=["cut"]))
        try:
            whole = etree.fromstring(content, etree.XMLParser(remove_comments=True, remove_pis=True))
        except etree.XMLSyntaxError:
            with pytest.raises(BadInput):
                list(ours)
        else:
            assert list(ours) == [outline(whole[0])]


@given(st.lists(st.sampled_from(STRUCTURE), max_size=10), st.integers(1, 60))
def test_tags_and_marks_in_any_order(pieces, chunk_bytes):
    assert_agrees_with_a_full_parse(b"<cut>a</cut>" + b"".join(pieces), chunk_bytes)


def test_a_run_of_plain_elements_becomes_one_empty_element_on_as_many_lines():
    assert b"".join(xml_pruning.pruned([b"<a>%b\n</a>" % PLAIN], ["cut"])) == b"<a><cut\n\n/>\n</a>"


def test_any_byte_changed_added_or_lost():
    # Prefixes are not looked up in what is skipped, so a stray colon does pass.
    signs = [b"", *(bytes([byte]) for byte in b"\0\1\n !\"#&'-/019;<=>?]Fx\x7f\x80\xa0\xbf\xc0\xc3\xed\xf4\xf8\xff")]
    for at, sign, lost in itertools.product(range(len(PLAIN)), signs, (0, 1)):
        assert_agrees_with_a_full_parse(PLAIN[:at] + sign + PLAIN[at + lost :])


@pytest.mark.parametrize(
    "inside",
    [
        *(b"]]>", b"&#;", b"&#0;", b"&#xD800;", b"&#xFFFE;", b"&#x110000;", b"&#18446744073709551681;", b"&nothing;"),
        *(b"\xed\xa0\x80", b"\xef\xbf\xbf", b"\xe0\x81\x81", b"\xf4\x90\x80\x80", b"<b c='' d='' c=''/>"),
        b"<b>" * 20 + b"</b>" * 19,
        b"<b>" * 20 + b"</b>" * 20,
        b"<b %b c0=''/>" % b" ".join(b"c%d=''" % number for number in range(12)),
    ],
)
def test_what_one_changed_byte_cannot_give(inside):
    assert_agrees_with_a_full_parse(b"<cut>%b</cut>" % inside)


def test_an_unread_element_is_no_more_welcome_inside_a_tag():
    assert_agrees_with_a_full_parse(b"<b c='<cut>x</cut>'/>")


def test_the_end_of_a_comment_is_seen_wherever_a_chunk_ends():
    for chunk_bytes in range(60, 100):
        assert_agrees_with_a_full_parse(b"<!--%b--><![CDATA[--><cut>x</cut>]]>" % (b"x" * 60), chunk_bytes)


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


def test_a_name_of_a_character_inside_cdata_is_text_wherever_a_chunk_ends(monkeypatch):
    content = b"<a>&beta;<![CDATA[%b&alpha;]]>&gamma;</a>" % (b"x" * 50)
    for chunk_bytes in range(10, 100):
        monkeypatch.setattr(xml_records, "_CHUNK_BYTES", chunk_bytes)
        assert [own.text for own in xml_records.xml_records(io.BytesIO(content), ["a"])] == [f"β{'x' * 50}&alpha;γ"]
