"""Logistic or ridge regression, as plain arrays of weights."""

import numpy as np


def fit_linear(
    rows: np.ndarray, targets: np.ndarray, classes: int, c: float, ridge_penalty: float
) -> dict[str, np.ndarray]:
    """`weight` is (outputs, columns). Without columns, this is the classes' shares or the mean."""
    weight, bias = np.zeros((classes or 1, rows.shape[1])), np.zeros(classes or 1)
    if not classes and not rows.shape[1]:
        bias[:] = targets.mean()
    elif not classes:
        from sklearn.linear_model import Ridge

        ridge = Ridge(alpha=ridge_penalty / c).fit(rows, targets)
        weight[:], bias[:] = ridge.coef_, ridge.intercept_
    else:
        seen = np.unique(targets).astype(int)
        bias[:] = np.log(np.bincount(targets.astype(int), minlength=classes) + 1e-9)
        if rows.shape[1] and len(seen) > 1:
            from sklearn.linear_model import LogisticRegression

            logistic = LogisticRegression(C=c, class_weight="balanced", max_iter=2000).fit(rows, targets.astype(int))
            bias[seen] = 0
            fitted = seen[-len(logistic.coef_) :]  # of two classes, only the second has coefficients
            weight[fitted], bias[fitted] = logistic.coef_, logistic.intercept_
    return {"weight": weight, "bias": bias}


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def predict_linear(state: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    outputs = rows @ state["weight"].T + state["bias"]
    return outputs if outputs.shape[1] == 1 else softmax(outputs)
