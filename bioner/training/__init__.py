"""Word vectors, corpus mixing and the training loop."""
