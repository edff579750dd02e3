"""One module per file format: bytes to documents and back."""
