"""Mirror public data."""
