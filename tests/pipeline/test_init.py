import pytest

from cogspeech import new_study
from cogspeech.corpus.ingest import refuse_if_git_would_commit
from cogspeech.errors import UserError
from cogspeech.study import Study
from tests.lab import Lab
from tests.sounds import make_corpus


def test_a_new_study_is_committed_and_points_at_the_corpus(tmp_path):
    make_corpus(tmp_path / "Zoë: #1", train=10)
    new_study.create(tmp_path / "study", tmp_path / "Zoë: #1")
    lab = Lab(tmp_path / "study")
    assert Study(lab.root).corpus_root == tmp_path / "Zoë: #1"
    assert lab.shell("git", "status", "--porcelain", "--ignored") == ""
    assert len(lab.cli("check")[1].splitlines()) == 15


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(UserError, match=r"params\.yaml"):
        new_study.create(tmp_path, None)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("params.yaml", "mine")]


def test_an_upgrade_replaces_the_code_and_keeps_the_params(lab):
    init = lab.root / "src" / "cogspeech" / "__init__.py"
    current, params = init.read_text(), (lab.root / "params.yaml").read_text()
    init.write_text('__version__ = "0.0.1"\n')
    warning, version = lab.shell("cogspeech", "--version").splitlines()
    assert ("this study runs cogspeech 0.0.1" in warning, version) == (True, "0.0.1")
    assert "not committed" in lab.cli("init", "--upgrade", ".")[0]
    lab.commit()
    assert "Upgraded from 0.0.1" in lab.cli("init", "--upgrade", ".")[1]
    assert (init.read_text(), (lab.root / "params.yaml").read_text()) == (current, params)


@pytest.mark.parametrize("place", ["data/clinic", "clinic", "data/demo/more"])
def test_git_ignores_a_corpus_in_the_usual_places_and_any_other_is_refused(lab, place):
    lab.commit()
    make_corpus(lab.root / place, train=1, test=0)
    assert lab.shell("git", "status", "--porcelain") == ""
    refuse_if_git_would_commit(lab.root, lab.root / place)
    make_corpus(lab.root / "docs" / "clinic", train=1, test=0)
    with pytest.raises(UserError, match="would commit them"):
        refuse_if_git_would_commit(lab.root, lab.root / "docs" / "clinic")
