"""95% intervals and paired comparisons, by the Bayesian bootstrap over people (docs/evaluation.md)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from cogspeech.evaluation.metrics import LOWER_IS_BETTER, Clinic, Imagined, metrics, primary_metric
from cogspeech.settings import Settings
from cogspeech.training.folds import person_weights

DRAWS = 2000
PRIOR_PEOPLE = 0.5  # right, and as many wrong, in each class: Jeffreys' prior for its recall
SIGNIFICANT = 0.05
Z = NormalDist().inv_cdf(1 - SIGNIFICANT / 2)
T_EXCESS = (Z**2 + 1) / 4  # t's 97.5% point over the normal's is about 1 + this / degrees of freedom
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

    @property
    def is_clearly_better(self) -> bool:
        return self.is_better and self.p < SIGNIFICANT


@dataclass(frozen=True)
class ScoredSet:
    """The scored people. A system's `runs` for them are (repeats, seeds, people, outputs)."""

    truth: np.ndarray
    speakers: np.ndarray  # a person whose label changes has several rows
    outputs: int
    seed: int = 0
    folds: np.ndarray | None = None  # (repeats, people), under cross-validation
    fold_count: int = 1
    prior: np.ndarray | None = None  # (repeats, people, classes), of the fit that predicted each
    clinic: Clinic | None = None

    @cached_property
    def speaker_count(self) -> int:
        return len(set(self.speakers.tolist()))

    @cached_property
    def weights(self) -> np.ndarray:
        return person_weights(self.speakers)

    @cached_property
    def _drawn(self) -> np.ndarray:
        _, owner = np.unique(self.speakers, return_inverse=True)
        return np.random.default_rng(self.seed).exponential(size=(self.speaker_count, DRAWS))[owner].T * self.weights

    def _imagined(self, stream: int) -> Imagined:
        rng, classes = np.random.default_rng([self.seed, stream]), self.outputs
        shape = PRIOR_PEOPLE / np.where(np.eye(classes), 1, max(1, classes - 1))
        return Imagined(
            rng.gamma(shape, size=(DRAWS, classes, classes)),
            rng.gamma(PRIOR_PEOPLE, size=(2, DRAWS)) / (2 * self.speaker_count),
        )

    def _metrics(
        self, runs: np.ndarray, weights: np.ndarray, ranked: bool, imagined: Imagined | None = None
    ) -> dict[str, np.ndarray]:
        """(repeats, seeds, draws) for each metric."""

        def of(repeat: int, run: np.ndarray) -> dict[str, np.ndarray]:
            folds, prior = (
                None if values is None else values[repeat % len(values)] for values in (self.folds, self.prior)
            )
            return metrics(
                self.truth, run, weights, ranked, folds=folds, prior=prior, clinic=self.clinic, imagined=imagined
            )

        each = [[of(repeat, run) for run in seeds] for repeat, seeds in enumerate(runs)]
        return {name: np.array([[run[name] for run in seeds] for seeds in each]) for name in each[0][0]}

    def _by_seed(self, runs: np.ndarray, ranked: bool) -> dict[str, np.ndarray]:
        return {name: values.mean((0, 2)) for name, values in self._metrics(runs, self.weights[None], ranked).items()}

    def _small_sample(self, squared: np.ndarray) -> float:
        """What Student's t adds for a number. A few people make most of a squared error, so their count is Kish's."""
        by_person = abs(np.bincount(np.unique(self.speakers, return_inverse=True)[1], squared * self.weights)) + 1e-12
        n = max(by_person.sum() ** 2 / (by_person**2).sum(), 2)
        return float(np.sqrt((n + 1) / (n - 1)) * (1 + T_EXCESS / (n - 1)))

    def _squared_errors(self, runs: np.ndarray) -> np.ndarray:
        return ((runs[..., 0] - self.truth) ** 2).mean((0, 1))

    def _widened(
        self, draws: np.ndarray, estimate: float, by_seed: Sequence[np.ndarray], squared: np.ndarray
    ) -> np.ndarray:
        """(repeats, draws) -> (draws,), spread as the estimate would be if people, training and seeds were all new."""
        pooled, folds = draws.mean(0), self.fold_count
        # Nadeau and Bengio: any two folds' scores correlate by the share that a fold has of the people.
        variance = max(pooled.var(), draws.var(1).mean() * (1 + (folds - 1) / (folds * len(draws))))
        variance *= self._small_sample(squared) ** 2 if self.outputs == 1 else 1
        seeds = [(scores.var(ddof=1) / len(scores), len(scores) - 1) for scores in by_seed if np.ptp(scores)]
        if seeds:
            from scipy.special import stdtrit

            variance += sum(part for part, _ in seeds)
            freedom = variance**2 / sum(part**2 / degrees for part, degrees in seeds)  # Welch and Satterthwaite
            variance *= (stdtrit(freedom, 1 - SIGNIFICANT / 2) / Z) ** 2
        # About the median, since the imagined people have already moved that from the estimate.
        centre = np.median(pooled) if self.outputs > 1 else estimate
        return centre + (pooled - centre) * np.sqrt(variance / pooled.var()) if pooled.var() > 1e-20 else pooled

    def _spread(self, runs: np.ndarray, ranked: bool) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each metric that is defined, its value by seed and its draws."""
        by_seed, squared = self._by_seed(runs, ranked), self._squared_errors(runs)
        return {
            name: (by_seed[name], self._widened(draws.mean(1), by_seed[name].mean(), [by_seed[name]], squared))
            for name, draws in self._metrics(runs, self._drawn, ranked, self._imagined(1)).items()
            if np.isfinite(draws).all() and np.isfinite(by_seed[name]).all()
        }

    def scores(self, runs: np.ndarray, ranked: bool = True) -> dict[str, Score]:
        """Every metric that is defined for these people."""
        votes, scores = self._by_seed(runs.mean(1, keepdims=True), ranked) if runs.shape[1] > 1 else {}, {}
        for name, (by_seed, draws) in self._spread(runs, ranked).items():
            mean, (low, high) = by_seed.mean(), np.quantile(draws, [SIGNIFICANT / 2, 1 - SIGNIFICANT / 2])
            least, most = -1 if name == "r" else 0, np.inf if name in LOWER_IS_BETTER else 1
            scores[name] = Score(
                mean=mean,
                low=max(least, min(low, mean)),
                high=min(most, max(high, mean)),
                std=by_seed.std(ddof=1) if votes else None,
                vote=votes[name][0] if votes and np.isfinite(votes[name][0]) else None,
            )
        return scores

    def difference(self, runs: np.ndarray, reference: np.ndarray) -> Difference | None:
        """In the primary metric, with the same people drawn for both. None if a class is absent."""
        name = primary_metric(self.outputs)
        by_seed = [self._by_seed(each, False)[name] for each in (runs, reference)]
        if not np.isfinite(change := float(by_seed[0].mean() - by_seed[1].mean())):
            return None
        own, other = (
            self._metrics(each, self._drawn, False, self._imagined(stream))[name].mean(1)
            for stream, each in enumerate((runs, reference), 1)
        )
        draws = own - other if len(own) == len(other) else own - other.mean(0)
        squared = self._squared_errors(runs) - self._squared_errors(reference)
        return _difference(self._widened(draws, change, by_seed, squared), change, name)

    def above_chance(self, runs: np.ndarray, knowing_nothing: np.ndarray) -> Difference | None:
        """Chance is a constant for classes. For a number it is the error of the training mean."""
        if self.outputs == 1:
            return self.difference(runs, knowing_nothing)
        name, chance = primary_metric(self.outputs), 1 / self.outputs
        found = self._spread(runs, False).get(name)
        return _difference(found[1] - chance, found[0].mean() - chance, name) if found else None


def _difference(draws: np.ndarray, change: float, name: str) -> Difference:
    low, high = np.quantile(draws, [SIGNIFICANT / 2, 1 - SIGNIFICANT / 2])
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
