"""Splits by speaker, stratified by the target."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, multimode

from cogspeech.corpus.records import Corpus, Recording
from cogspeech.study.folder import read_json, write_json
from cogspeech.study.params import Section, SplitParams

FULL = "full"


class Part(Section):
    """Recordings to train on and recordings to predict: a fold, or the whole training set and the test set."""

    name: str
    repeat: int
    train: list[str]
    held_out: list[str]


def _strata(recordings: Sequence[Recording], numeric: bool, size: int, rng: random.Random) -> list[list[str]]:
    """Shuffled speakers, by their commonest class or in groups of `size` with neighbouring values."""
    targets = defaultdict(list)
    for recording in recordings:
        targets[recording.speaker].append(recording.target or 0)
    speakers = sorted(targets)
    rng.shuffle(speakers)
    if numeric:
        speakers.sort(key=lambda speaker: mean(targets[speaker]))
        groups = [speakers[start : start + size] for start in range(0, len(speakers), size)]
        return [rng.sample(group, len(group)) for group in groups]
    by_class = defaultdict(list)
    for speaker in speakers:
        by_class[max(multimode(targets[speaker]))].append(speaker)
    return [by_class[index] for index in sorted(by_class)]


def fold_of_speaker(recordings: Sequence[Recording], numeric: bool, folds: int, seed: str) -> dict[str, int]:
    strata = _strata(recordings, numeric, folds, random.Random(seed))
    dealt = (speaker for stratum in strata for speaker in stratum)
    return {speaker: position % folds for position, speaker in enumerate(dealt)}


def validation_speakers(recordings: Sequence[Recording], numeric: bool, share: float, seed: int) -> set[str]:
    """Each stratum keeps at least one speaker for training."""
    strata = _strata(recordings, numeric, 20, random.Random(seed)) if share else []
    return {speaker for s in strata for speaker in s[: min(max(1, round(share * len(s))), len(s) - 1)]}


def make_parts(corpus: Corpus, params: SplitParams) -> list[Part]:
    training = corpus.labelled("train")
    if not training:
        return []
    parts = []
    for repeat in range(params.repeats):
        fold_of = fold_of_speaker(training, not corpus.classes, params.folds, f"{params.seed} {repeat}")
        for fold in range(params.folds):
            train = [r.id for r in training if fold_of[r.speaker] != fold]
            held_out = [r.id for r in training if fold_of[r.speaker] == fold]
            parts.append(Part(name=f"repeat{repeat}-fold{fold}", repeat=repeat, train=train, held_out=held_out))
    test = [recording.id for recording in corpus.recordings if recording.split == "test"]
    return [*parts, Part(name=FULL, repeat=0, train=[r.id for r in training], held_out=test)]


def save_parts(parts: list[Part], path: Path) -> None:
    write_json(path, [part.model_dump() for part in parts])


def load_parts(path: Path) -> list[Part]:
    return [Part.model_validate(part) for part in read_json(path)]
