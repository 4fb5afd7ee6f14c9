import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cogspeech.features import text
from cogspeech.features.room import silence_spectrum
from cogspeech.systems.head import Example, Labelled, Task
from cogspeech.systems.linear import Linear


def times(gaps):
    starts = np.cumsum([0, *(gap + 0.3 for gap in gaps)])
    return np.stack([starts, starts + 0.3], 1).astype(np.float32)


def test_pause_marks_follow_the_published_recipe():
    marked = text.with_pause_marks(["a", "b,", "c", "d", "e", "f", "g."], times([0.05, 0.06, 0.49, 0.5, 2.0, 2.1]))
    assert marked == "a b, c, d. e. f... g"
    assert text.with_pause_marks([], np.zeros((0, 2))) == ""


def test_measures_worked_by_hand():
    found = text.measures(["the", "boy", "the", "falls"], times([0.1, 0.5, 1.5]), duration_s=10)
    np.testing.assert_allclose(found, [24, 12, 1.0, 1.5, 0.2, 0.75, 3.5], rtol=1e-5)
    assert text.measures([], np.zeros((0, 2)), 5).tolist() == [0] * 7


def test_the_sound_of_silence_ignores_its_length_the_speech_and_digital_padding():
    room = np.linspace(-70, -50, 64)
    for pause, padding, speech_db in [(30, 0, -10), (900, 0, -20), (30, 200, -10)]:
        mel = np.concatenate([np.full((padding, 64), -100), np.full((400, 64), speech_db), np.tile(room, (pause, 1))])
        np.testing.assert_allclose(silence_spectrum(mel), room)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_linear_systems_equal_scikit_learn(classes):
    rng = np.random.default_rng(0)
    rows, targets = rng.uniform(2, 8, (50, 8)), rng.integers(max(classes, 2), size=40)
    examples = [Example({"vector": row}) for row in rows]
    found = Linear(c=1).train(Task(classes), Labelled(examples[:40], targets, np.arange(40))).predict(examples[40:])
    model = LogisticRegression(class_weight="balanced", tol=1e-9) if classes else Ridge(alpha=8)
    reference = make_pipeline(StandardScaler(), model).fit(rows[:40], targets)
    expected = reference.predict_proba(rows[40:]) if classes else reference.predict(rows[40:])[:, None]
    np.testing.assert_allclose(found, expected, atol=1e-4)
