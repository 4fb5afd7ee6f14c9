"""Whether the intervals and tests hold, with every fold tuned and fitted again in every trial.

python -m benchmarks.simulations [--trials 600] [WORD...]

Only the cells whose names have one of the words are run. An interval covers if it holds the method's true score: its
mean on new people, over many training sets of a fold's size.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import joblib
import numpy as np

from cogspeech.corpus.records import Audio, Corpus, Recording
from cogspeech.evaluation.findings import over_confounds, telling_controls
from cogspeech.evaluation.in_memory import controls_without_audio, cross_validated
from cogspeech.evaluation.intervals import SIGNIFICANT
from cogspeech.evaluation.metrics import metrics, primary_metric
from cogspeech.evaluation.scored import Scored
from cogspeech.study.params import Params
from cogspeech.systems.head import VECTOR, Example, Head, Task, matrix
from cogspeech.systems.linear import Linear
from cogspeech.systems.linguistic import Linguistic
from cogspeech.training.fitting import fit_best
from cogspeech.training.splits import labelled

LINEAR = Linear().choices()


@dataclass(frozen=True)
class Cell:
    people: int
    signal: float = 0.0  # how far apart two classes lie, in standard deviations
    classes: int = 2
    repeats: int = 1
    unequal: bool = False  # a tenth of the people have 20 recordings
    network: bool = False
    columns: int = 20

    @property
    def heads(self) -> Sequence[Head]:
        return [Linguistic()] if self.network else LINEAR

    def draw(self, rng: np.random.Generator) -> Corpus:
        targets = np.arange(self.people) % self.classes if self.classes else rng.normal(size=self.people)
        counts = np.where(self.unequal & (rng.random(self.people) < 0.1), 20, 1)
        recordings = [
            Recording(f"{person}-{n}", Audio("", "", 1, "en"), str(person), target=float(targets[person]))
            for person in range(self.people)
            for n in range(counts[person])
        ]
        return Corpus(recordings, classes=list("abc"[: self.classes]))

    def examples(self, corpus: Corpus, rng: np.random.Generator) -> list[Example]:
        targets, owners = np.array([(r.target, int(r.speaker)) for r in corpus.recordings]).T
        rows = 0.9 * rng.normal(size=(self.people, self.columns))[owners.astype(int)]
        rows += np.sqrt(1 - 0.9**2) * rng.normal(size=rows.shape)
        shift = np.eye(self.classes)[targets.astype(int)] / np.sqrt(2) if self.classes else targets[:, None] / 2
        rows[:, : shift.shape[1]] += self.signal * shift
        return [Example({"text": row[None].astype("f")} if self.network else {VECTOR: row}) for row in rows]

    def scored(self, rng: np.random.Generator, systems: int = 1) -> Scored:
        corpus, params = self.draw(rng), Params(split={"repeats": self.repeats, "seed": int(rng.integers(10**9))})
        return cross_validated(
            corpus, params, {str(n): (self.heads, self.examples(corpus, rng)) for n in range(systems)}
        )

    def truth(self, rng: np.random.Generator, sets: int = 200) -> dict[str, float]:
        if self.classes and not self.signal:
            return {"balanced_accuracy": 1 / self.classes, "auc": 0.5}
        training, world, found = replace(self, people=self.people * 4 // 5), replace(self, people=6000), []
        new = world.draw(rng)
        rows = matrix(world.examples(new, rng))
        for _ in range(sets):
            own = training.draw(rng)
            data = labelled(own.recordings, training.examples(own, rng), not self.classes)
            best = fit_best(self.heads, Task(self.classes), data)
            predictions = best.calibration(best.fitted.head.predict(best.fitted.state, best.fitted.scaling(rows)))
            found.append(predictions)
        scored = Scored.of(new.recordings, self.classes or 1, {"": np.array(found)[None]})
        each = [metrics(scored.sample.truth, run) for run in scored.runs[""][0]]
        names = ("balanced_accuracy", "auc") if self.classes else ("rmse",)
        return {name: float(np.mean([values[name] for values in each])) for name in names}


def coverage(cell: Cell, trials: int, rng: np.random.Generator) -> dict[str, float]:
    """And, with a signal, the power: how often the interval lies wholly above chance."""
    truth, outcomes = cell.truth(rng, min(trials, 200)), []
    for _ in range(trials):
        scored = cell.scored(rng)
        scores = scored.sample.scores(scored.runs["0"])
        outcomes.append({name: scores[name].low <= value <= scores[name].high for name, value in truth.items()})
        if cell.signal and cell.classes:
            outcomes[-1]["power"] = scores["balanced_accuracy"].low > 1 / cell.classes
    return {name: float(np.mean([outcome[name] for outcome in outcomes])) for name in outcomes[0]}


def called_different(cell: Cell, trials: int, rng: np.random.Generator) -> dict[str, float]:
    """Two systems with features of their own, which are equally good."""
    scored = (cell.scored(rng, systems=2) for _ in range(trials))
    return {
        "called different": float(
            np.mean([each.sample.difference(*each.runs.values()).p < SIGNIFICANT for each in scored])
        )
    }


def _clinic(cell: Cell, rng: np.random.Generator) -> Corpus:
    """With a signal, the ill are older and were recorded for longer."""
    recordings = [
        replace(
            r,
            age=round(rng.normal(68 + 7 * cell.signal * r.target, 7)),
            sex=str(rng.choice(["f", "m"])),
            audio=replace(r.audio, duration_s=float(rng.lognormal(4 + 0.3 * cell.signal * r.target, 0.3))),
            covariates={"site": str(rng.choice(["a", "b"])), "education": float(rng.integers(8, 19))},
        )
        for r in cell.draw(rng).recordings
    ]
    return Corpus(recordings, classes=["a", "b"])


def confound_warnings(cell: Cell, trials: int, rng: np.random.Generator) -> dict[str, float]:
    corpora, params = (_clinic(cell, rng) for _ in range(trials)), Params()
    scored = (cross_validated(corpus, params, controls_without_audio(corpus, params)) for corpus in corpora)
    return {"warned": float(np.mean([bool(telling_controls(each)) for each in scored]))}


def said_to_add(cell: Cell, trials: int, rng: np.random.Generator) -> dict[str, float]:
    """A system that is given only age and length."""
    outcomes, params = [], Params()
    for corpus in (_clinic(cell, rng) for _ in range(trials)):
        own = [Example({VECTOR: np.array([r.age, np.log(r.audio.duration_s)])}) for r in corpus.recordings]
        scored = cross_validated(corpus, params, {"own": (LINEAR, own)} | controls_without_audio(corpus, params))
        scores = {name: scored.sample.scores(runs, False)[primary_metric(2)] for name, runs in scored.runs.items()}
        outcomes.append(over_confounds(scored, ["own"], scores)["own"].is_clearly_better)
    return {"said to add": float(np.mean(outcomes))}


def brier(cell: Cell, trials: int, rng: np.random.Generator) -> dict[str, float]:
    """The prior's is 0.25."""
    scored = (cell.scored(rng) for _ in range(trials))
    return {"brier": float(np.mean([each.sample.scores(each.runs["0"], False)["brier"].mean for each in scored]))}


