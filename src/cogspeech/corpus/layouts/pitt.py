"""Pitt: {Control,Dementia}/cookie/001-0.cha, with the media under a root of their own."""

import re
from collections.abc import Collection
from pathlib import Path

from cogspeech.corpus.folder import Entry, Folder, audio_entry
from cogspeech.corpus.transcripts import read_chat
from cogspeech.corpus.values import AUDIO_SUFFIXES, stem
from cogspeech.errors import UserError

GROUPS = {"control", "dementia"}
COOKIE_THEFT = "cookie"
OTHER_TASKS = ("fluency", "recall", "sentence")  # they reuse the Cookie Theft files' names


def _files(folder: Folder, suffixes: Collection[str], task: str) -> list[Path]:
    return [
        path
        for path in folder.find(suffixes)
        if re.fullmatch(r"\d+-\d+", stem(path.name))
        and GROUPS & set(folder.parents(path))
        and task == next((other for other in OTHER_TASKS if other in folder.parents(path)[1:]), COOKIE_THEFT)
    ]


def matches(folder: Folder) -> bool:
    return bool(_files(folder, {".cha", *AUDIO_SUFFIXES}, COOKIE_THEFT))


def read(folder: Folder) -> list[Entry]:
    return [entry for task in (COOKIE_THEFT, *OTHER_TASKS) for entry in _read_task(folder, task)]


def _read_task(folder: Folder, task: str) -> list[Entry]:
    transcripts, media = (folder.by_stem(_files(folder, suffixes, task)) for suffixes in ({".cha"}, AUDIO_SUFFIXES))
    if task == COOKIE_THEFT and not (transcripts and media):
        raise UserError(
            f"{folder.root} has Pitt's {'media' if media else 'transcripts'} only. "
            "Point corpus.path at a folder that holds both the transcripts and the media."
        )
    entries = []
    for name, path in sorted((transcripts | media).items()):
        speaker, _, visit = name.partition("-")
        id = name if task == COOKIE_THEFT else f"{name}-{task}"
        entry = audio_entry(path, id=id, speaker=speaker, visit=visit, task=task)
        entry.audio, entry.transcript = media.get(name), transcripts.get(name)
        try:
            if entry.audio is None or entry.transcript is None:
                raise UserError(f"{path}: has no {'transcript' if entry.audio else 'recording'}")
            header = read_chat(entry.transcript).header  # the folder is no guide to the diagnosis
            entry.origin = str(entry.transcript)
            entry.cells |= header | {"label": header["label"] or "undiagnosed"}
        except UserError as error:
            entry.faults.append(str(error))
        entries.append(entry)
    return entries
