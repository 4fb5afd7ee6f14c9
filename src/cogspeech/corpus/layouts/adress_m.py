"""ADReSS-M 2023: English train/adrso001.mp3, Greek test-gr/madrs001.wav, and groundtruth tables."""

import re

from cogspeech.corpus.folder import Entry, Folder, audio_entry
from cogspeech.corpus.values import AUDIO_SUFFIXES, folded, stem

SAMPLES = ("sample", "sample-gr")


def matches(folder: Folder) -> bool:
    names = (folded(path.name) for path in folder.files)
    return any(name == "training-groundtruth.csv" or name.startswith("madrs") for name in names)


def read(folder: Folder) -> list[Entry]:
    entries = []
    for path in folder.find(AUDIO_SUFFIXES):
        name = re.fullmatch(r"(adrso|madrs)\D*\d+", stem(path.name))
        if name and not set(SAMPLES) & set(folder.parents(path)[1:]):
            split, language = ("test", "el") if name[1] == "madrs" else ("train", "en")
            entries.append(audio_entry(path, split=split, language=language))
    return folder.join(entries, folder.tables(skip=SAMPLES).values())
