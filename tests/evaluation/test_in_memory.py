"""`cogspeech.cross_validate`, and through it the protocol that the pipeline shares."""

import numpy as np
import pandas as pd
import pytest

import cogspeech
from cogspeech.corpus.frames import corpus_of
from cogspeech.evaluation.in_memory import controls_without_audio, cross_validated
from cogspeech.study.params import Params
from cogspeech.systems.head import Example, Labelled, Task
from cogspeech.systems.linear import Linear
from cogspeech.training import checks
from cogspeech.training.fitting import fit_best
from tests.sounds import REPOSITORY


def tables(people=100, signal=1.0, each=1):
    rng = np.random.default_rng(0)
    ill = np.repeat(np.arange(people) % 2, each)
    ids = pd.Index([f"r{index:03}" for index in range(len(ill))], name="id")
    manifest = {"Participant": np.repeat(np.arange(people), each), "Diagnosis": np.where(ill, "AD", "Control")}
    manifest |= {
        "age": np.repeat(rng.integers(60, 90, people), each),
        "site": np.where(ill ^ (rng.random(len(ill)) < 0.1), 1, 2.0),
    }
    return pd.DataFrame(rng.normal(size=(len(ill), 10)) + signal * ill[:, None], ids), pd.DataFrame(manifest, ids)


def test_it_gives_a_row_for_the_features_and_each_control_whatever_the_order():
    features, manifest = tables()
    found = cogspeech.cross_validate(features, manifest)
    assert set(found.index) == {
        "features",
        "control_majority",
        "control_demographics",
        "control_confounds",
        "control_site",
    }
    assert (found.low <= found.score).all() and (found.score <= found.high).all()
    assert found.score["features"] > 0.88
    assert (found.score["control_majority"], found.score["control_site"]) == (0.5, pytest.approx(0.9, abs=0.05))
    pd.testing.assert_frame_equal(cogspeech.cross_validate(features[::-1], manifest[::-1].reset_index()), found)


def test_a_persons_recordings_are_scored_together_and_never_split():
    features, manifest = tables(signal=0.4, each=6)
    assert cogspeech.cross_validate(features, manifest).score["features"] > 0.88  # 0.74 by recording
    alike = tables(signal=0)[0].loc[lambda table: table.index.repeat(6)].set_axis(features.index)
    assert cogspeech.cross_validate(alike, manifest).score["features"] < 0.63


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f, m: (f[1:], m), 'no row for 1 .* "r000"'),
        (lambda f, m: (f.assign(dx=1), m), "give the answer away"),
        (lambda f, m: (f.assign(note="x"), m), "only numbers"),
        (lambda f, m: (f, m.drop(columns="Diagnosis")), "no labels"),
        (lambda f, m: (f, m.assign(age=-999)), "age -999"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(spoil, message):
    with pytest.raises(cogspeech.UserError, match=message):
        cogspeech.cross_validate(*spoil(*tables(20)))


def test_the_demos_matched_design_leaves_age_and_sex_at_chance():
    manifest = pd.read_csv(REPOSITORY / "data" / "demo" / "manifest.csv", index_col="id")
    corpus, found = corpus_of(manifest, Params().corpus, 5), []
    controls = controls_without_audio(corpus, Params())
    for seed in range(100):
        scored = cross_validated(corpus, Params(split={"seed": seed}), controls)
        found.append(
            [
                (scored.verdicts(name) == scored.sample.truth).mean()
                for name in ("control_majority", "control_demographics")
            ]
        )
    assert np.mean(found, 0) == pytest.approx([0.5, 0.5], abs=0.03)


def labelled(rows, targets):
    return Labelled([Example({"vector": row}) for row in rows], targets, np.arange(len(rows)))


def test_one_wild_value_moves_no_number_out_of_its_range_or_far_from_the_truth():
    rng = np.random.default_rng(0)
    mmse = rng.uniform(5, 30, 120)
    rows = mmse[:, None] / 10 + rng.normal(0, 0.3, (120, 3))
    rows[[0, 50, 110], 0] = 500
    best = fit_best(Linear().choices(), Task(0), labelled(rows[:100], mmse[:100]))
    found = best.predict(labelled(rows[100:], mmse[100:]).examples)[:, 0]
    assert 0 <= found.min() <= found.max() <= 30
    assert np.median(abs(found - mmse[100:])) < 2


def test_the_permutation_test_is_uniform_without_a_signal_and_small_with_one(monkeypatch):
    monkeypatch.setattr(checks, "PERMUTATIONS", 19)
    rng, labels = np.random.default_rng(0), np.arange(30) % 2
    null = [
        checks.permutation_p(Linear(c=0.1), Task(2), labelled(rng.normal(size=(30, 4)), labels), 3, seed)
        for seed in range(60)
    ]
    assert 0.42 < np.mean(null) < 0.68
    assert np.mean(np.array(null) <= 0.05) <= 0.1
    assert (
        checks.permutation_p(
            Linear(c=0.1), Task(2), labelled(rng.normal(size=(30, 4)) + 2 * labels[:, None], labels), 3
        )
        == 0.05
    )


def test_the_learning_curve_rises_with_the_number_of_people():
    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    data = labelled(rng.normal(size=(120, 400)) + 0.17 * labels[:, None], labels)
    people, scores = zip(*checks.learning_curve(Linear().choices(), Task(2), data, np.arange(120) // 24), strict=True)
    assert people == (24, 48, 72, 96)
    assert scores[-1] > scores[0] + 0.03
