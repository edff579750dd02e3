"""Invented lines of the kinds that fill full texts and hold no mention. Gold corpora, being abstracts, have none."""

import random
import re
import string

# fmt: off
_CHOICES = {
    "filler": [
        "Yes", "No", "NA", "N/A", "n/a", "n.a.", "ND", "n.d.", "NS", "n.s.", "NR", "NT", "None", "Total", "Male",
        "Female", "M", "F", "Y", "N", "Ref", "Reference", "Unknown", "Missing", "Other", "All", "Absent", "Present",
        "Negative", "Positive", "Neg", "Pos", "Normal", "Baseline", "Control", "Min", "Max", "Range", "Rev", "Fwd",
        "Forward", "Reverse", "Age", "Sex", "Left", "Right", "High", "Low", "Mild", "Severe", "Never", "Case", "Week",
        "YES", "yes", "no", "Pre", "Post", "Day", "Year", "Score", "Group", "Model", "Step", "This study", "–", "+",
    ],
    "statistic": ["SD", "SDs", "SE", "SEM", "CI", "IQR", "OR", "RR", "HR", "AUC", "ICC", "MD", "SMD", "CV", "df"],
    "unit": [
        "mV", "ms", "mM", "nM", "pA", "pF", "Hz", "kDa", "mL", "dL", "IU", "Gy", "mmHg", "rpm", "h", "m", "K", "Pa",
    ],
    "task": [
        "designed the study", "supervised the project", "drafted the manuscript", "collected the data",
        "participated in the analysis", "performed the experiments", "revised the paper", "conceived the idea",
        "has no competing interests", "received consulting fees", "was responsible for recruitment",
        "contributed to the interpretation of the results", "read and approved the final version",
        "is supported by a fellowship", "acquired and analysed the images", "carried out the statistical analysis",
        "has participated in writing the manuscript", "wrote the report", "wrote the first draft", "obtained funding",
        "participated in the design of the study", "helped to draft the manuscript", "coordinated the trial",
        "critically reviewed the manuscript", "edited the article", "is an employee of the sponsor",
        "was involved in data collection", "was responsible for the study design", "interpreted the data",
    ],
    "device": ["app", "apps", "telephone", "smartphone", "tablet", "website", "web", "email", "software", "video"],
    "use": [
        "were contacted by", "answered through the", "were interviewed by", "downloaded the", "used a mobile",
        "received reminders from the", "rated the", "were followed up by",
    ],
    "genotype": ["AA", "AC", "AG", "AT", "CC", "CG", "CT", "GA", "GG", "GT", "TC", "TG", "TT"],
    "figure": ["Figure", "Fig", "Table", "Supplementary Figure", "Supplementary Table", "Movie", "Video", "File"],
    "host": ["dx.doi.org", "doi.org"],
}
_TEMPLATES = [
    *["{filler}"] * 8, "{filler} ({number})", "{filler}/{filler}", "Mean ({statistic})", "{statistic} (95% CI)",
    "{statistic}", "{statistic} = {number}", "Values are means ± {statistic}.", "Error bars show {statistic}.",
    "The mean was {number} ({statistic} {number}).", "{number} {unit}", "It was held at {number} {unit} throughout.",
    "{initials} {task}.", "{initials} and {initials} {task}.", "{initials}, {initials} and {initials} {task}.",
    "Authors' contributions {initials} and {initials} {task}.", "{initials} {task}, and {initials} {task}.",
    "{initials} {task} and {task}.", "{initials} {task}; {initials}, {initials}, and {initials} {task}.",
    "Conceived and designed the experiments: {initials} {initials} {initials}.",
    "Analyzed the data: {initials}, {initials}, {initials}.", "Writing, review and editing: {initials} and {initials}.",
    "DOI: http://{host}/10.{digits}/{initials}.{digits}", "doi: 10.{digits}/{digits}", "DOI: 10.{digits}/{digits}",
    "This work was supported by grants {code} and {code}.", "Funding came from the institute ({code}, {code}).",
    "The trial is registered as {code}.", "Participants {use} {device}.", "They {use} {device} once a week.",
    "The {device} was easy to use.", "{genotype} vs {genotype}/{genotype}",
    "Carriers of {genotype} did not differ from the others ({genotype} vs {genotype}/{genotype}).",
    "{atom}—{atom}—{atom}", "{atom}—{atom}—{atom}—{atom}", "{atom}—{atom}", "{number} ({number}–{number})",
    "The rest are shown in {figure} {label}.", "The groups did not differ ({figure}s {label} and {label}).",
    "It rose with time ({figure} {label}, {label}; {figure} {label}).", "See {label} {figure} for details.",
]
# fmt: on


def boilerplate(draw: random.Random, short_forms: list[str]) -> str:
    """Many an author's initials are also one of the `short_forms` of a disease or a gene."""
    return re.sub(r"\{(\w+)\}", lambda slot: _filled(slot[1], draw, short_forms), draw.choice(_TEMPLATES))


def _filled(slot: str, draw: random.Random, short_forms: list[str]) -> str:
    capitals = draw.choices(string.ascii_uppercase, k=draw.choice([2, 2, 2, 3]))
    if slot == "initials":
        return draw.choice(["", "", "", "."]).join([*draw.choice([capitals, draw.choice(short_forms)]), ""])
    if slot == "code":
        return f"{draw.choice(['', 'R01', 'P50-', 'U19 '])}{''.join(capitals)}{draw.randrange(1000, 999_999)}"
    if slot == "digits":
        return str(draw.randrange(1000, 10 ** draw.randrange(4, 8)))
    if slot == "number":
        return f"{draw.uniform(0, draw.choice([1, 20, 400])):.{draw.randrange(3)}f}"
    if slot == "label":
        return f"{draw.choice(['S', 'S', 'S', '', 'EV'])}{draw.randrange(1, 12)}{draw.choice(['', '', *'ABCDEFab'])}"
    if slot == "atom":
        return f"{draw.choice('CCCHNOS')}{draw.randrange(1, 25)}{draw.choice(['', '', 'A', 'B'])}"
    return draw.choice(_CHOICES[slot])
