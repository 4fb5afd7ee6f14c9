"""One head on some examples. Any choice among its settings, and its calibration, are made inside them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cogspeech.systems.head import Example, Fitted, Head, Labelled, Task
from cogspeech.training.calibration import Calibration
from cogspeech.training.folds import INNER_FOLDS, cross_predict, least_loss


@dataclass(frozen=True)
class Best:
    index: int  # among the candidates
    fitted: Fitted
    calibration: Calibration

    def predict(self, examples: Sequence[Example]) -> np.ndarray:
        return self.calibration(self.fitted.predict(examples))


def _train(head: Head, task: Task, data: Labelled) -> Fitted:
    random.seed(task.seed)  # for a head that draws on the global generators
    np.random.seed(task.seed)
    return head.train(task, data)


def raw_predictions(head: Head, task: Task, data: Labelled, folds: np.ndarray) -> np.ndarray:
    def predict(train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        return _train(head, task, data.select(train)).predict(data.select(held_out).examples)

    return cross_predict(predict, folds)


def fit_best(candidates: Sequence[Head], task: Task, data: Labelled) -> Best:
    """A network with nothing to choose is spared the inner folds. Its saved model is calibrated on the outer ones."""
    folds, index, inner = data.folds(task, INNER_FOLDS, "inner"), 0, None
    has_choice, first = len(candidates) > 1, candidates[0]
    if np.ptp(folds) and (has_choice or (task.classes and not first.uses_torch)):
        each = first.cross_predict_all(candidates, task, data, folds)
        each = np.array([raw_predictions(head, task, data, folds) for head in candidates]) if each is None else each
        index = least_loss(each, data.targets, data.weights(task))
        inner = each[index]
    return Best(
        index, _train(candidates[index], task, data), Calibration.of(data.targets, data.speakers, task.classes, inner)
    )


def held_out_predictions(
    candidates: Sequence[Head], task: Task, data: Labelled, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """The whole procedure in memory: each recording's prediction and, for classes, its fit's prior."""

    def predict(train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        best = fit_best(candidates, task, data.select(train))
        prior = np.tile(best.calibration.prior or [0.0], (len(held_out), 1))
        return np.stack([best.predict(data.select(held_out).examples), prior], 1)

    found = cross_predict(predict, folds)
    return found[:, 0], found[:, 1] if task.classes else None
