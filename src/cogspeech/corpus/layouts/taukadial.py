"""TAUKADIAL 2024: {train,test}/taukdial-001-1.wav, three recordings a speaker, in two languages."""

import re

from cogspeech.corpus.folder import Entry, Folder, audio_entry
from cogspeech.corpus.values import AUDIO_SUFFIXES, MIXED_LANGUAGES, stem

NAME = re.compile(r"taukdial-(\d+)-(\d+)")


def matches(folder: Folder) -> bool:
    return any(NAME.fullmatch(stem(path.name)) for path in folder.find(AUDIO_SUFFIXES))


def read(folder: Folder) -> list[Entry]:
    entries = []
    for path in folder.find(AUDIO_SUFFIXES):
        if name := NAME.fullmatch(stem(path.name)):
            split = "test" if folder.parents(path)[-1].endswith("test") else "train"
            entries.append(audio_entry(path, speaker=name[1], split=split, task=name[2], language=MIXED_LANGUAGES))
    return folder.join(entries, folder.tables().values())
