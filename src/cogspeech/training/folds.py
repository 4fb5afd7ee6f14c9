"""Folds by speaker, stratified by the target, and the one way of predicting across them."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import mean, multimode
from typing import Any, TypeVar

import numpy as np

INNER_FOLDS = 5
Candidate = TypeVar("Candidate")
Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from the indices to train on and to predict


def _strata(speakers: np.ndarray, targets: np.ndarray, numeric: bool, size: int, rng: random.Random) -> list[list[Any]]:
    """Shuffled speakers, by their commonest class or in groups of `size` with neighbouring values."""
    own = defaultdict(list)
    for speaker, target in zip(speakers.tolist(), targets.tolist(), strict=True):
        own[speaker].append(target)
    people = sorted(own)
    rng.shuffle(people)
    if numeric:
        people.sort(key=lambda speaker: mean(own[speaker]))
        groups = [people[start : start + size] for start in range(0, len(people), size)]
        return [rng.sample(group, len(group)) for group in groups]
    by_class = defaultdict(list)
    for speaker in people:
        by_class[max(multimode(own[speaker]))].append(speaker)
    return [by_class[index] for index in sorted(by_class)]


def assign_folds(speakers: np.ndarray, targets: np.ndarray, numeric: bool, folds: int, seed: str) -> np.ndarray:
    """Each recording's fold."""
    strata = _strata(speakers, targets, numeric, folds, random.Random(seed))
    fold_of = {speaker: place % folds for place, speaker in enumerate(s for stratum in strata for s in stratum)}
    return np.array([fold_of[speaker] for speaker in speakers.tolist()], int)


def is_validation(speakers: np.ndarray, targets: np.ndarray, numeric: bool, share: float, seed: int) -> np.ndarray:
    """Each stratum keeps at least one speaker for training."""
    strata = _strata(speakers, targets, numeric, 20, random.Random(seed)) if share else []
    return np.isin(speakers, [one for s in strata for one in s[: min(max(1, round(share * len(s))), len(s) - 1)]])


def cross_predict(predict: Predict, folds: np.ndarray) -> np.ndarray:
    """(recordings, outputs), each from a fit that saw none of its fold."""
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    predictions = [predict(np.setdiff1d(np.arange(len(folds)), rows), rows) for rows in held_out]
    return np.concatenate(predictions)[np.concatenate(held_out).argsort()]


def best_of(
    candidates: Sequence[Candidate],
    predict: Callable[[Candidate, np.ndarray, np.ndarray], np.ndarray],
    speakers: np.ndarray,
    targets: np.ndarray,
    numeric: bool,
) -> Candidate:
    """The one with the least log loss, or squared error, in folds within the training speakers."""
    folds = assign_folds(speakers, targets, numeric, INNER_FOLDS, "inner")
    if len(candidates) == 1 or not folds.any():
        return candidates[0]

    def loss(candidate: Candidate) -> float:
        found = cross_predict(lambda train, held_out: predict(candidate, train, held_out), folds)
        if numeric:
            return float(((found[:, 0] - targets) ** 2).sum())
        return float(-np.log(found[np.arange(len(targets)), targets.astype(int)].clip(1e-3)).sum())

    return min(candidates, key=loss)
