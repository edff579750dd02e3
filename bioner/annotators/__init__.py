"""Everything that finds mentions in text."""
