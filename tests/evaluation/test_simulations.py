"""A quick, seeded slice of benchmarks/simulations.py. Every fold is tuned and fitted again in every trial."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import simulations
from benchmarks.simulations import Cell
from cogspeech.evaluation import intervals


@pytest.fixture
def rng(monkeypatch):
    monkeypatch.setattr(intervals, "DRAWS", 500)
    return np.random.default_rng(0)


def test_intervals_cover_when_models_are_refitted_and_would_not_without_the_correction(rng):
    covered = {5: [], 1: []}
    for _ in range(300):
        scored = Cell(40).scored(rng)
        for folds, outcomes in covered.items():
            scores = replace(scored.sample, fold_count=folds).scores(scored.runs["0"])
            outcomes.append([scores[name].low <= 0.5 <= scores[name].high for name in ("balanced_accuracy", "auc")])
    assert all(0.93 <= share <= 0.99 for share in np.mean(covered[5], 0))
    assert np.mean(covered[1]) < 0.92


def test_equal_systems_and_clean_studies_raise_few_alarms_and_a_confound_raises_one(rng):
    assert simulations.called_different(Cell(40), 100, rng)["called different"] <= 0.06
    assert simulations.confound_warnings(Cell(40), 40, rng)["warned"] <= 0.05
    assert simulations.confound_warnings(Cell(100, 1.5), 5, rng)["warned"] == 1
    assert simulations.said_to_add(Cell(300, 1), 20, rng)["said to add"] <= 0.05


def test_probabilities_are_no_worse_than_the_prior_without_a_signal_and_better_with_one(rng):
    assert simulations.brier(Cell(108, columns=88), 10, rng)["brier"] <= 0.26
    assert simulations.brier(Cell(108, 1.8, columns=88), 5, rng)["brier"] < 0.23
