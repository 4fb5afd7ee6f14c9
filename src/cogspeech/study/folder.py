"""A study folder: where its params, artifacts and store lie."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cogspeech.errors import UserError
from cogspeech.runtime.store import PACKAGE, Store, write_atomically
from cogspeech.study.params import Params, load_params
from cogspeech.study.pinning import study_root


def template_root() -> Path:
    """The pipeline's files: packaged in a wheel, and beside src/ in a checkout."""
    packaged = PACKAGE / "template"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def default_params() -> Params:
    return load_params(template_root() / "params.yaml")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        raise UserError(f"{path} is missing or damaged. Run `dvc repro` or `dvc pull` first.") from None


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


@dataclass(frozen=True)
class Artifacts:
    root: Path

    @property
    def corpus(self) -> Path:
        return self.root / "corpus"

    @property
    def splits(self) -> Path:
        return self.root / "splits.json"

    @property
    def scored(self) -> Path:
        return self.root / "scored.h5"

    @property
    def report(self) -> Path:
        return self.root / "report"

    @property
    def plans(self) -> Path:
        return self.root / "plans"

    def features(self, name: str) -> Path:
        return self.root / "features" / name

    def embeddings(self, name: str) -> Path:
        return self.root / "embeddings" / name

    def plan(self, system: str) -> Path:
        return self.plans / f"{system}.json"

    def fits(self, system: str) -> Path:
        return self.root / "fits" / system


@dataclass(frozen=True)
class Study:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Study | None":
        root = study_root(folder)
        return cls(root) if root else None

    @classmethod
    def here(cls) -> "Study":
        if study := cls.around(Path.cwd()):
            return study
        raise UserError("this folder is not in a study. Go to one, or make one with `cogspeech init DIR`.")

    @cached_property
    def params(self) -> Params:
        return load_params(self.root / "params.yaml")

    @property
    def artifacts(self) -> Artifacts:
        return Artifacts(self.root / "artifacts")

    @property
    def metrics(self) -> Path:
        return self.root / "metrics"

    @property
    def corpus_root(self) -> Path:
        return self.root / self.params.corpus.path

    @cached_property
    def store(self) -> Store:
        from dvc.config import Config

        dvc_folder = self.root / ".dvc"
        cache = Config(str(dvc_folder))["cache"]
        folder = Path(cache.get("dir") or dvc_folder / "cache").resolve()
        return Store(folder / "cogspeech", shared=cache.get("shared") == "group")
