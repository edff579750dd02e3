"""Give mentions their concept ids."""
