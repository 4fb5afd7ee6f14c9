"""cogspeech against the ordinary way of doing the same work, side by side. See docs/performance.md."""
