"""Bytes in and out: local and S3 files, locks, compression, archives and XML streams."""
