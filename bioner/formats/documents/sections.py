"""Tell which part of an article a section is, from its type or its title."""

import re

# A passage's kind, label, text and section.
Piece = tuple[str, str | None, str, str | None]

SECTIONS = (
    "title", "abstract", "introduction", "methods", "results", "discussion", "conclusions", "case", "back", "other",
)  # fmt: skip

# As NCBI's BioC names them in `section_type`.
NCBI_SECTION_TYPES: dict[str | None, str] = {
    "title": "TITLE", "abstract": "ABSTRACT", "introduction": "INTRO", "methods": "METHODS", "results": "RESULTS",
    "discussion": "DISCUSS", "conclusions": "CONCL", "case": "CASE",
}  # fmt: skip
_SECTION_OF_NAME = {
    **{section: section for section in SECTIONS},
    **{name.lower(): section for section, name in NCBI_SECTION_TYPES.items()},
    **dict.fromkeys(["abbr", "ack_fund", "appendix", "auth_cont", "comp_int", "ref", "suppl"], "back"),
    **dict.fromkeys(["fig", "table"], "other"),
    "front": "title",
}

# Each must match from the start of a title, so that "Results and discussion" is results, and "A new method" is not
# methods. The first to match wins.
_TITLES = {
    "back": [
        r"(electronic |online )?supplement|supporting (information|material)|additional (info|file|data)",
        r"acknowledge?ment|funding|financial (support|disclosure)|sources? of (funding|support)|role of the fund",
        r"(credit )?author(s|ship)?'?s?'? (contribution|info|statement|disclosure|note)|contributors?\b",
        r"(potential )?(competing|conflicts?( of)?|dual(ity)? of) (financial )?interest|conflict$|coi\b",
        r"disclosures?( statement| of (potential|interest|conflict).*)?$|declarations?\b|(list of )?abbreviation",
        r"(data|code|software) (and \w+ )?(availab|accessib|sharing)|availability of (data|support)",
        r"ethic(s|al) (statement|approval|declaration)|(informed |patient )?consent( for.*| statement)?$",
        r"append(ix|ices)$|appendix \w\b|references$|footnotes|pre publication history|publisher'?s note",
    ],
    "results": [r"results?\b|r[eé]sulta(ts|dos)|((experimental|main|key) )?(results|findings)$|\w+ and results$"],
    "methods": [
        r"((research|study|experimental) design|materials?|patients?|subjects?|participants)\b.{0,30}\bmethod",
        r"(data|design|models?|theory|animals) and method|materials?$|subjects$|study design|implementation$",
        r"((star|online|experimental|research|extended|detailed) )?method(s?$|olog(y|ies)\b)",
        r"methods? (and|summary|design|details|materials?|subjects|patients)|construction and content",
        r"experimental( (procedure|section|design|part|detail|set ?up|protocol)s?)?$",
    ],
    "introduction": [r"intro$|introduction|background|main$|(objectives?|aims?|purpose|rationale)$"],
    "discussion": [r"(general )?discussions?\b|(study |strengths and )?limitations?( of \w+ study)?$|comments?$"],
    "conclusions": [
        r"(general |final )?conclusions?\b|concluding|final (remarks|considerations)",
        r"summary($| and (outlook|perspective|future))|[\w ]{1,30} and (conclusions?|concluding remarks)$",
    ],
    "case": [
        r"(clinical )?cases?( (report|presentation|description|history|series|summary|study|studies|\d+)s?\b|$)",
        r"(presentation|description|report) of (the |a )?cases?|(patient|clinical) (presentation|report)$",
    ],
}
_PATTERNS = {section: re.compile("|".join(patterns)) for section, patterns in _TITLES.items()}
_NUMBERING = re.compile(r"^(\d+|[ivx]+|[a-h](?=\.))\b[\d.):\s]*")


def section_of(sec_type: str, title: str) -> str:
    """By the title, which the authors wrote, and else by JATS's `sec-type`, such as "materials|methods"."""
    for name in filter(None, (title.partition(":")[0], sec_type)):
        words = _plain(name)
        for section, pattern in _PATTERNS.items():
            if pattern.match(words):
                return section
    return "other"


def section_named(name: str) -> str | None:
    """For another tool's name of a section. A name such as "paragraph" says nothing of it."""
    return _SECTION_OF_NAME.get(name.lower())


def is_wrapper(title: str) -> bool:
    """Whether a section of this title only holds the article's real sections."""
    return _plain(title) in ("", "main text", "main body", "text")


def _plain(title: str) -> str:
    words = _NUMBERING.sub("", title.lower()).replace("&", " and ").replace("\u2019", "'")
    return " ".join(re.findall(r"[\w']+", words))
