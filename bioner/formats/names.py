"""What a file's name says. It decides which files of a folder are opened; their content decides how they are read."""

import re

from bioner.formats.table import FORMATS

_ARCHIVE_SUFFIXES = (".meca", ".tar", ".tgz", ".zip")
_INPUT_SUFFIXES = frozenset(_ARCHIVE_SUFFIXES).union(*(entry.input_suffixes for entry in FORMATS.values()))
# fmt: off
_OTHER_SUFFIXES = frozenset({
    ".avi", ".bmp", ".conf", ".copyright", ".crc", ".css", ".doc", ".docx", ".dtd", ".eps", ".gif", ".htm", ".html",
    ".jpeg", ".jpg", ".js", ".log", ".md", ".md5", ".mov", ".mp3", ".mp4", ".mpg", ".ods", ".odt", ".part", ".pdf",
    ".png", ".ppt", ".pptx", ".py", ".rst", ".sh", ".sha1", ".sha256", ".svg", ".tif", ".tiff", ".tmp", ".toml",
    ".wmv", ".xls", ".xsd",
})
# fmt: on
PACKED_SUFFIX = r"(?i)\.(gz|bz2|xz)$"
_PACKED = re.compile(PACKED_SUFFIX)
_NOTES = re.compile(r"(readme|licen[cs]e|notice|changelog|md5sums|sha256sums)\b", re.I)
# PubMed's website names a download pubmed-QUERY-set.txt.
_TEXT_OF_KNOWN_FORMAT = re.compile(r"pubmed|medline|nbib|pubtator", re.I)
# A copy's name has words or a number round NLM's: "Copy of pubmed26n0002.xml", "pubmed26n0002.xml (1).gz".
_NLM_FILE = re.compile(r"(?<![a-z])(?:pubmed|medline)([0-9]{2})n([0-9]{4,6})(?![0-9a-z])(.*)", re.I)
_COPY_MARK = re.compile(r"[\s_.-]*(\([^()]*\)|\[\d+\]|cop(?:y|ia|ie)|kopi[ae]|\d{1,3}(?!\d)|xml|gz|bz2|xz)", re.I)
_PMC_VERSION = re.compile(r"PMC[0-9]+\.([0-9]{1,6})\.n?xml", re.I)

# Joins an archive's path to a member's name.
MEMBER_MARK = "!/"
# Written by `download`: the files that make up a whole baseline.
BASELINE_MANIFEST = "baseline-manifest.json"


def stem_and_suffix(path: str) -> tuple[str, str]:
    """Of the file's name, once .gz or the like is taken off. The suffix is in lower case."""
    stem, dot, suffix = _unpacked_name(path).rpartition(".")
    return (stem, f".{suffix.lower()}") if dot else (suffix, "")


def is_plainly_not_input(path: str, text_files: bool) -> bool:
    stem, suffix = stem_and_suffix(path)
    # Excel keeps a file whose name begins with ~$ beside each open workbook.
    if not stem or stem.startswith((".", "~$")) or suffix in _OTHER_SUFFIXES or _is_supplement(path, suffix):
        return True
    if suffix in _INPUT_SUFFIXES:
        return False
    is_plain_text = suffix == ".txt" and not _TEXT_OF_KNOWN_FORMAT.search(stem)
    return stem.startswith("_") or bool(_NOTES.match(stem)) or (is_plain_text and not text_files)


def promises_input(path: str) -> bool:
    """Whether it is a fault, and not merely another kind of file, if the content is in no known format."""
    return not _is_in_meca(path) and (stem_and_suffix(path)[1] in _INPUT_SUFFIXES or bool(_PACKED.search(path)))


def nlm_release(path: str) -> tuple[int, int] | None:
    """The year and number of a baseline or update file, such as (2026, 1335) for pubmed26n1335.xml.gz."""
    found = _NLM_FILE.search(path.rpartition("/")[2])
    is_whole_file = found and "xml" in found[3].lower() and not _COPY_MARK.sub("", found[3])
    return (2000 + int(found[1]), int(found[2])) if found and is_whole_file else None


def pmc_version(path: str) -> int | None:
    found = _PMC_VERSION.fullmatch(_unpacked_name(path))
    return int(found[1]) if found else None


def _is_supplement(path: str, suffix: str) -> bool:
    """A package of an article holds its authors' data too, which may look like a table of documents."""
    return (MEMBER_MARK in path and suffix == ".xlsx") or (_is_in_meca(path) and suffix != ".xml")


def _is_in_meca(path: str) -> bool:
    return path.rpartition(MEMBER_MARK)[0].lower().endswith(".meca")


def _unpacked_name(path: str) -> str:
    return _PACKED.sub("", path.rpartition("/")[2])
