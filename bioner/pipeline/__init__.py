"""The work of each command on a store, as tasks over shards that an engine runs."""
