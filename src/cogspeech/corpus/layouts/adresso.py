"""ADReSSo 2021: diagnosis/train/audio/{ad,cn}/adrso001.wav and test-dist/audio/adrsdt1.wav."""

import re
from dataclasses import replace
from pathlib import Path

from cogspeech.corpus.folder import Entry, Folder, audio_entry, translated
from cogspeech.corpus.values import AUDIO_SUFFIXES, stem

LABELS = {"cn": "control", "ad": "ad", "probablead": "ad"}
OTHER_TASK = "progression"
PERSON_COLUMNS = ("id", "speaker", "age", "sex")


def _recordings(folder: Folder) -> list[Path]:
    paths = (path for path in folder.find(AUDIO_SUFFIXES, under="audio") if OTHER_TASK not in folder.parents(path))
    return [path for path in paths if re.fullmatch(r"adrs(o|dt)\d+", stem(path.name))]


def matches(folder: Folder) -> bool:
    return any(folder.parents(path)[-1] in LABELS or "dt" in stem(path.name) for path in _recordings(folder))


def read(folder: Folder) -> list[Entry]:
    segmentations = folder.find({".csv"}, under="segmentation")
    times = folder.by_stem(path for path in segmentations if OTHER_TASK not in folder.parents(path))
    entries = []
    for path in _recordings(folder):
        split = "test" if stem(path.name).startswith("adrsdt") else "train"
        entry = audio_entry(path, label=LABELS.get(folder.parents(path)[-1], ""), split=split)
        entry.segmentation, entry.turns_may_overrun = times.get(stem(path.name)), True
        entries.append(entry)

    present = {stem(entry.cells["id"]) for entry in entries}
    tables = []
    for rows in folder.tables(skip=["segmentation", OTHER_TASK]).values():
        if "speaker" in rows[0].cells:  # dx-mmse.csv, which also lists the test set under other names
            rows = [
                replace(row, cells={column: cell for column, cell in row.cells.items() if column in PERSON_COLUMNS})
                for row in rows
                if stem(row.cells["id"]) in present
            ]
        tables.append(translated(rows, "label", LABELS))
    entries = folder.join(entries, tables)
    if any("speaker" in entry.cells for entry in entries):
        for entry in entries:
            entry.cells["speaker"] = entry.cells.get("speaker") or entry.cells["id"]
    return entries
