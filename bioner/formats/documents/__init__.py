"""Formats that hold text: PubMed and JATS XML, and users' own tables."""
