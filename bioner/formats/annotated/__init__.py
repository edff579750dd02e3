"""Formats that hold text together with its mentions."""
