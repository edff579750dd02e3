"""Read the report's page."""

from lxml import html


def page_of(store, folder, **options):
    return html.parse(store.report(folder / "report.html", **options)).getroot()


def words(element):
    return " ".join(element.text_content().split())


def rows(table):
    """Below the headings."""
    return [list(map(words, row)) for row in table.iter("tr")][1:]


def definitions(element):
    return [(words(term), words(term.getnext())) for term in element.iter("dt")]
