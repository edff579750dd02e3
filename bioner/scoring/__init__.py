"""Matching, metrics and error analysis."""

MATCHES = ("exact", "nested", "overlap", "concept", "cos98")
