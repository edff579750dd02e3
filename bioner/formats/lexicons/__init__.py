"""Formats that hold names with their concept ids."""
