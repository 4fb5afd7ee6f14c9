"""Find a study, and the version of the code that it keeps."""

import re
from pathlib import Path

SOURCE = "src/cogspeech"


def study_root(folder: Path) -> Path | None:
    folder = folder.resolve()
    marks = ("params.yaml", "stages/ingest.py")
    return next((root for root in (folder, *folder.parents) if all((root / mark).is_file() for mark in marks)), None)


def pinned_version(root: Path) -> str | None:
    path = root / SOURCE / "__init__.py"
    found = path.is_file() and re.search(r'__version__ = "(.*)"', path.read_text(encoding="utf-8"))
    return found[1] if found else None
