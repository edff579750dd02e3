"""Which of a terminology's names can be taken for mentions, judged by how labelled text treats them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum

from bioner.schema import AnnotatedDocument, Mention

# A name must have stood free this often in a source for the source to count.
_ENOUGH, _ENOUGH_TO_OVERRULE = 3, 20
_USUALLY, _HARDLY_EVER = 0.6, 0.15
# Names that are unlikely to be anything else, by their length or shape.
_TELLING = {
    "chemical": re.compile(r"(?=.*[a-z]{6}).{8,}|[A-Z]{2,4}[- ]?\d{3,}"),
    "disease": re.compile(r"\S{3,}( \S+)+|.{6,}(itis|osis|oma|pathy|emia|iasis)"),
    "species": re.compile(r"[A-Z][a-z]{2,} [a-z]{4,}|.* [a-z]*virus( \S{1,3})?"),
    "gene": re.compile(r"[A-Z][A-Za-z]{2,}\d[A-Za-z\d]*"),
    "cell_line": re.compile(r"(?=.*[A-Z].*[A-Z])(?=.*\d).{6,}"),
}


class Verdict(Enum):
    MENTION = "teach it as a mention"
    DOUBTFUL = "teach nothing about it"
    NO_MENTION = "ignore the terminology"


def key_of(mention: Mention) -> tuple[str, str]:
    """Case counts only in short names, where it tells a symbol from a word."""
    return mention.entity_type, mention.mention.lower() if len(mention.mention) > 5 else mention.mention


def has_telling_shape(name: Mention) -> bool:
    is_in_mesh = any(concept_id.startswith("MESH:") for concept_id in name.concept_ids)
    is_long_disease = name.entity_type == "disease" and is_in_mesh and len(name.mention) > 7
    return is_long_disease or bool(_TELLING[name.entity_type].fullmatch(name.mention))


def overlapping(mention: Mention, others: Iterable[Mention]) -> list[Mention]:
    return [other for other in others if other.start_char < mention.end_char and mention.start_char < other.end_char]


def lies_in(inner: Mention, outer: Mention) -> bool:
    return outer.start_char <= inner.start_char and inner.end_char <= outer.end_char


def same_span(one: Mention, other: Mention) -> bool:
    return (one.start_char, one.end_char, one.entity_type) == (other.start_char, other.end_char, other.entity_type)


class LabelShares:
    """For each name, how often one source of labels marks it where it is no part of a longer mention."""

    def __init__(self) -> None:
        self._seen: Counter[tuple[str, str]] = Counter()
        self._marked: Counter[tuple[str, str]] = Counter()

    def add(self, names: Iterable[Mention], labels: Sequence[Mention], entity_types: Sequence[str]) -> None:
        for name in names:
            if name.entity_type in entity_types:
                touched = overlapping(name, labels)
                is_marked = any(same_span(name, label) for label in touched)
                if is_marked or not any(lies_in(name, label) and not lies_in(label, name) for label in touched):
                    self._seen[key_of(name)] += 1
                    self._marked[key_of(name)] += is_marked

    def share(self, name: Mention, enough: int = _ENOUGH) -> float | None:
        seen = self._seen[key_of(name)]
        return self._marked[key_of(name)] / seen if seen >= enough else None


class NameEvidence:
    def __init__(self) -> None:
        self.gold, self.pubtator, self.teacher = LabelShares(), LabelShares(), LabelShares()

    def prefers(self, name: Mention, rival: Mention) -> bool:
        """Whether labelled text gives this string the name's type far more often than the rival's."""
        for source in (self.gold, self.pubtator):
            own, other = source.share(name, _ENOUGH_TO_OVERRULE), source.share(rival, _ENOUGH_TO_OVERRULE)
            if own is not None and other is not None:
                return len(name.mention) > 5 and own > 2 * other
        return False

    def verdict(self, name: Mention, annotated: AnnotatedDocument, is_ambiguous: bool) -> Verdict:
        """Gold decides where it can, then PubTator 3, then the record's own headings and the name's shape."""
        is_telling = has_telling_shape(name)
        if len(name.mention) < 5 and not is_telling:
            return Verdict.NO_MENTION
        share = self.gold.share(name)
        if share is None and name.entity_type != "gene":
            share = self.pubtator.share(name)
        if share is not None:
            if share <= _HARDLY_EVER:
                return Verdict.NO_MENTION
            return Verdict.MENTION if share >= _USUALLY else Verdict.DOUBTFUL
        taught = self.teacher.share(name, enough=1) or 0.0
        # MeSH's headings also name gene classes and genera, which the guidelines do not mark.
        is_heading = name.entity_type in ("chemical", "disease") and name.mention.lower() in map(
            str.lower, annotated.document.mesh
        )
        if taught >= _USUALLY and is_telling:
            return Verdict.MENTION
        # MONDO also has words such as "low grade", and MeSH classes such as "rare diseases". Being common, and yet
        # seldom taken by the teacher, gives them away. Drugs that it has never met are just as common, and are wanted.
        is_common = self.teacher.share(name, _ENOUGH_TO_OVERRULE) is not None
        is_shunned = name.entity_type == "disease" and is_common and taught <= 2 * _HARDLY_EVER
        if is_shunned and " " in name.mention and not is_heading:
            return Verdict.DOUBTFUL
        if not is_ambiguous and (is_heading or (is_telling and (name.entity_type != "gene" or taught > _HARDLY_EVER))):
            return Verdict.MENTION
        return Verdict.DOUBTFUL if is_telling or is_heading or taught > _HARDLY_EVER else Verdict.NO_MENTION
