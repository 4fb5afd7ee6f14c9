"""Metrics under many weightings of the recordings at once, which is what makes resampling cheap.

`weights` is (draws, recordings), and every result is (draws,). An undefined metric is NaN.
"""

import numpy as np

CLASS_METRICS = (
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "f1",
    "specificity",
    "macro_f1",
    "auc",
    "brier",
)
NUMBER_METRICS = ("rmse", "mae", "r")
LOWER_IS_BETTER = ("brier", "rmse", "mae")


def primary_metric(outputs: int) -> str:
    """The one on which systems are compared."""
    return "rmse" if outputs == 1 else "balanced_accuracy"


def _auc(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a positive outranks a negative, a tie counting half."""
    negatives = np.flatnonzero(~is_positive)
    negatives = negatives[np.argsort(scores[negatives])]
    below = np.zeros((len(negatives) + 1, len(weights)))
    np.cumsum(weights.T[negatives], axis=0, out=below[1:])
    lower, not_higher = (np.searchsorted(scores[negatives], scores[is_positive], side) for side in ("left", "right"))
    positives = weights.T[is_positive]
    return np.einsum("ij,ij->j", positives, below[lower] + below[not_higher]) / (2 * positives.sum(0) * below[-1])


def _class_metrics(truth: np.ndarray, chances: np.ndarray, weights: np.ndarray, ranked: bool) -> dict[str, np.ndarray]:
    classes = chances.shape[1]
    cells = np.eye(classes * classes)[truth * classes + chances.argmax(1)]
    confusion = (weights @ cells).reshape(-1, classes, classes)  # draw, actual, predicted
    right, actual, predicted = confusion.diagonal(axis1=1, axis2=2), confusion.sum(2), confusion.sum(1)
    total = actual.sum(1, keepdims=True)
    by_class = {
        "precision": np.nan_to_num(right / predicted),
        "recall": right / actual,
        "f1": np.nan_to_num(2 * right / (actual + predicted)),
        "specificity": (total - actual - predicted + right) / (total - actual),
    }
    reported = [1] if classes == 2 else list(range(classes))  # the positive class, or the mean over classes
    squared = ((chances - np.eye(classes)[truth]) ** 2)[:, reported].sum(1)
    return {
        "accuracy": right.sum(1) / total[:, 0],
        "balanced_accuracy": by_class["recall"].mean(1),
        **{name: values[:, reported].mean(1) for name, values in by_class.items()},
        "macro_f1": by_class["f1"].mean(1),
        **({"auc": np.mean([_auc(truth == c, chances[:, c], weights) for c in reported], 0)} if ranked else {}),
        "brier": weights @ squared / total[:, 0],
    }


def _number_metrics(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    x, y, error = truth - truth.mean(), predicted - predicted.mean(), predicted - truth
    columns = np.stack([error**2, abs(error), x, y, x * x, y * y, x * y], 1)
    mse, mae, mean_x, mean_y, xx, yy, xy = (weights @ columns).T / weights.sum(1)
    r = (xy - mean_x * mean_y) / np.sqrt((xx - mean_x**2) * (yy - mean_y**2))
    return {"rmse": np.sqrt(mse), "mae": mae, "r": r if np.ptp(predicted) and np.ptp(truth) else r * np.nan}


def metrics(
    truth: np.ndarray, predictions: np.ndarray, weights: np.ndarray | None = None, ranked: bool = True
) -> dict[str, np.ndarray]:
    """`predictions` is (recordings, outputs). Without `ranked` there is no AUC, which is most of the work."""
    weights = np.ones((1, len(truth))) if weights is None else weights
    with np.errstate(divide="ignore", invalid="ignore"):
        if predictions.shape[1] == 1:
            return _number_metrics(truth, predictions[:, 0], weights)
        return _class_metrics(truth.astype(int), predictions, weights, ranked)
