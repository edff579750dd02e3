"""Plainer wordings for a disease whose name is not known as it stands."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The disease is the same without these before it: they tell its side, degree, course or setting.
_CIRCUMSTANCES = _words(
    "left right left-sided right-sided bilateral unilateral contralateral ipsilateral mild moderate severe marked "
    "profound massive extensive serious fatal lethal nonfatal non-fatal life-threatening intermittent episodic "
    "persistent recurrent refractory intractable reversible irreversible transient prolonged longstanding sudden "
    "spontaneous symptomatic asymptomatic subclinical overt advanced early late new-onset incident adult pediatric "
    "paediatric childhood postoperative perioperative intraoperative iatrogenic sporadic experimental clinical "
    "community-acquired hospital-acquired nosocomial"
)
# And without these after it, as in "syncopal attacks".
_OCCURRENCES = _words("attacks episode episodes event events state states formation")
# These add nothing to a name of one word, as in "monkeypox infection". In a longer name they may be the head.
_KINDS = _words("disease illness syndrome infection")
_SHORTEST_WORD = 5
# These say that something is disordered: "cognitive deterioration", "ocular involvement".
_TROUBLES = _words(
    "deterioration decline declines dysregulation derangement derangements manifestation manifestations involvement "
    "insult insults complaints difficulty difficulties"
)
# So do these, beside the word "function".
_FAULTS = _TROUBLES | _words(
    "impaired impairment impairments decreased decrease reduced reduction abnormal abnormality abnormalities altered "
    "loss poor disturbed disturbance disturbances defective"
)
_FUNCTIONS = _words("function functions functioning")
# An adjective's ending, and that of its noun: "edematous", "psoriatic".
_NOUN_ENDINGS = {"matous": "ma", "mata": "ma", "iatic": "iasis"}
_ANY_WORD, _ANY_ENDING = _CIRCUMSTANCES | _OCCURRENCES | _KINDS | _FAULTS, ("'s", *_NOUN_ENDINGS)


def rewordings(name: str) -> list[str]:
    """For "severe ocular involvement": "ocular involvement" and "ocular disorder"."""
    words = name.lower().split()
    found: list[str] = []
    if not words or (_ANY_WORD.isdisjoint(words) and not words[-1].endswith(_ANY_ENDING)):  # as most are
        return found
    while len(words) > 1 and words[0] in _CIRCUMSTANCES:
        del words[0]
        found.append(" ".join(words))
    last, faults = words[-1], _TROUBLES if _FUNCTIONS.isdisjoint(words) else _FAULTS
    if not faults.isdisjoint(words):
        if site := [word for word in words if word not in faults and word not in _FUNCTIONS]:
            found.append(f"{' '.join(site)} disorder")
    elif last in _OCCURRENCES and len(words) > 1:
        found.append(" ".join(words[:-1]))
    elif last in _KINDS and len(words) == 2 and len(words[0]) >= _SHORTEST_WORD and words[0].isalpha():
        found.append(words[0])
    elif last.endswith("'s"):
        found.append(f"{' '.join(words)} disease")
    elif ending := next(filter(last.endswith, _NOUN_ENDINGS), None):
        found.append(" ".join(words).removesuffix(ending) + _NOUN_ENDINGS[ending])
    return found
