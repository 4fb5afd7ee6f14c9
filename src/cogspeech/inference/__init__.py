"""Use a trained system on new recordings."""
