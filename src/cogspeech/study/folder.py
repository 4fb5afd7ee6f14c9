"""A study folder: where its params, artifacts and store lie."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cogspeech.errors import UserError
from cogspeech.features.extractor import Places
from cogspeech.runtime.code import PACKAGE
from cogspeech.runtime.components import LAB, use_lab
from cogspeech.runtime.store import Store
from cogspeech.study.artifacts import Artifacts
from cogspeech.study.params import Params, load_params
from cogspeech.study.pinning import SOURCE, study_root


def template_root() -> Path:
    """The pipeline's files: packaged in a wheel, and beside src/ in a checkout."""
    packaged = PACKAGE / "template"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


@dataclass(frozen=True)
class Study:
    root: Path

    def __post_init__(self) -> None:
        use_lab((self.root / "src" / LAB).resolve())

    @classmethod
    def around(cls, folder: Path) -> "Study | None":
        root = study_root(folder)
        if root is None:
            use_lab(None)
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

    @property
    def places(self) -> Places:
        return Places(self.corpus_root, self.root)

    @property
    def runs_own_code(self) -> bool:
        """False in Python, when the installed cogspeech opens a study that has a copy of its own."""
        return (self.root / SOURCE).resolve() == PACKAGE.resolve()

    @cached_property
    def store(self) -> Store:
        from dvc.config import Config

        dvc_folder = self.root / ".dvc"
        cache = Config(str(dvc_folder))["cache"]
        folder = Path(cache.get("dir") or dvc_folder / "cache").resolve()
        return Store(folder / "cogspeech", shared=cache.get("shared") == "group")
