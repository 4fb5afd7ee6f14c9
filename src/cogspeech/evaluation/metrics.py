"""Metrics under many weightings of the people at once, which is what makes resampling cheap.

`weights` is (draws, people), and every result is (draws,). An undefined metric is NaN.
"""

from dataclasses import dataclass

import numpy as np

from cogspeech.training.calibration import decisions, with_prior

LOWER_IS_BETTER = ("brier", "rmse", "mae")


@dataclass(frozen=True)
class Clinic:
    """The setting for which a test of two classes is judged."""

    specificity: float = 0.9
    prevalence: float = 0.1


@dataclass(frozen=True)
class Imagined:
    """Weights that are added in each draw, so that a perfect score still has an interval."""

    cells: np.ndarray  # (draws, actual, predicted)
    pairs: np.ndarray  # (2, draws): the shares of pairs that are added in the right order, and in the wrong one


def primary_metric(outputs: int) -> str:
    """The one on which systems are compared."""
    return "rmse" if outputs == 1 else "balanced_accuracy"


def _pairs(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of the pairs in which the positive outranks the negative, a tie counting half, and of all pairs."""
    negatives = np.flatnonzero(~is_positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.zeros((len(negatives) + 1, weights.shape[1]))
    np.cumsum(weights[negatives], axis=0, out=below[1:])
    lower, not_higher = (np.searchsorted(scores[negatives], scores[is_positive], side) for side in ("left", "right"))
    positives = weights[is_positive]
    return np.array(
        [np.einsum("ij,ij->j", positives, below[lower] + below[not_higher]) / 2, positives.sum(0) * below[-1]]
    )


def _auc(
    is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, folds: np.ndarray, added: np.ndarray
) -> np.ndarray:
    """Pairs are taken within folds, since two fits' outputs are not on one scale."""
    mixed = np.intersect1d(folds[is_positive], folds[~is_positive])
    within = [folds == fold for fold in mixed] or [np.ones(len(folds), bool)]
    right, total = np.sum([_pairs(is_positive[rows], scores[rows].round(12), weights.T[rows]) for rows in within], 0)
    return (right / total + added[0]) / (1 + added.sum(0))


def _sensitivity_at(specificity: float, is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At the lowest threshold that keeps this specificity."""
    negatives = np.flatnonzero(~is_positive)
    negatives = negatives[np.argsort(scores[negatives])]
    if not len(negatives):
        return np.full(len(weights), np.nan)
    passed = weights[:, negatives].cumsum(1)
    thresholds = scores[negatives][(passed >= (specificity - 1e-9) * passed[:, -1:]).argmax(1)]
    return (weights[:, is_positive] * (scores[is_positive] > thresholds[:, None])).sum(1) / weights[:, is_positive].sum(
        1
    )


def _number_metrics(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    x, y, error = truth - truth.mean(), predicted - predicted.mean(), predicted - truth
    columns = np.stack([error**2, abs(error), x, y, x * x, y * y, x * y], 1)
    mse, mae, mean_x, mean_y, xx, yy, xy = (weights @ columns).T / weights.sum(1)
    r = (xy - mean_x * mean_y) / np.sqrt((xx - mean_x**2) * (yy - mean_y**2))
    return {"rmse": np.sqrt(mse), "mae": mae, "r": r if np.ptp(predicted) and np.ptp(truth) else r * np.nan}


@np.errstate(divide="ignore", invalid="ignore")
def metrics(
    truth: np.ndarray,
    predictions: np.ndarray,
    weights: np.ndarray | None = None,
    ranked: bool = True,
    *,
    folds: np.ndarray | None = None,
    prior: np.ndarray | None = None,
    clinic: Clinic | None = None,
    imagined: Imagined | None = None,
) -> dict[str, np.ndarray]:
    """`predictions` is (people, outputs).

    Without `ranked`, the metrics that sort are left out: they are most of the work.
    """
    weights = np.ones((1, len(truth))) if weights is None else weights
    if (classes := predictions.shape[1]) == 1:
        return _number_metrics(truth, predictions[:, 0], weights)
    truth = truth.astype(int)
    cells = np.eye(classes * classes)[truth * classes + decisions(predictions, prior)]
    confusion = (weights @ cells).reshape(-1, classes, classes) + (imagined.cells if imagined else 0)
    right, actual, predicted = confusion.diagonal(axis1=1, axis2=2), confusion.sum(2), confusion.sum(1)
    total = actual.sum(1, keepdims=True)
    by_class = {
        "precision": np.nan_to_num(right / predicted),
        "recall": right / actual,
        "f1": np.nan_to_num(2 * right / (actual + predicted)),
        "specificity": (total - actual - predicted + right) / (total - actual),
    }
    reported = [1] if classes == 2 else list(range(classes))  # the positive class, or the mean over classes
    found = {
        "accuracy": right.sum(1) / total[:, 0],
        "balanced_accuracy": by_class["recall"].mean(1),
        **{name: values[:, reported].mean(1) for name, values in by_class.items()},
        "macro_f1": by_class["f1"].mean(1),
    }
    if ranked:
        folds, added = (
            np.zeros(len(truth)) if folds is None else folds,
            imagined.pairs if imagined else np.zeros((2, 1)),
        )
        found["auc"] = np.mean([_auc(truth == c, predictions[:, c], weights, folds, added) for c in reported], 0)
    squared = ((with_prior(predictions, prior) - np.eye(classes)[truth]) ** 2)[:, reported].sum(1)
    found["brier"] = weights @ squared / weights.sum(1)
    if ranked and clinic and classes == 2:
        ill, well = clinic.prevalence, 1 - clinic.prevalence
        hits, passes = ill * found["recall"], well * found["specificity"]
        at_fixed = _sensitivity_at(clinic.specificity, truth == 1, predictions[:, 1].round(12), weights)
        added = imagined.cells[:, 1] / actual[:, 1:] if imagined else np.zeros((1, 2))
        found["sensitivity_at_specificity"] = at_fixed * (1 - added.sum(1)) + added[:, 1]
        found |= {"ppv": hits / (hits + well - passes), "npv": passes / (passes + ill - hits)}
    return found
