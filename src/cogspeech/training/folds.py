"""Folds by speaker, each person's weight, and the one way of predicting across folds."""

import random
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean, multimode
from typing import Any

import numpy as np

INNER_FOLDS = 5
Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from the indices to train on and to predict


def person_weights(speakers: np.ndarray) -> np.ndarray:
    """Each person's rows add up to 1."""
    _, owner, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    return 1 / counts[owner]


def balanced(weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The same total, shared equally among the classes that have any."""
    totals = np.bincount(targets.astype(int), weights)
    return weights * weights.sum() / (np.count_nonzero(totals) * np.maximum(totals, 1e-12)[targets.astype(int)])


def _lines(
    speakers: np.ndarray, targets: np.ndarray, numeric: bool, ranks: np.ndarray, rng: random.Random
) -> list[list[Any]]:
    """A line of people for each class, sorted by rank and otherwise shuffled.

    A number has one line, sorted by value.
    """
    own, rank = defaultdict(list), dict(zip(speakers.tolist()[::-1], ranks.tolist()[::-1], strict=True))
    for speaker, target in zip(speakers.tolist(), targets.tolist(), strict=True):
        own[speaker].append(target)
    people = sorted(own)
    rng.shuffle(people)
    if numeric:
        return [sorted(people, key=lambda speaker: (rank[speaker], fmean(own[speaker])))]
    by_class = defaultdict(list)
    for speaker in sorted(people, key=rank.__getitem__):
        by_class[max(multimode(own[speaker]))].append(speaker)
    return [by_class[index] for index in sorted(by_class)]


def assign_folds(
    speakers: np.ndarray, targets: np.ndarray, numeric: bool, folds: int, seed: str, ranks: np.ndarray | None = None
) -> np.ndarray:
    """Each recording's fold. `ranks` orders people so that neighbours are alike in site, sex and age.

    The classes are dealt in step, so a person and their matched partner are held out together. Otherwise the partner
    would teach the model the wrong label for that age.
    """
    rng = random.Random(seed)
    lines = _lines(speakers, targets, numeric, np.zeros(len(speakers)) if ranks is None else ranks, rng)
    deals = [rng.sample(range(folds), folds) for _ in range(max(map(len, lines)) // folds + 1)]
    fold_of = {speaker: deals[place // folds][place % folds] for line in lines for place, speaker in enumerate(line)}
    return np.array([fold_of[speaker] for speaker in speakers.tolist()], int)


def is_validation(speakers: np.ndarray, targets: np.ndarray, numeric: bool, share: float, seed: int) -> np.ndarray:
    """Each class, or each run of 20 neighbouring values, keeps at least one speaker for training."""
    rng = random.Random(seed)
    strata = _lines(speakers, targets, numeric, np.zeros(len(speakers)), rng) if share else []
    if numeric and share:
        runs = [strata[0][start : start + 20] for start in range(0, len(strata[0]), 20)]
        strata = [rng.sample(run, len(run)) for run in runs]
    return np.isin(speakers, [one for s in strata for one in s[: min(max(1, round(share * len(s))), len(s) - 1)]])


def cross_predict(predict: Predict, folds: np.ndarray) -> np.ndarray:
    """(recordings, ...), each from a fit that saw none of its fold."""
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    predictions = [predict(np.flatnonzero(folds != folds[rows[0]]), rows) for rows in held_out]
    return np.concatenate(predictions)[np.concatenate(held_out).argsort()]


def least_loss(predictions: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> int:
    """Of (candidates, recordings, outputs), by log loss or squared error."""
    if predictions.shape[-1] == 1:
        return int(((predictions[..., 0].clip(targets.min(), targets.max()) - targets) ** 2 @ weights).argmin())
    return int((np.log(predictions[:, np.arange(len(targets)), targets.astype(int)].clip(1e-3)) @ weights).argmax())
