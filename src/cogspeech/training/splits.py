"""The parts of a corpus that every system is fitted on: the folds, and the whole training set."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cogspeech.corpus.records import Corpus, Recording
from cogspeech.corpus.tables import column_name
from cogspeech.errors import UserError, counted
from cogspeech.settings import Settings
from cogspeech.study.params import SplitParams
from cogspeech.systems.head import Example, Labelled
from cogspeech.training.folds import assign_folds

FULL = "full"


class Split(Settings):
    """Recordings to train on and recordings to predict: a fold, or the whole training set and the test set."""

    name: str
    repeat: int
    train: list[str]
    held_out: list[str]


def ranks(recordings: Sequence[Recording], numeric: bool) -> np.ndarray:
    """An order in which neighbours are alike: by each covariate that is a name, then by sex, age and the other numbers.

    A numeric target is balanced first, so there only the names count.
    """
    columns = sorted(
        {column for r in recordings for column in r.covariates}, key=lambda column: (column != "site", column)
    )

    def likeness(recording: Recording) -> tuple[object, ...]:
        known = [recording.covariates.get(column) for column in columns]
        names = [recording.audio.language, *(value if isinstance(value, str) else "" for value in known)]
        numbers = [recording.age or 0, *(value if isinstance(value, float) else 0 for value in known)]
        return (names,) if numeric else (names, recording.sex or "", numbers)

    each = list(map(likeness, recordings))
    order = sorted(range(len(each)), key=each.__getitem__)
    return np.cumsum([0, *(each[a] != each[b] for a, b in pairwise(order))])[np.argsort(order)]


def labelled(recordings: Sequence[Recording], examples: Sequence[Example], numeric: bool) -> Labelled:
    speakers = np.unique([recording.speaker for recording in recordings], return_inverse=True)[1]
    return Labelled(examples, np.array([r.target for r in recordings], float), speakers, ranks(recordings, numeric))


def _by_covariate(corpus: Corpus, column: str) -> np.ndarray:
    """A person who was seen at two sites is held out with the commoner."""
    training = corpus.labelled("train")
    seen: dict[str, Counter[str | float]] = defaultdict(Counter)
    if lacking := [recording.id for recording in training if column not in recording.context]:
        raise UserError(
            f'split.by is "{column}", but there is none for {counted(len(lacking), "recording")}, such as {lacking[0]}'
        )
    for recording in training:
        seen[recording.speaker][recording.context[column]] += 1
    levels, folds = np.unique([str(seen[r.speaker].most_common(1)[0][0]) for r in training], return_inverse=True)
    if len(levels) < 2:
        raise UserError(f'split.by is "{column}", but every training speaker has the same one')
    for fold, level in enumerate(levels):
        others = {recording.target for recording, own in zip(training, folds, strict=True) if own != fold}
        if corpus.classes and len(others) < len(corpus.classes):
            raise UserError(f'split.by is "{column}", but without {level} a whole class is missing from training')
    return folds[None]


def fold_table(corpus: Corpus, params: SplitParams) -> np.ndarray:
    """(repeats, training recordings)"""
    if (column := column_name(params.by)) != "speaker":
        return _by_covariate(corpus, column)
    data = labelled(corpus.labelled("train"), [], numeric := not corpus.classes)
    seeds = (f"{params.seed} {repeat}" for repeat in range(params.repeats))
    return np.array(
        [assign_folds(data.speakers, data.targets, numeric, params.folds, seed, data.ranks) for seed in seeds]
    )


def make_splits(corpus: Corpus, params: SplitParams) -> list[Split]:
    ids = np.array([recording.id for recording in corpus.labelled("train")])
    if not len(ids):
        return []
    splits = [
        Split(
            name=f"repeat{repeat}-fold{fold}",
            repeat=repeat,
            train=ids[folds != fold].tolist(),
            held_out=ids[folds == fold].tolist(),
        )
        for repeat, folds in enumerate(fold_table(corpus, params))
        for fold in np.unique(folds)
    ]
    test = [recording.id for recording in corpus.recordings if recording.split == "test"]
    return [*splits, Split(name=FULL, repeat=0, train=ids.tolist(), held_out=test)]
