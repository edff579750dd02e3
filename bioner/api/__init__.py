"""A store's commands for Python. The command line only parses, calls these, and prints what they return."""
