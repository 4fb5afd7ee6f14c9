"""95% intervals and paired comparisons, by the Bayesian bootstrap over speakers (docs/evaluation.md)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from cogspeech.evaluation.metrics import LOWER_IS_BETTER, metrics, primary_metric
from cogspeech.settings import Settings

DRAWS = 2000
PRIOR_SPEAKERS = 0.5  # right, and as many wrong, in each class: Jeffreys' prior for its recall
SIGNIFICANT = 0.05
T_EXCESS = (1.96**2 + 1) / 4  # t's 97.5% point over the normal's is about 1 + this / degrees of freedom


Rounded = Annotated[float, AfterValidator(lambda value: round(value, 5))]


class Score(Settings):
    mean: Rounded  # over seeds
    low: Rounded
    high: Rounded
    std: Rounded | None  # over seeds
    vote: Rounded | None  # of the seeds' mean prediction


class Difference(Settings):
    change: Rounded
    low: Rounded
    high: Rounded
    p: Rounded
    is_better: bool  # in its direction, whatever p is


@dataclass(frozen=True)
class ScoredSet:
    """The scored recordings. A system's `runs` for them are (repeats, seeds, recordings, outputs)."""

    truth: np.ndarray
    speakers: np.ndarray
    outputs: int
    seed: int = 0

    @cached_property
    def speaker_count(self) -> int:
        return len(set(self.speakers.tolist()))

    @cached_property
    def _weights(self) -> np.ndarray:
        """All of a speaker's recordings share one weight in each draw."""
        _, owner = np.unique(self.speakers, return_inverse=True)
        return np.random.default_rng(self.seed).exponential(size=(self.speaker_count, DRAWS))[owner].T

    def _draws(self, runs: np.ndarray, prior_seed: int, ranked: bool) -> dict[str, np.ndarray]:
        truth, weights, extra = self.truth, self._weights, np.zeros((0, 1))
        if self.outputs > 1:
            # Imagined speakers in every cell of the confusion matrix, so that no interval has zero width.
            actual, predicted = np.divmod(np.arange(self.outputs**2), self.outputs)
            shape = PRIOR_SPEAKERS / np.where(actual == predicted, 1, self.outputs - 1)
            prior = np.random.default_rng([self.seed, prior_seed]).gamma(shape[:, None], size=(len(shape), DRAWS))
            weights = np.concatenate([weights.T, prior * len(truth) / self.speaker_count]).T
            truth, extra = np.concatenate([truth, actual]), np.eye(self.outputs)[predicted]
        each = [metrics(truth, np.concatenate([run, extra]), weights, ranked) for run in np.concatenate(runs)]
        return {name: np.mean([values[name] for values in each], 0) for name in each[0]}

    def _squared_errors(self, runs: np.ndarray) -> np.ndarray:
        return ((runs[..., 0] - self.truth) ** 2).mean((0, 1))

    def _widened(self, draws: np.ndarray, estimate: float, squared: np.ndarray) -> np.ndarray:
        """A number has no prior to widen it, so it gets what Student's t adds for a small sample.

        A few speakers make most of a squared error, so the sample's size is Kish's effective one.
        """
        if self.outputs > 1:
            return draws
        by_speaker = abs(np.bincount(np.unique(self.speakers, return_inverse=True)[1], squared)) + 1e-12
        n = max(by_speaker.sum() ** 2 / (by_speaker**2).sum(), 2)
        return estimate + np.sqrt((n + 1) / (n - 1)) * (1 + T_EXCESS / (n - 1)) * (draws - estimate)

    def _points(self, runs: np.ndarray) -> dict[str, np.ndarray]:
        """(seeds,) for each metric, averaged over the repeats."""
        each = [[metrics(self.truth, run) for run in repeat] for repeat in runs]
        return {name: np.mean([[run[name][0] for run in repeat] for repeat in each], 0) for name in each[0][0]}

    def scores(self, runs: np.ndarray, ranked: bool = True) -> dict[str, Score]:
        """Every metric that is defined for these recordings."""
        by_seed, votes = self._points(runs), self._points(runs.mean(1, keepdims=True))
        scores = {}
        for name, draws in self._draws(runs, 1, ranked).items():
            mean = float(by_seed[name].mean())
            if np.isfinite([mean, *draws]).all():
                low, high = np.quantile(self._widened(draws, mean, self._squared_errors(runs)), [0.025, 0.975])
                least, most = (-1, 1) if name == "r" else (0, np.inf)
                several = len(by_seed[name]) > 1
                scores[name] = Score(
                    mean=mean,
                    low=max(least, min(low, mean)),
                    high=min(most, max(high, mean)),
                    std=by_seed[name].std(ddof=1) if several else None,
                    vote=votes[name][0] if several and np.isfinite(votes[name][0]) else None,
                )
        return scores

    def difference(self, runs: np.ndarray, reference: np.ndarray) -> Difference | None:
        """In the primary metric, with the same speakers drawn for both. None if a class is absent."""
        name = primary_metric(self.outputs)
        change = float(self._points(runs)[name].mean() - self._points(reference)[name].mean())
        if not np.isfinite(change):
            return None
        draws = self._draws(runs, 1, False)[name] - self._draws(reference, 2, False)[name]
        draws = self._widened(draws, change, self._squared_errors(runs) - self._squared_errors(reference))
        low, high = np.quantile(draws, [0.025, 0.975])
        tail = min((draws <= 0).sum(), (draws >= 0).sum())
        return Difference(
            change=change,
            low=min(low, change),
            high=max(high, change),
            p=min(1.0, 2 * (tail + 1) / (DRAWS + 1)),
            is_better=change < 0 if name in LOWER_IS_BETTER else change > 0,
        )


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for how many there are."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def corrected(differences: dict[str, Difference | None]) -> dict[str, Difference]:
    defined = {name: difference for name, difference in differences.items() if difference}
    p_values = holm([difference.p for difference in defined.values()])
    return {
        name: d.model_copy(update={"p": round(p, 5)}) for (name, d), p in zip(defined.items(), p_values, strict=True)
    }
