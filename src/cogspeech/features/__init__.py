"""Extractors, and the files that they write. Nothing here knows a label."""
