"""Attributions for any head on a vector, from its predictions alone."""

from collections.abc import Sequence

import numpy as np

from cogspeech.systems.head import VECTOR, Example, VectorFit
from cogspeech.training.calibration import Calibration, with_prior

ORDERS = 16  # each also reversed
CERTAINTY = 1e-3  # a forest may say 0 or 1, whose log-odds are infinite


def attribute(
    fits: Sequence[VectorFit], calibrations: Sequence[Calibration], row: np.ndarray, towards: int
) -> tuple[np.ndarray, float, float]:
    """Shapley values by sampling, and the outputs for the training mean and for the row.

    Columns change from the mean to the row one at a time, in random orders. So the parts add up exactly, and for a
    linear model each is its coefficient times its distance from the mean.
    """
    mean, rng = fits[0].scaling.mean, np.random.default_rng(0)
    row = np.where(np.isnan(row), mean, row)

    def output(fit: VectorFit, calibration: Calibration, rows: np.ndarray) -> np.ndarray:
        found = fit.predict([Example({VECTOR: each}) for each in rows])
        found = with_prior(calibration(found), calibration.prior)
        if not fit.task.classes:
            return found[:, 0]
        own, others = found[:, towards], np.delete(found, towards, 1).sum(1)
        return np.log(np.where(own > 0, own, CERTAINTY)) - np.log(np.where(others > 0, others, CERTAINTY))

    parts = np.zeros(len(row))
    for order in (
        order for _ in range(ORDERS) for drawn in [rng.permutation(len(row))] for order in (drawn, drawn[::-1])
    ):
        path = np.where(order.argsort() < np.arange(len(row) + 1)[:, None], row, mean)
        outputs = np.mean([output(*pair, path) for pair in zip(fits, calibrations, strict=True)], 0)
        parts[order] += np.diff(outputs) / (2 * ORDERS)
    return parts, float(outputs[0]), float(outputs[-1])
