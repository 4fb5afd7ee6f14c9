"""The lab's store: files by content key, grouped under the audio that they come from."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
TEMPORARY = ".tmp"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_digest(patterns: Iterable[str]) -> str:
    """Of this package's files, read as text so that line endings do not count."""
    paths = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return digest([path.read_text(encoding="utf-8") for path in paths])


@cache
def library_version(name: str) -> str:
    """Without the local part: torch's +cpu names a device, which is no part of a key."""
    return version(name).partition("+")[0]


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}{TEMPORARY}")
    try:
        temporary.write_bytes(content)
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def remove_all_but(folder: Path, kept: Iterable[Path]) -> None:
    for path in set(folder.iterdir()) - set(kept):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


@dataclass(frozen=True)
class Store:
    root: Path
    shared: bool = False  # DVC's `cache.shared group`

    def folder(self, audio_sha256: str) -> Path:
        return self.root / audio_sha256[:2] / audio_sha256

    def write(self, path: Path, content: bytes) -> None:
        self._make(path.parent)
        write_atomically(path, content, 0o444 if self.shared else None)

    def _make(self, folder: Path) -> None:
        if folder.is_dir():
            return
        self._make(folder.parent)
        try:
            folder.mkdir()
        except FileExistsError:
            return
        if self.shared:
            folder.chmod(0o2775)
