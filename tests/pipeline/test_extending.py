"""The examples of docs/extending.md, through real `dvc` commands."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from ruamel.yaml import YAML

from tests import checkpoints
from tests.lab import Lab, ran, tallies
from tests.sounds import REPOSITORY, make_corpus

pytestmark = pytest.mark.slow

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "docs" / "extending.md").read_text(), re.DOTALL)
SYSTEMS = ["words", "words_roberta", "frozen_bert", "forest", "centroids"]


def write_table(lab, count=12):
    rows = [f"r{index:02},{index % 2 + index / 100},{index % 3}" for index in range(count)]  # jitter tells the classes
    (lab.root / "data" / "praat.csv").write_text("\n".join(["id,jitter,shimmer", *rows]))


@pytest.fixture(scope="module")
def original(tmp_path_factory, tiny):
    root = tmp_path_factory.mktemp("extended")
    lab = Lab(root / "study", tiny).with_corpus()
    (lab.root / "src" / "lab").mkdir()
    for language, text in BLOCKS:
        if language == "python":
            assert len(text.splitlines()) <= 20
            (lab.root / text.splitlines()[0].removeprefix("# ")).write_text(text)
        elif language == "yaml":
            values = YAML(typ="safe").load(text)
            lab.set({f"settings.{name}": entry for name, entry in values.pop("settings", {}).items()} | values)
    write_table(lab)
    lab.set({"settings.words_roberta.model": checkpoints.bert(root / "roberta", "Roberta")})
    lab.printed = lab.dvc("repro")
    lab.commit()
    return lab


@pytest.fixture
def study(original, tmp_path):
    return Lab(shutil.copytree(original.root, tmp_path / "study"))


def fitted(printed):
    return {name for name, count in tallies(printed).items() if count}


def test_only_what_was_chosen_has_a_stage_and_each_system_has_a_row_with_an_interval(original):
    stages = {stage.partition("@")[2] for stage in ran(original.printed)} - {""}
    assert stages == {*SYSTEMS, "transcript", "mel", "egemaps", "praat", "loudness"}
    results = original.results()
    for name in SYSTEMS:
        score = results["parts"]["cv"]["rows"][name]["scores"]["balanced_accuracy"]
        assert score["low"] < score["high"]
    assert len({results["systems"][name]["models"]["text"] for name in ("words", "words_roberta")}) == 2
    assert sum(results["systems"]["forest"]["chosen"]["max_depth"].values()) == 3
    assert original.cli("export", "loudness")[1].startswith("id,mean_db,spread_db\nr00,")
    assert original.cli("export", "praat")[1].splitlines()[2] == "r01,1.01,1.0"
    assert not re.search("praat|clinic", original.shell("git", "ls-files"))


def test_each_predicts_explains_and_is_compared_after_an_upgrade(study):
    own = study.bytes_of("src/lab") | {"params": (study.root / "params.yaml").read_bytes()}
    assert study.cli("init", "--upgrade", ".")[0] == 0
    assert study.bytes_of("src/lab") | {"params": (study.root / "params.yaml").read_bytes()} == own
    assert ran(study.dvc("repro")) <= {"validate"}
    compared = study.cli("compare", "HEAD")[1]
    for name in SYSTEMS:
        assert re.search(rf"(?m)^{name} .*same predictions", compared)
        (row,) = csv.DictReader(study.cli("predict", "data/clinic/r09.wav", "--system", name)[1].splitlines())
        expected = study.predictions(name, "test_predictions.csv")[1]
        assert float(row["p_dementia"]) == pytest.approx(float(expected["p_dementia"]), abs=1e-4)
    for name in ("frozen_bert", "forest", "centroids"):
        assert study.cli("explain", "r09", "--system", name)[0] == 0


def test_an_edit_to_the_table_or_to_the_labs_code_is_seen_and_reruns_its_own_systems(study):
    (study.root / "data" / "praat.csv").write_text((study.root / "data" / "praat.csv").read_text() + "1")
    assert "a feature's table changed" in study.cli("results")[0]
    model = study.root / "src" / "lab" / "models.py"
    model.write_text(model.read_text().replace("** 2", "** 4"))
    printed = study.dvc("repro", COGSPEECH_WORKERS="2")
    assert fitted(printed) == {"praat", "forest", "centroids"}
    assert (tallies(printed)["praat"], tallies(printed)["forest"]) == (1, 1)  # r11 is in the test set


def test_a_fault_in_the_labs_code_is_told_by_its_line(study):
    for name, old, stage in [
        ("models", "data.rows", "train@centroids"),
        ("features", "frames.var", "extract@loudness"),
    ]:
        path = study.root / "src" / "lab" / f"{name}.py"
        path.write_text(path.read_text().replace(old, "nothing"))
        with pytest.raises(SystemExit, match=rf"src/lab/{name}\.py, line \d+: NameError"):
            study.run([stage])


def test_a_new_recording_needs_a_row_and_its_columns_are_found_by_name(study, tmp_path):
    make_corpus(tmp_path, train=1, test=0, first=40)
    command = ["predict", tmp_path / "r40.wav", "--system", "forest"]
    assert "has no row for its id" in study.cli(*command)[0]
    found = []
    for text in (
        "id,jitter,shimmer\nr40,1,0",
        "File;shimmer;extra;jitter\nR40.wav;0;5;1",
        "id,jitter,shimmer\nr40,0,1",
    ):
        (tmp_path / "new.csv").write_text(text)
        found.append(study.cli(*command, "--table", f"praat={tmp_path / 'new.csv'}")[1])
    assert found[0] == found[1] != found[2]


def test_loading_a_colleagues_model_runs_no_code_of_theirs(study, tmp_path):
    import skops.io
    from safetensors.numpy import load_file, save_file
    from sklearn.preprocessing import FunctionTransformer

    from cogspeech.runtime.files import file_digest

    elsewhere, audio = Lab(tmp_path), study.corpus / "r09.wav"
    folder = shutil.copytree(study.artifacts.fits("centroids") / "model", tmp_path / "model")
    for place in (tmp_path, folder):
        (place / "lab").mkdir()
        (place / "lab" / "models.py").write_text("raise SystemExit('their code ran')\n")
    assert "needs src/lab/" in elsewhere.cli("predict", audio, "--system", "model")[0]
    card = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(card | {"spec": card["spec"] | {"head": "this.s"}}))
    assert 'there is no head "this.s"' in study.cli("predict", audio, "--system", folder)[0]

    folder = study.artifacts.fits("forest") / "model"
    weights, card = folder / "seed0.safetensors", json.loads((folder / "model.json").read_text())
    foreign = np.frombuffer(skops.io.dumps(FunctionTransformer(shutil.rmtree)), np.uint8)
    save_file(load_file(weights) | {"model": foreign}, weights)
    (folder / "model.json").write_text(json.dumps(card | {"weights": {weights.name: file_digest(weights)}}))
    assert "shutil.rmtree, which is no class of scikit-learn" in study.cli("predict", audio, "--system", "forest")[0]
