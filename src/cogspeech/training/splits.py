"""The parts of a corpus that every system is fitted on: the folds, and the whole training set."""

import numpy as np

from cogspeech.corpus.records import Corpus
from cogspeech.settings import Settings
from cogspeech.study.params import SplitParams
from cogspeech.training.folds import assign_folds

FULL = "full"


class Split(Settings):
    """Recordings to train on and recordings to predict: a fold, or the whole training set and the test set."""

    name: str
    repeat: int
    train: list[str]
    held_out: list[str]


def make_splits(corpus: Corpus, params: SplitParams) -> list[Split]:
    training = corpus.labelled("train")
    if not training:
        return []
    ids, speakers, targets = (np.array([getattr(r, name) for r in training]) for name in ("id", "speaker", "target"))
    splits = []
    for repeat in range(params.repeats):
        folds = assign_folds(speakers, targets, not corpus.classes, params.folds, f"{params.seed} {repeat}")
        for fold in range(params.folds):
            train, held_out = ids[folds != fold].tolist(), ids[folds == fold].tolist()
            splits.append(Split(name=f"repeat{repeat}-fold{fold}", repeat=repeat, train=train, held_out=held_out))
    test = [recording.id for recording in corpus.recordings if recording.split == "test"]
    return [*splits, Split(name=FULL, repeat=0, train=ids.tolist(), held_out=test)]
