"""Each command's work on a store's shards, as tasks that an engine runs."""