Experiment = Callable[[Cell, int, np.random.Generator], dict[str, float]]
SIZES_AND_SIGNALS = [Cell(people, signal) for people in (40, 100) for signal in (0, 1.8)]
EXPERIMENTS: list[tuple[Experiment, Cell]] = [
    *((coverage, replace(cell, classes=classes)) for classes in (2, 3, 0) for cell in SIZES_AND_SIGNALS),
    *((coverage, replace(cell, repeats=10)) for cell in SIZES_AND_SIGNALS),
    *((coverage, replace(cell, unequal=True)) for cell in SIZES_AND_SIGNALS),
    (coverage, Cell(40, network=True)),
    *((called_different, cell) for cell in [*SIZES_AND_SIGNALS, Cell(100, 1.8, classes=0)]),
    *((confound_warnings, cell) for cell in (Cell(40), Cell(100), Cell(100, 1))),
    (said_to_add, Cell(300, 1)),
    *((brier, Cell(108, signal, columns=88)) for signal in (0, 1.8)),
]


def _run(experiment: Experiment, cell: Cell, trials: int, seed: int) -> str:
    found = experiment(cell, trials // 10 if experiment is brier else trials, np.random.default_rng(seed))
    return f"{experiment.__name__} {cell}: " + ", ".join(f"{name} {value:.3f}" for name, value in found.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--trials", type=int, default=600)
    arguments = parser.parse_args()
    jobs = [
        joblib.delayed(_run)(experiment, cell, arguments.trials, seed)
        for seed, (experiment, cell) in enumerate(EXPERIMENTS)
        if any(word in f"{experiment.__name__} {cell}" for word in arguments.words or [""])
    ]
    for line in joblib.Parallel(-1, return_as="generator_unordered")(jobs):
        print(line, flush=True)
