"""One module a head, and the table of presets. Nothing outside this package names a system."""
