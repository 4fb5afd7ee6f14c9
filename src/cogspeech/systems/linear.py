"""Logistic or ridge regression on standardised inputs: the simple systems and every control."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cogspeech.features.text import tokens
from cogspeech.systems.specs import Spec
from cogspeech.training.inputs import Example

TRIED_C = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)
COUNTS_C = 10  # TF-IDF rows have length 1, where standardised ones have about sqrt(columns)


@dataclass(frozen=True)
class Linear:
    mean: np.ndarray
    scale: np.ndarray
    weight: np.ndarray  # (outputs, columns)
    bias: np.ndarray

    def standardise(self, rows: np.ndarray) -> np.ndarray:
        """A missing value becomes the training mean."""
        return np.nan_to_num((rows - self.mean) / self.scale)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        outputs = self.standardise(rows) @ self.weight.T + self.bias
        if outputs.shape[1] == 1:
            return outputs
        odds = np.exp(outputs - outputs.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)


def matrix(examples: Sequence[Example]) -> np.ndarray:
    return np.array([np.concatenate([np.zeros(0), *example.values.values()]) for example in examples])


def _fit(rows: np.ndarray, targets: np.ndarray, outputs: int, c: float, rescale: bool) -> Linear:
    columns = rows.shape[1]
    known = np.ma.masked_invalid(rows)
    mean, spread = np.ma.filled(known.mean(0), 0), np.ma.filled(known.std(0), 0)
    scale = np.where(rescale & (spread > 1e-6 * np.abs(mean)), spread, 1)
    model = Linear(mean, scale, np.zeros((outputs, columns)), np.zeros(outputs))
    seen = np.unique(targets).astype(int)
    if outputs == 1 and not columns:
        model.bias[:] = targets.mean()
    elif outputs == 1:
        from sklearn.linear_model import Ridge

        ridge = Ridge(alpha=(columns if rescale else 1) / c).fit(model.standardise(rows), targets)
        model.weight[:], model.bias[:] = ridge.coef_, ridge.intercept_
    else:
        model.bias[:] = np.log(np.bincount(targets.astype(int), minlength=outputs) + 1e-9)
        if columns and len(seen) > 1:
            from sklearn.linear_model import LogisticRegression

            logistic = LogisticRegression(C=c, class_weight="balanced", max_iter=2000)
            logistic.fit(model.standardise(rows), targets.astype(int))
            model.bias[seen] = 0
            fitted = seen[-len(logistic.coef_) :]  # of two classes, only the second has coefficients
            model.weight[fitted], model.bias[fitted] = logistic.coef_, logistic.intercept_
    return model


def fit_tuned(rows: np.ndarray, targets: np.ndarray, outputs: int, folds: np.ndarray) -> Linear:
    """With the penalty that predicts held-out folds best. Without a signal, that leaves almost no weights."""

    def loss(c: float) -> float:
        total = 0.0
        for is_held in (folds == fold for fold in np.unique(folds) if (folds != fold).any()):
            predicted = _fit(rows[~is_held], targets[~is_held], outputs, c, True).predict(rows[is_held])
            truth = targets[is_held]
            if outputs == 1:
                total += ((predicted[:, 0] - truth) ** 2).sum()
            else:
                total -= np.log(predicted[np.arange(len(truth)), truth.astype(int)] + 1e-9).sum()
        return total

    return _fit(rows, targets, outputs, min(TRIED_C, key=loss), True)


def _word_counts(train: Sequence[Example], held_out: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = [example.values["counts"] for example in (*train, *held_out)]
    rows = np.zeros((len(texts), 0))
    if any(map(tokens, texts[: len(train)])):
        vectoriser = TfidfVectorizer(analyzer=tokens, sublinear_tf=True, max_features=2000)
        rows = vectoriser.fit(texts[: len(train)]).transform(texts).toarray()
    return rows[: len(train)], rows[len(train) :]


def fit_linear(
    spec: Spec, train: Sequence[Example], targets: np.ndarray, held_out: Sequence[Example]
) -> tuple[Linear, np.ndarray]:
    """The model, and its (held_out, outputs) predictions."""
    is_text = spec.inputs == ["counts"]
    rows, new_rows = _word_counts(train, held_out) if is_text else (matrix(train), matrix(held_out))
    model = _fit(rows, targets, spec.outputs, (spec.c or 1) * (COUNTS_C if is_text else 1), rescale=not is_text)
    return model, model.predict(new_rows.reshape(len(held_out), rows.shape[1]))
