"""ADReSS 2020: Full_wave_enhanced_audio/{cc,cd}/S001.wav, CHAT transcripts and `;` tables."""

from cogspeech.corpus.folder import Entry, Folder, audio_entry, translated
from cogspeech.corpus.values import AUDIO_SUFFIXES, stem

RECORDINGS = "full_wave_enhanced_audio"  # beside it lie thousands of chunks, which are not recordings
FOLDER_LABELS = {"cc": "control", "cd": "ad"}


def matches(folder: Folder) -> bool:
    return bool(folder.find(AUDIO_SUFFIXES, under=RECORDINGS))


def read(folder: Folder) -> list[Entry]:
    transcripts = folder.by_stem(folder.find({".cha"}, under="transcription"))
    entries = []
    for path in folder.find(AUDIO_SUFFIXES, under=RECORDINGS):
        label = FOLDER_LABELS.get(folder.parents(path)[-1], "")
        entry = audio_entry(path, label=label, split="train" if label else "test", speaker=stem(path.name))
        entry.transcript = transcripts.get(stem(path.name))
        entries.append(entry)
    tables = (translated(rows, "sex", {"0": "m", "1": "f"}) for rows in folder.tables().values())
    return folder.join(entries, [translated(rows, "label", {"0": "control", "1": "ad"}) for rows in tables])
