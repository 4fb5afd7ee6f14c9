"""Pitt: {Control,Dementia}/cookie/001-0.cha, with the media under a root of their own."""

import re
from collections.abc import Collection
from pathlib import Path

from cogspeech.corpus.folder import Entry, Folder, audio_entry
from cogspeech.corpus.transcripts import read_chat
from cogspeech.corpus.values import AUDIO_SUFFIXES, stem
from cogspeech.errors import UserError

GROUPS = {"control", "dementia"}
OTHER_TASKS = {"fluency", "recall", "sentence"}  # they reuse the Cookie Theft files' names


def _cookie_files(folder: Folder, suffixes: Collection[str]) -> list[Path]:
    return [
        path
        for path in folder.find(suffixes)
        if re.fullmatch(r"\d+-\d+", stem(path.name))
        and GROUPS & set(folder.parents(path))
        and not OTHER_TASKS & set(folder.parents(path)[1:])
    ]


def matches(folder: Folder) -> bool:
    return bool(_cookie_files(folder, {".cha", *AUDIO_SUFFIXES}))


def read(folder: Folder) -> list[Entry]:
    transcripts = folder.by_stem(_cookie_files(folder, {".cha"}))
    media = folder.by_stem(_cookie_files(folder, AUDIO_SUFFIXES))
    if not transcripts or not media:
        raise UserError(
            f"{folder.root} has Pitt's {'media' if media else 'transcripts'} only. "
            "Point corpus.path at a folder that holds both the transcripts and the media."
        )
    entries = []
    for name, path in sorted((transcripts | media).items()):
        entry = audio_entry(path, speaker=name.partition("-")[0])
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
