"""Methods that merge several annotators into a silver standard."""
