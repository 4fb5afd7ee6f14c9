"""A study folder: its params and artifacts, making and upgrading it, and whether it is current."""
