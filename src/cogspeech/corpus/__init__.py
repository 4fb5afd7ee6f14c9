"""A folder on disk becomes a validated table of recordings."""
