"""The predictions that are scored, with the truth: artifacts/scored.h5. A held-back test set is not in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cogspeech.corpus.records import Corpus, Recording
from cogspeech.evaluation.intervals import ScoredSet
from cogspeech.features.feature import Feature
from cogspeech.features.files import read_feature
from cogspeech.study.artifacts import Artifacts
from cogspeech.systems.presets import shown_name
from cogspeech.training.fits import fits_of
from cogspeech.training.plans import Plan
from cogspeech.training.splits import FULL

PARTS = ("cv", "test")


@dataclass(frozen=True)
class Scored:
    ids: np.ndarray
    sample: ScoredSet
    runs: dict[str, np.ndarray]  # (repeats, seeds, recordings, outputs) for each system

    @classmethod
    def of(cls, recordings: Sequence[Recording], outputs: int, runs: dict[str, np.ndarray]) -> "Scored":
        truth, speakers = np.array([r.target for r in recordings], float), np.array([r.speaker for r in recordings])
        return cls(np.array([r.id for r in recordings]), ScoredSet(truth, speakers, outputs), runs)

    def select(self, rows: np.ndarray) -> "Scored":
        sample = ScoredSet(self.sample.truth[rows], self.sample.speakers[rows], self.sample.outputs)
        return Scored(self.ids[rows], sample, {name: runs[:, :, rows] for name, runs in self.runs.items()})

    def vote(self, system: str) -> np.ndarray:
        """(recordings, outputs): the mean over seeds and repeats."""
        return self.runs[system].mean((0, 1))


def _runs(plan: Plan, part: str, recordings: Sequence[Recording], outputs: int, artifacts: Artifacts) -> np.ndarray:
    fits = [fit for fit in fits_of(plan, artifacts) if (fit.split.name == FULL) == (part == "test")]
    position = {recording.id: index for index, recording in enumerate(recordings)}
    runs = np.full((max(fit.split.repeat for fit in fits) + 1, plan.seeds, len(recordings), outputs), np.nan)
    for fit in fits:
        for id, row in zip(fit.split.held_out, read_feature(fit.path)["predictions"], strict=True):
            if id in position:
                runs[fit.split.repeat, fit.seed, position[id]] = row
    assert np.isfinite(runs).all(), "a scored recording was not predicted"
    return runs


def ensemble(members: Sequence[np.ndarray]) -> np.ndarray:
    """The members' mean prediction, seed by seed. One with fewer seeds repeats them."""
    seeds = np.arange(max(runs.shape[1] for runs in members))
    return np.mean([runs[:, seeds % runs.shape[1]] for runs in members], 0)


def gather(
    part: str, plans: Mapping[str, Plan], ensembles: Mapping[str, list[str]], corpus: Corpus, artifacts: Artifacts
) -> Scored:
    recordings, outputs = corpus.labelled("test" if part == "test" else "train"), len(corpus.classes) or 1
    runs = {
        shown_name(name, outputs): _runs(plan, part, recordings, outputs, artifacts) for name, plan in plans.items()
    }
    runs |= {name: ensemble([runs[member] for member in members]) for name, members in ensembles.items()}
    return Scored.of(recordings, outputs, runs)


def to_feature(parts: Mapping[str, Scored], corpus: Corpus, doubts: Mapping[str, list[str]]) -> Feature:
    arrays: dict[str, np.ndarray] = {}
    for part, scored in parts.items():
        columns = {"ids": scored.ids, "speakers": scored.sample.speakers, "truth": scored.sample.truth}
        arrays |= {f"{part}.{name}": array for name, array in columns.items()}
        arrays |= {f"{part}.runs.{system}": runs for system, runs in scored.runs.items()}
    about = {"target": corpus.target, "classes": corpus.classes, "synthetic": corpus.synthetic, "doubts": doubts}
    return Feature(arrays, {"about": about})


def from_feature(file: Feature) -> dict[str, Scored]:
    outputs = len(file.json("about")["classes"]) or 1
    return {
        part: Scored(
            file[f"{part}.ids"].astype(str),
            ScoredSet(file[f"{part}.truth"], file[f"{part}.speakers"].astype(str), outputs),
            {name.rpartition(".")[2]: runs for name, runs in file.arrays.items() if name.startswith(f"{part}.runs.")},
        )
        for part in PARTS
        if f"{part}.ids" in file.arrays
    }
