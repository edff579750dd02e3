"""Methods that merge several annotators into a silver standard."""

METHODS = ("learned", "exact", "nested", "cos98", "centroid")
