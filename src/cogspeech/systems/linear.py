"""Logistic or ridge regression on any vectors: the simple systems and most controls."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat

from cogspeech.systems.head import Head, Labelled, State, Task, Training, scaled
from cogspeech.training.folds import person_weights
from cogspeech.training.regression import C_VALUES, cross_predict_linear, fit_linear, penalty, predict_linear


class Linear(Head):
    is_linear: ClassVar = True

    c: PositiveFloat | None = None  # None chooses it inside each fold

    def choices(self) -> list[Head]:
        return [self] if self.c else [Linear(c=c) for c in C_VALUES]

    def fit(self, data: Training) -> State:
        return fit_linear(
            data.rows, data.targets, data.classes, data.weights, penalty(self.c or 1, data.classes, data.rows.shape[1])
        )

    def predict(self, state: State, rows: np.ndarray) -> np.ndarray:
        return predict_linear(state, rows)

    def cross_predict_all(self, candidates: Sequence[Any], task: Task, data: Labelled, folds: np.ndarray) -> np.ndarray:
        _, rows = scaled(data, task)
        penalties = np.array([penalty(each.c or 1, task.classes, rows.shape[1]) for each in candidates])
        return cross_predict_linear(rows, data.targets, task.classes, person_weights(data.speakers), penalties, folds)
