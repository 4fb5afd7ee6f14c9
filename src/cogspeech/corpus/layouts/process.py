"""PROCESS 2025: Process-rec-001/Process-rec-001__CTD.wav (Cookie Theft) and dem-info.csv."""

from pathlib import Path

from cogspeech.corpus.folder import Entry, Folder, audio_entry, translated
from cogspeech.corpus.values import AUDIO_SUFFIXES, stem

COOKIE_THEFT = "__ctd"


def _recordings(folder: Folder) -> list[Path]:
    return [path for path in folder.find(AUDIO_SUFFIXES) if stem(path.name).endswith(COOKIE_THEFT)]


def matches(folder: Folder) -> bool:
    return bool(_recordings(folder))


def read(folder: Folder) -> list[Entry]:
    entries = []
    for path in _recordings(folder):
        name = path.stem[: -len(COOKIE_THEFT)]
        entries.append(audio_entry(path, id=name, speaker=name))
    tables = [translated(rows, "split", {"dev": "test"}) for rows in folder.tables().values()]
    for row in (row for rows in tables for row in rows):
        if row.cells.get("age", "").endswith("*"):  # the organisers' stand-in for an unknown age
            row.cells["age"] = ""
    return folder.join(entries, tables)
