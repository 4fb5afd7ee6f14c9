"""No command shows a number that the study, as it is now, would not give."""

import shutil

import pytest

import cogspeech
from cogspeech.features import egemaps
from cogspeech.training import train
from tests.lab import STAGES, Lab
from tests.sounds import voice, write_audio, write_manifest

EXPLAIN = ["explain", "r09", "--system", "egemaps"]
PREDICT = ["predict", "data/clinic/r09.wav", "--system", "egemaps"]
COMPARE = ["compare", "workspace"]
COMMANDS = [["results"], COMPARE, ["export", "egemaps"], EXPLAIN]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny):
    lab = Lab(tmp_path_factory.mktemp("finished") / "study", tiny).with_corpus().set({"systems": ["egemaps"]})
    lab.run()
    return lab


@pytest.fixture
def study(finished, tmp_path):
    lab = Lab(shutil.copytree(finished.root, tmp_path / "study"))
    lab.rows = finished.rows
    return lab


def refusing(lab):
    statuses = {command[0]: lab.cli(*command)[0] for command in COMMANDS}
    assert all("dvc repro" in status for status in statuses.values() if status), statuses
    return {name for name, status in statuses.items() if status}


def says_older(lab):
    status, _, err = lab.cli(*PREDICT)
    assert status == 0
    return "older than params.yaml" in err


def test_a_finished_study_is_refused_nothing(study):
    assert (refusing(study), says_older(study)) == (set(), False)


def test_a_setting_that_only_some_stages_have_seen(study):
    study.set({"settings.egemaps.c": 0.01})
    assert (refusing(study), says_older(study)) == ({"results", "compare", "explain"}, True)
    with pytest.raises(SystemExit, match=r"params\.yaml \(settings\) changed"):
        study.run(["evaluate"])
    study.run(["validate", "plan"])
    with pytest.raises(SystemExit, match="the fits of egemaps cannot be used"):
        study.run(["evaluate"])
    study.run(["train@egemaps"])
    assert (refusing(study), says_older(study)) == ({"results", "compare"}, False)
    study.run(["evaluate"])
    assert refusing(study) == set()


def test_plans_are_not_made_from_old_features(study):
    with pytest.raises(SystemExit, match="cannot be used"):
        study.set({"egemaps.sample_rate": 8000}).run(["plan"])


@pytest.mark.parametrize("edit", ["label", "audio"])
def test_a_corpus_that_was_edited_or_only_ingested(study, edit):
    if edit == "label":
        write_manifest(study.corpus, [study.rows[0] | {"label": "dementia"}, *study.rows[1:]])
    else:
        write_audio(study.corpus / "r01.wav", voice(99))
    assert (refusing(study), says_older(study)) == ({command[0] for command in COMMANDS}, True)
    study.run(["ingest"])
    assert refusing(study) == {"results", "compare", "explain"} | ({"export"} if edit == "audio" else set())
    assert says_older(study)


def test_an_extraction_that_was_stopped_is_not_exported(study, monkeypatch):
    def stopped(self, source, compute=egemaps.Egemaps.compute):
        if source.path.name == "r05.wav":
            raise KeyboardInterrupt
        return compute(self, source)

    study.set({"egemaps.sample_rate": 8000})
    assert "params.yaml (egemaps) changed" in study.cli("export", "egemaps")[0]
    monkeypatch.setattr(egemaps.Egemaps, "compute", stopped)
    with pytest.raises(SystemExit):
        study.run(["extract@egemaps"])
    assert "export" in refusing(study)
    study.set({"egemaps.sample_rate": 16_000}).run(["extract@egemaps"])
    (study.artifacts.features("egemaps") / "r03.h5").unlink()
    with pytest.raises(cogspeech.UserError, match="1 of 12 recordings have none"):
        cogspeech.load_table("egemaps", study.root)


def test_training_that_was_stopped_is_not_scored(study, monkeypatch):
    def stopped(*_):
        raise KeyboardInterrupt

    study.set({"settings.egemaps.c": 0.01}).run(["plan"])
    monkeypatch.setattr(train, "run_fit", stopped)
    with pytest.raises(SystemExit):
        study.run(["train@egemaps"])
    assert says_older(study)
    with pytest.raises(SystemExit, match="did not finish"):
        study.run(["evaluate"])


def test_a_git_checkout_without_dvc_checkout(study):
    study.commit()
    study.set({"egemaps.sample_rate": 8000}).run(STAGES)
    study.shell("git", "checkout", ".")
    assert (refusing(study), says_older(study)) == ({command[0] for command in COMMANDS}, True)
    assert "dvc checkout" in study.cli("results")[0]
    shutil.rmtree(study.artifacts.root)  # as in a new clone
    assert "balanced accuracy" in study.cli("results")[1]


def test_edited_code_is_noticed(study):
    source = study.root / "src" / "cogspeech" / "features" / "egemaps.py"
    source.write_text(source.read_text() + "# a comment\n")
    study.shell("cogspeech", "results")
    source.write_text(source.read_text() + "EDITED = True\n")
    assert "the code changed" in study.shell("cogspeech", "results", check=False)
    assert "code changed" in study.shell("cogspeech", "export", "egemaps", check=False)
