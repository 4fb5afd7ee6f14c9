"""`cogspeech init`: a study folder with the pipeline and its own copy of the code.

The copy pins the version. DVC watches it like any other file, so a stage is rerun when, and only when,
an upgrade or an edit changes its code.
"""

import json
import shutil
import subprocess
from pathlib import Path

from cogspeech import __version__
from cogspeech.errors import UserError, listing
from cogspeech.pinning import SOURCE, pinned_version
from cogspeech.store import PACKAGE
from cogspeech.study import template_root

CODE = ("dvc.yaml", "constraints.txt", "stages", SOURCE)  # what an upgrade replaces
OWN = ("params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore", "data/demo")


def _git(folder: Path, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    if check and done.returncode:
        raise UserError(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")
    return done


def _copy(names: tuple[str, ...], folder: Path) -> None:
    for name in names:
        source = PACKAGE if name == SOURCE else template_root() / name
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__", "template"))
        else:
            shutil.copyfile(source, folder / name)


def create(folder: Path, corpus: Path | None) -> str:
    if corpus and not corpus.is_dir():
        raise UserError(f"--corpus {corpus} is not a folder.")
    if corpus and folder.resolve().is_relative_to(corpus.resolve()):
        raise UserError(f"{folder} is inside the corpus. Make the study beside it, or the corpus a folder within it.")
    if taken := [name for name in (*CODE, *OWN, ".git") if (folder / name).exists()]:
        raise listing(f"{folder} already has", taken, "Nothing was changed. Choose another folder, or use --upgrade.")
    _copy((*CODE, *OWN), folder)
    if corpus:
        params = folder / "params.yaml"
        # Absolute, since queued experiments run in another folder.
        quoted = json.dumps(str(corpus.resolve()), ensure_ascii=False)
        params.write_text(params.read_text("utf-8").replace("path: data/demo", f"path: {quoted}", 1), "utf-8")
    _git(folder, "init")
    _git(folder, "add", "--", *CODE, *OWN)
    committed = not _git(folder, "commit", "-m", f"Start a study with cogspeech {__version__}", check=False).returncode
    first = "" if committed else "git could not commit; experiments need that, so run `git commit` there.\n"
    return f"{first}Made a study for {corpus or 'the synthetic demo'}. Next: cd {folder} && dvc repro"


def upgrade(folder: Path) -> str:
    if not (before := pinned_version(folder)) or PACKAGE.samefile(folder / SOURCE):
        raise UserError(f"{folder} is not a study that `cogspeech init` made.")
    if edited := _git(folder, "status", "--porcelain", "--", *CODE).stdout.splitlines():
        raise listing("an upgrade would overwrite changes that are not committed", edited, "Commit them first.")
    for path in (folder / name for name in CODE):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    _copy(CODE, folder)
    return f"Upgraded from {before} to {__version__}. `git diff` shows what changed, any edits of yours included."
