"""PROCESS 2025: Process-rec-001/Process-rec-001__CTD.wav (and two other tasks) and dem-info.csv."""

from pathlib import Path

from cogspeech.corpus.folder import Entry, Folder, audio_entry, translated
from cogspeech.corpus.values import AUDIO_SUFFIXES, stem

TASKS = ("ctd", "sft", "pft")  # Cookie Theft, semantic fluency and phonemic fluency


def _recordings(folder: Folder, task: str) -> list[Path]:
    return [path for path in folder.find(AUDIO_SUFFIXES) if stem(path.name).endswith(f"__{task}")]


def matches(folder: Folder) -> bool:
    return bool(_recordings(folder, TASKS[0]))


def read(folder: Folder) -> list[Entry]:
    tables = [translated(rows, "split", {"dev": "test"}) for rows in folder.tables().values()]
    for row in (row for rows in tables for row in rows):
        if row.cells.get("age", "").endswith("*"):  # the organisers' stand-in for an unknown age
            row.cells["age"] = ""
    entries = []
    for task in TASKS:
        people = {path: path.stem.rpartition("__")[0] for path in _recordings(folder, task)}
        for entry in folder.join([audio_entry(path, id=name, speaker=name) for path, name in people.items()], tables):
            entry.cells |= {"task": task, "id": entry.cells["id"] + ("" if task == TASKS[0] else f"__{task.upper()}")}
            entries.append(entry)
    return entries
