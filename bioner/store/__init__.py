"""The store: its layout, its manifest, what it remembers, and the transaction through which it changes."""
