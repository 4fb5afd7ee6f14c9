"""Logistic or ridge regression on any vectors: the simple systems and most controls."""

import numpy as np
from pydantic import PositiveFloat

from cogspeech.systems.head import Head, State, Training
from cogspeech.training.regression import fit_linear, predict_linear


class Linear(Head):
    c: PositiveFloat = 1.0

    def fit(self, data: Training) -> State:
        return fit_linear(data.rows, data.targets, data.classes, self.c, ridge_penalty=data.rows.shape[1])

    def predict(self, state: State, rows: np.ndarray) -> np.ndarray:
        return predict_linear(state, rows)

    def coefficients(self, state: State) -> np.ndarray:
        return state["weight"]
