"""A study's features for Python and the command line, once they are known to be whole and current."""

from pathlib import Path
from typing import TYPE_CHECKING

from cogspeech.corpus.records import load_audio_table
from cogspeech.errors import UserError
from cogspeech.features.extractors import EXTRACTORS, content_of
from cogspeech.features.feature import Feature, Settings
from cogspeech.features.files import SUFFIX, feature_path, read_feature, stated
from cogspeech.features.materialise import key_of
from cogspeech.study import staleness
from cogspeech.study.folder import Study

if TYPE_CHECKING:
    import pandas as pd


def _is_as_asked(recorded: Settings, asked: Settings) -> bool:
    """A checkpoint is compared by its name, and by its revision if params.yaml gives one, so none has to be at hand."""
    if "model" in asked:
        name, _, pin = asked["model"].partition("@")
        made_by, _, revision = recorded["model"].rpartition("@")
        is_same = made_by in (name, Path(name).name) and (len(pin) != len(revision) or pin == revision)
        asked = asked | {"model": recorded["model"] if is_same else None}
    return recorded == asked


def checked_paths(name: str, study: Study) -> dict[str, Path]:
    """Each file's key is worked out again from the recording and from what the files say made them."""
    folder, what = study.artifacts.features(name), f"the {name} features"
    if name not in EXTRACTORS or not folder.is_dir():
        raise UserError(f"there is no {folder}. Run `dvc repro` or `dvc pull` first.")
    staleness.check_corpus(study, what)
    audios = load_audio_table(study.artifacts.corpus)
    if not any(folder.glob(f"*{SUFFIX}")):
        raise UserError(
            f"no recording has {name} features. `dvc repro --force extract@{name}` makes them, or says why not."
        )
    paths = {id: feature_path(folder, id) for id in sorted(audios)}
    if lacking := sum(not path.exists() for path in paths.values()):
        raise staleness.Stale(what, f"{lacking} of {len(paths)} recordings have none")
    first = read_feature(next(iter(paths.values())))
    settings, code = first.json("settings"), first.json("code")
    if not _is_as_asked(settings, getattr(study.params, name).model_dump()):
        raise staleness.Stale(what, f"params.yaml ({name}) changed after they were made")
    if any(
        stated(path, "key") != key_of(name, code, settings, content_of(name, audios[id])) for id, path in paths.items()
    ):
        raise staleness.Stale(what, "some were made from other audio, settings or code than the rest")
    is_recorded = staleness.record_of(study.artifacts.corpus, what) and staleness.of_code(study)
    if is_recorded and code["source"] != EXTRACTORS[name].code()["source"]:
        raise staleness.Stale(what, "the extractor's code changed after they were made")
    return paths


def load_features(name: str, study: str | Path | None = None) -> dict[str, Feature]:
    """One of a study's feature sets (transcript, image, mel or egemaps), by recording id."""
    paths = checked_paths(name, Study.here() if study is None else Study(Path(study)))
    return {id: read_feature(path) for id, path in paths.items()}


def load_table(name: str, study: str | Path | None = None) -> "pd.DataFrame":
    """`egemaps` (88 named columns) or `transcript` (`text`), indexed by recording id."""
    import pandas as pd

    if name not in ("egemaps", "transcript"):
        raise UserError(f'"{name}" is not a table. Choose egemaps or transcript.')
    features = load_features(name, study)
    index = pd.Index(list(features), name="id")
    if name == "transcript":
        return pd.DataFrame({"text": [" ".join(feature["words"]) for feature in features.values()]}, index)
    columns = next(iter(features.values()))["columns"]
    return pd.DataFrame([feature["values"] for feature in features.values()], index, columns)
