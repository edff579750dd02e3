"""Small invented inputs."""

import gzip
from xml.sax.saxutils import escape


def article(pmid, title="A title.", abstract=None, version=1, inside="", beside="", data=""):
    """`inside` goes into <Article>, `beside` after it, and `data` into <PubmedData>. Only `abstract` is escaped."""
    sections = "" if abstract is None else f"<Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>"
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID>'
        f"<Article><ArticleTitle>{title}</ArticleTitle>{sections}{inside}</Article>{beside}</MedlineCitation>"
        f"<PubmedData>{data}</PubmedData></PubmedArticle>\n"
    )


def deletion(*pmids, version=1):
    listed = "".join(f'<PMID Version="{version}">{pmid}</PMID>' for pmid in pmids)
    return f"<DeleteCitation>{listed}</DeleteCitation>"


def pubmed(*records):
    return f'<?xml version="1.0" encoding="utf-8"?>\n<PubmedArticleSet>{"".join(records)}</PubmedArticleSet>\n'


def jats(body="<p>Some prose.</p>", pmc="123", meta="", after=""):
    identity = f'<article-id pub-id-type="pmc">{pmc}</article-id>' if pmc else ""
    return (
        '<article xmlns:mml="http://www.w3.org/1998/Math/MathML" xmlns:xlink="http://www.w3.org/1999/xlink">'
        f"<front><article-meta>{identity}<title-group><article-title>Title</article-title></title-group>{meta}"
        f"</article-meta></front><body>{body}</body>{after}</article>"
    )


def save(path, content):
    """Packed if the name says so."""
    data = content if isinstance(content, bytes) else content.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix.lower() == ".gz" else data)
    return path


def pubtator(doc_id, title, abstract, *mentions):
    """Each mention is its string, its label and perhaps an id. Strings are looked up from left to right."""
    text, lines, start = f"{title} {abstract}", [f"{doc_id}|t|{title}", f"{doc_id}|a|{abstract}"], -1
    for mention, *rest in mentions:
        start = text.index(mention, start + 1)
        lines.append("\t".join(map(str, [doc_id, start, start + len(mention), mention, *rest])))
    return "\n".join([*lines, "", ""])
