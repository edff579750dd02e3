"""The store: its layout, its commits, and the file systems it lives on."""
