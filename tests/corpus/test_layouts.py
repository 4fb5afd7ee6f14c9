import pytest

from cogspeech.errors import UserError
from tests.corpus import miniatures
from tests.sounds import read

# id, speaker, class, split, age, sex, MMSE, language
EXPECTED = {
    "adress": [
        ("S901", "s901", "control", "train", 68, "m", None, "en"),
        ("S902", "s902", "control", "train", 61, "f", 29, "en"),
        ("S903", "s903", "ad", "train", 70, "f", 11, "en"),
        ("S904", "s904", "ad", "train", 75, "m", 18, "en"),
        ("S951", "s951", "control", "test", 66, "f", 30, "en"),
        ("S952", "s952", "ad", "test", 72, "m", 14, "en"),
    ],
    "adresso": [
        ("adrsdt91", "adrsdt91", "control", "test", None, None, 30, "en"),
        ("adrsdt92", "adrsdt92", "ad", "test", None, None, None, "en"),
        ("adrso901", "7", "ad", "train", 70, "m", 20, "en"),
        ("adrso902", "7", "ad", "train", 71, "m", 21, "en"),
        ("adrso903", "8", "ad", "train", 66, "f", 22, "en"),
        ("adrso904", "9", "control", "train", 60, "f", 23, "en"),
        ("adrso905", "10", "control", "train", 64, "m", 24, "en"),
    ],
    "pitt": [
        ("901-0", "901", "control", "train", 70, "m", 25, "en"),
        ("901-1", "901", "control", "train", 70, "m", 25, "en"),
        ("902-0", "902", "probablead", "train", 70, "m", 25, "en"),
        ("903-0", "903", None, "train", 70, "m", 25, "en"),
        ("904-2", "904", None, "train", 70, "m", 25, "en"),
        ("905-0", "905", "control", "train", 70, "m", None, "en"),
    ],
    "adress_m": [
        ("adrso901", "adrso901", "control", "train", 70, "f", 29, "en"),
        ("adrso902", "adrso902", "probablead", "train", 74, "m", None, "en"),
        ("madrs901", "madrs901", "probablead", "test", 81, "f", 20, "el"),
    ],
    "taukadial": [
        ("taukdial-901-1", "901", "nc", "train", 72, "f", 29, "mixed"),
        ("taukdial-901-2", "901", "nc", "train", 72, "f", 29, "mixed"),
        ("taukdial-902-1", "902", "mci", "train", 80, "m", 24, "mixed"),
        ("taukdial-903-1", "903", "mci", "test", 69, "m", 26, "mixed"),
    ],
    "process": [
        ("Process-rec-901", "process-rec-901", "hc", "train", None, "f", 29, "en"),
        ("Process-rec-902", "process-rec-902", "mci", "train", 71, "m", None, "en"),
        ("Process-rec-903", "process-rec-903", "dementia", "train", 80, "m", 21, "en"),
        ("Process-rec-904", "process-rec-904", "hc", "test", 59, None, 30, "en"),
    ],
}


def classes_of(corpus):
    return [None if r.target is None else corpus.classes[r.target] for r in corpus.recordings]


@pytest.mark.parametrize("layout", EXPECTED)
def test_a_layout_is_recognised_and_read(tmp_path, layout):
    corpus = read(getattr(miniatures, layout)(tmp_path))
    assert corpus.layout == layout
    assert corpus.classes[0] in ("control", "nc", "hc")
    assert [
        (r.id, r.speaker, name, r.split, r.age, r.sex, r.mmse, r.audio.language)
        for r, name in zip(corpus.recordings, classes_of(corpus), strict=True)
    ] == EXPECTED[layout]


def test_adress_has_the_participants_words_and_times(tmp_path):
    first = read(miniatures.adress(tmp_path), participant_only=True).recordings[0]
    assert (first.transcript, first.audio.spans, first.audio.duration_s) == ("uh the boy boy falls", ((0.5, 1.7),), 1.2)


def test_adresso_spans_may_overlap_overrun_or_name_only_the_interviewer(tmp_path):
    only_interviewer, both, *_ = read(miniatures.adresso(tmp_path), participant_only=True).recordings
    assert (only_interviewer.audio.duration_s, both.audio.duration_s) == (1.5, 1.6)


def test_a_submission_template_is_never_the_truth(tmp_path):
    (miniatures.adress(tmp_path) / "renamed labels.txt").unlink()
    assert classes_of(read(tmp_path))[-2:] == [None, None]
    with pytest.raises(UserError, match="no Prediction column"):
        read(tmp_path, test_labels="test-zip/ADReSS-IS2020-data/test/test_results.txt")


def test_test_labels_may_be_named(tmp_path):
    (miniatures.adress(tmp_path) / "renamed labels.txt").rename(tmp_path / "truth.dat")
    assert classes_of(read(tmp_path, test_labels="truth.dat"))[-2:] == ["control", "ad"]


def test_tables_that_disagree_or_a_lost_recording_are_faults(tmp_path):
    (miniatures.adress(tmp_path) / "more.txt").write_text("ID;Label\nS951;1\n")
    next(tmp_path.rglob("S902.wav")).unlink()
    with pytest.raises(UserError, match=r'(?s)label is "control" here and "ad" elsewhere.*no recording of S902'):
        read(tmp_path)


def test_params_choose_the_diagnoses_and_the_layout(tmp_path):
    corpus = read(
        miniatures.pitt(tmp_path), classes={"control": "Control", "ill": ["ProbableAD", "MCI"]}, positive="ill"
    )
    assert classes_of(corpus) == ["control", "control", "ill", "ill", None, "control"]
    assert "Left out for a label that is not compared: 1 recording." in corpus.notes
    miniatures.process(tmp_path)
    with pytest.raises(UserError, match=r"more than one corpus \(pitt, process\)"):
        read(tmp_path)
    assert len(read(tmp_path, layout="process").recordings) == 4


@pytest.mark.parametrize(
    ("layout", "task", "id"), [("pitt", "fluency", "902-0-fluency"), ("process", "pft", "Process-rec-901__PFT")]
)
def test_the_other_tasks_are_there_when_they_are_asked_for(tmp_path, layout, task, id):
    getattr(miniatures, layout)(tmp_path)
    default, everything = ({r.id: r for r in read(tmp_path, tasks=tasks).recordings} for tasks in ([], ["all"]))
    assert set(default) < set(everything)
    assert (id in default, everything[id].task) == (False, task)
    assert everything[id].speaker in {recording.speaker for recording in default.values()}
