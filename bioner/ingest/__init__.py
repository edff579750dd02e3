"""From input files to a store's documents."""
