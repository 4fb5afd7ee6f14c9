"""The lab's store: files by content key, grouped under the audio that they come from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cogspeech.runtime.files import digest, write_atomically

FITS = "fits"


@dataclass(frozen=True)
class Store:
    root: Path
    shared: bool = False  # DVC's `cache.shared group`

    def folder(self, audio_sha256: str) -> Path:
        return self.root / audio_sha256[:2] / audio_sha256

    def group(self, audio_sha256s: Iterable[str]) -> Path:
        """For what is made from many recordings at once."""
        return self.root / FITS / digest(sorted(set(audio_sha256s)))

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
