"""One head on some examples, with any choice among its settings made inside them."""

import random
from collections.abc import Sequence

import numpy as np

from cogspeech.systems.head import Fitted, Head, Labelled, Task
from cogspeech.training.folds import best_of, cross_predict


def _train(head: Head, task: Task, data: Labelled) -> Fitted:
    random.seed(task.seed)  # for a head that draws on the global generators
    np.random.seed(task.seed)
    return head.train(task, data)


def fit_best(candidates: Sequence[Head], task: Task, data: Labelled) -> tuple[int, Fitted]:
    """Which candidate was chosen, and its fit on all of the data."""

    def predict(index: int, train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        return _train(candidates[index], task, data.select(train)).predict(data.select(held_out).examples)

    chosen = best_of(range(len(candidates)), predict, data.speakers, data.targets, numeric=not task.classes)
    return chosen, _train(candidates[chosen], task, data)


def held_out_predictions(candidates: Sequence[Head], task: Task, data: Labelled, folds: np.ndarray) -> np.ndarray:
    def predict(train: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        return fit_best(candidates, task, data.select(train))[1].predict(data.select(held_out).examples)

    return cross_predict(predict, folds)
