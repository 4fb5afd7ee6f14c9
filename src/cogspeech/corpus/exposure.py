"""Keep a corpus out of git, which is for sharing. Only the demo's own files may be there."""

import hashlib
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from cogspeech.errors import listing

DEMO = "data/demo"
DEMO_CHECKSUMS = Path(__file__).with_name("demo.txt")  # scripts/make_demo.py writes it
SYNTHETIC_MARKER = "SYNTHETIC.md"
SHOWN = 5


def checksum(name: str, content: bytes) -> str:
    return hashlib.sha256(content if name.endswith(".opus") else content.replace(b"\r\n", b"\n")).hexdigest()[:16]


@cache
def _demo() -> set[str]:
    return set(DEMO_CHECKSUMS.read_text("ascii").split())


def is_demos(name: str, content: bytes) -> bool:
    return checksum(name, content) in _demo()


def is_synthetic(root: Path, audio_sha256s: Iterable[str]) -> bool:
    """The demo's own marker, left behind or copied, speaks only for the demo's voices."""
    marker = root / SYNTHETIC_MARKER
    if not marker.is_file():
        return False
    return not is_demos(marker.name, marker.read_bytes()) or all(sha256[:16] in _demo() for sha256 in audio_sha256s)


def refuse_if_git_would_commit(study_root: Path, corpus_root: Path) -> None:
    study_root, corpus_root = study_root.resolve(), corpus_root.resolve()
    folders = [DEMO, *([str(corpus_root)] if corpus_root.is_relative_to(study_root) else [])]
    command = ["git", "--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders]
    listed = subprocess.run(command, cwd=study_root, capture_output=True, encoding="utf-8", check=False).stdout
    paths = [study_root / name for name in listed.split("\0") if not name.endswith((".dvc", ".gitignore"))]
    exposed = [p.relative_to(study_root) for p in paths if p.is_file() and not is_demos(p.name, p.read_bytes())]
    if exposed:
        raise listing(
            "git does not ignore these files of a corpus, so `git add` and `dvc exp run` would commit them",
            [*map(str, exposed[:SHOWN]), *(["…"] if exposed[SHOWN:] else [])],
            "Move your corpus to a folder of its own under data/, or outside the study, and set corpus.path. Then\n"
            f"undo any `git add` with `git reset`, and restore {DEMO} with `git checkout {DEMO}` if you changed it.\n"
            "What you have already committed stays in git's history: do not push it.",
        )
