from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cogspeech.corpus.records import Corpus
from cogspeech.study.params import SplitParams
from cogspeech.training.folds import is_validation
from cogspeech.training.splits import make_splits
from tests.planted import recording

# For each speaker: their recordings' targets, and whether they are in the test set.
SPEAKERS = st.lists(
    st.tuples(st.lists(st.integers(0, 2), min_size=1, max_size=4), st.booleans()), min_size=1, max_size=30
)


def validation_speakers(recordings, numeric, share, seed):
    speakers, targets = np.array([r.speaker for r in recordings]), np.array([r.target for r in recordings])
    return set(speakers[is_validation(speakers, targets, numeric, share, seed)])


def recordings_of(speakers):
    rows = [(f"s{n}", target, is_test) for n, (targets, is_test) in enumerate(speakers) for target in targets]
    return [
        recording(i, target, name, split="test" if is_test else "train")
        for i, (name, target, is_test) in enumerate(rows)
    ]


@given(SPEAKERS, st.integers(2, 6), st.integers(0, 99), st.booleans())
def test_no_speaker_is_on_both_sides_and_each_is_held_out_once_a_repeat(speakers, folds, seed, numeric):
    corpus = Corpus(recordings_of(speakers), classes=[] if numeric else ["a", "b", "c"])
    by_id = {r.id: r for r in corpus.recordings}
    parts = make_splits(corpus, SplitParams(folds=folds, repeats=2, seed=seed))
    for part in parts:
        assert not {by_id[id].speaker for id in part.train} & {by_id[id].speaker for id in part.held_out}
        assert all(by_id[id].split == "train" for id in part.train)
        train = [by_id[id] for id in part.train]
        validation = validation_speakers(train, numeric, 0.35, seed)
        assert not train or validation < {r.speaker for r in train}
    for repeat in range(2):
        held_out = [id for part in parts[:-1] if part.repeat == repeat for id in part.held_out]
        assert sorted(held_out) == [r.id for r in corpus.labelled("train")]


@given(st.integers(5, 40), st.integers(5, 40), st.integers(0, 99))
def test_folds_and_the_validation_split_are_stratified(controls, cases, seed):
    corpus = Corpus([recording(i, int(i >= controls)) for i in range(controls + cases)], classes=["a", "b"])
    target = {r.id: r.target for r in corpus.recordings}
    for part in make_splits(corpus, SplitParams(folds=5, repeats=1, seed=seed))[:-1]:
        counts = Counter(target[id] for id in part.held_out)
        assert abs(counts[0] - controls / 5) < 1
        assert abs(counts[1] - cases / 5) < 1
    validation = validation_speakers(corpus.recordings, False, 0.35, seed)
    assert sum(r.target for r in corpus.recordings if r.speaker in validation) == round(0.35 * cases)


def test_repeats_differ_and_the_order_of_rows_does_not_matter():
    recordings = [recording(i, i % 2) for i in range(20)]
    forward, backward = (
        [
            set(part.held_out)
            for part in make_splits(Corpus(rows, classes=["a", "b"]), SplitParams(folds=2, repeats=2, seed=0))
        ]
        for rows in (recordings, recordings[::-1])
    )
    assert forward == backward
    assert forward[0] not in forward[2:]


@given(st.integers(5, 30), st.integers(0, 99))
def test_matched_partners_are_held_out_together_and_each_fold_has_its_share_of_each_site(pairs, seed):
    recordings = [
        recording(i, i % 2, age=50 + i // 2, sex="fm"[i // 2 % 2], covariates={"site": "ab"[i // 2 % 3 == 0]})
        for i in range(2 * pairs)
    ]
    for split in make_splits(Corpus(recordings, classes=["a", "b"]), SplitParams(seed=seed))[:-1]:
        counts = Counter(int(id[1:]) // 2 for id in split.held_out)
        assert set(counts.values()) == {2}
        assert abs(sum(pair % 3 == 0 for pair in counts) - pairs / 15) < 2
