"""Matching, metrics and error analysis."""
